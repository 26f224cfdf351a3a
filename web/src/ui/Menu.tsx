import { ChevronRight, type LucideIcon } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import type { ReactNode } from "react";
import { createPortal } from "react-dom";

export interface Action {
  label: string;
  icon?: LucideIcon;
  /** As shown, and as `useShortcuts` reads it: "Ctrl+Shift+Z". */
  keys?: string;
  run?: () => unknown;
  more?: Action[];
}

function Items({ actions }: { actions: Action[] }) {
  return actions.map(({ label, icon: Icon, keys, run, more }) => {
    const content = (
      <>
        {Icon && <Icon className="muted" />}
        <span className="grow clip">{label}</span>
      </>
    );
    return more ? (
      <DropdownMenu.Sub key={label}>
        <DropdownMenu.SubTrigger className="item">
          {content}
          <ChevronRight className="muted" />
        </DropdownMenu.SubTrigger>
        <DropdownMenu.Portal>
          <DropdownMenu.SubContent className="popup">
            <Items actions={more} />
          </DropdownMenu.SubContent>
        </DropdownMenu.Portal>
      </DropdownMenu.Sub>
    ) : (
      <DropdownMenu.Item key={label} className="item" onSelect={run}>
        {content}
        {keys && <kbd>{keys}</kbd>}
      </DropdownMenu.Item>
    );
  });
}

/** A menu under the button that is its child. */
export function Menu({ actions, children }: { actions: Action[]; children: ReactNode }) {
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild>{children}</DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content className="popup" align="end" sideOffset={4}>
          <Items actions={actions} />
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}

/** An open menu beside an element, with `children` above its actions. */
export function MenuAt({
  anchor,
  label,
  actions,
  onClose,
  children,
}: {
  anchor: HTMLElement;
  label: string;
  actions: Action[];
  onClose: () => void;
  children?: ReactNode;
}) {
  const { left, top, width, height } = anchor.getBoundingClientRect();
  function giveFocusBack(event: Event) {
    event.preventDefault();
    if (document.activeElement === document.body) anchor.focus();
  }
  return createPortal(
    <DropdownMenu.Root open modal={false} onOpenChange={onClose}>
      <DropdownMenu.Trigger
        aria-label={label}
        tabIndex={-1}
        style={{ position: "fixed", left, top, width, height, pointerEvents: "none" }}
      />
      <DropdownMenu.Content
        className="popup"
        side="right"
        align="start"
        collisionPadding={8}
        style={{ width: 250 }}
        onCloseAutoFocus={giveFocusBack}
      >
        {children}
        <Items actions={actions} />
      </DropdownMenu.Content>
    </DropdownMenu.Root>,
    document.body,
  );
}
