import { Popover } from "radix-ui";
import { type ComponentProps, type ReactNode, useState } from "react";
import { type Found, Search } from "./Search";

interface Props extends ComponentProps<typeof Search> {
  /** Stays open, to pick several. */
  several?: boolean;
  onOpenChange?: (open: boolean) => void;
  children: ReactNode;
}

/** A searchable list under the button that is its child. */
export function Picker({ several, onOpenChange, children, items, typed, ...search }: Props) {
  const [open, setOpen] = useState(false);
  const change = (next: boolean) => {
    setOpen(next);
    onOpenChange?.(next);
  };
  const closing = (item: Found): Found => ({
    ...item,
    pick: () => {
      item.pick();
      if (!several) change(false);
    },
  });
  return (
    <Popover.Root open={open} onOpenChange={change}>
      <Popover.Trigger asChild>{children}</Popover.Trigger>
      <Popover.Portal>
        <Popover.Content
          className="popup"
          aria-label={search.label}
          align="start"
          sideOffset={4}
          collisionPadding={8}
          style={{ width: 260 }}
        >
          {open && (
            <Search
              {...search}
              items={items.map(closing)}
              typed={typed && ((text) => closing(typed(text)))}
            />
          )}
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}
