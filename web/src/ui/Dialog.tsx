import { X } from "lucide-react";
import { Dialog as Radix } from "radix-ui";
import { type CSSProperties, type ReactNode, useState } from "react";
import { IconButton } from "./controls";

interface Props {
  title: string;
  onClose: () => void;
  width?: number;
  /** Without a visible title or padding. */
  bare?: boolean;
  children: ReactNode;
}

export function Dialog({ title, onClose, width = 420, bare, children }: Props) {
  const [opener] = useState(document.activeElement);
  function giveFocusBack(event: Event) {
    event.preventDefault();
    if (document.activeElement === document.body && opener instanceof HTMLElement) opener.focus();
  }
  return (
    <Radix.Root open onOpenChange={onClose}>
      <Radix.Portal>
        <Radix.Overlay className="veil" />
        <Radix.Content
          className={bare ? "dialog bare" : "dialog"}
          style={{ "--width": `${width}px` } as CSSProperties}
          aria-describedby={undefined}
          onCloseAutoFocus={giveFocusBack}
        >
          <Radix.Title className={bare ? "unseen" : ""}>{title}</Radix.Title>
          {children}
          {!bare && (
            <IconButton
              icon={X}
              label="Close"
              style={{ position: "absolute", top: 12, right: 12 }}
              onClick={onClose}
            />
          )}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}
