import { CircleCheck } from "lucide-react";
import { type KeyboardEvent, useEffect, useRef, useState } from "react";
import { toast } from "sonner";
import { useStore } from "zustand";
import type { Api, Column } from "../../api/client";
import { Button, Meter } from "../../ui/controls";
import { grouped, percent } from "../../ui/format";
import { Empty } from "../../ui/states";
import { type Cell, looksLike, type Sheet, valueOf, withCells } from "./edits";
import { DIGITS } from "./LabelSettings";
import type { Session } from "./session";

interface Props {
  session: Session;
  sheet: Sheet;
  target: Column;
  classes: string[];
  /** In the order of the sheet's rows. */
  suggestions: Api["TableSlice"]["suggestions"];
}

export function LabelRows({ session, sheet, target, classes, suggestions }: Props) {
  const { edits, labelling, isSaving } = useStore(session);
  const [queue] = useState(() =>
    sheet.rows
      .map((row, at) => ({ row, suggestion: suggestions[at] }))
      .filter(({ row }) => !edits.deleted.has(row.id))
      .filter(({ row }) => labelling.review || valueOf(edits, row, target.name) === null),
  );
  // For each row passed, what it held before; nothing if it was skipped.
  const [trail, setTrail] = useState<(Cell | undefined)[]>([]);
  const area = useRef<HTMLDivElement>(null);
  // It takes the keyboard, unless someone is busy with a setting.
  useEffect(() => {
    if (!document.activeElement?.closest("aside, form, .dialog")) area.current!.focus();
  }, []);
  const { row, suggestion } = queue[trail.length] ?? {};
  const held = row ? valueOf(edits, row, target.name) : null;

  function advance(label?: string) {
    area.current!.focus();
    if (!row || isSaving) return;
    if (label !== undefined) {
      if (!looksLike(label, target))
        return void toast.error(
          `"${label}" does not fit ${target.name}, which is ${target.dtype}.`,
        );
      // From the first label on, each class keeps its number.
      if (!labelling.classes) session.label({ classes });
      session.change((now) => withCells(now, [[row, target.name, label]]));
    }
    setTrail([...trail, label === undefined ? undefined : held]);
  }
  function back() {
    area.current!.focus();
    if (isSaving) return;
    const [before, last] = [trail.at(-1), queue[trail.length - 1]];
    if (before !== undefined)
      session.change((now) => withCells(now, [[last!.row, target.name, before]]));
    setTrail(trail.slice(0, -1));
  }
  function onKeyDown(event: KeyboardEvent) {
    const { key } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const isOnButton = event.target instanceof HTMLButtonElement;
    const label = classes[DIGITS.indexOf(key)];
    if (label !== undefined) advance(label);
    else if (key === "Backspace") back();
    else if (key === " " && !isOnButton) advance();
    else if (key === "Enter" && !isOnButton && suggestion) advance(suggestion.label);
    else return;
    event.preventDefault();
  }
  const labelled = trail.filter((before) => before !== undefined).length;
  return (
    <div className="label-rows" tabIndex={-1} onKeyDown={onKeyDown}>
      <div className="stack loose" ref={area} tabIndex={0} role="group" aria-label="Row to label">
        <div className="stack">
          <p className="row" role="status">
            <strong className="grow">
              {row && `Row ${grouped(trail.length + 1)} of ${grouped(queue.length)}`}
            </strong>
            <span className="muted">
              {grouped(labelled)} labelled, {grouped(trail.length - labelled)} skipped
            </span>
          </p>
          <Meter share={trail.length / queue.length} />
        </div>
        {row ? (
          <dl className="label-card" tabIndex={0}>
            {sheet.columns.map(({ name }) => (
              <div key={name}>
                <dt className="muted clip">{name}</dt>
                <dd>{valueOf(edits, row, name) ?? <span className="absent">null</span>}</dd>
              </div>
            ))}
          </dl>
        ) : (
          <Empty
            icon={CircleCheck}
            title={queue.length ? "That was the last row" : "No rows to label"}
          >
            Labels are written when you save changes. Rows that still lack one are then loaded.
          </Empty>
        )}
        {suggestion && (
          <div className="notice row" data-tone="info">
            <span className="grow">
              Suggested: <strong>{suggestion.label}</strong>
              {suggestion.probability !== null && ` (${likelihood(suggestion.probability)})`}
            </span>
            <Button onClick={() => advance(suggestion.label)}>
              Accept <kbd>Enter</kbd>
            </Button>
          </div>
        )}
        <div className="row wrap">
          {!classes.length && <span className="muted">Add the classes on the left.</span>}
          {classes.map((name, at) => (
            <Button
              key={name}
              disabled={!row}
              aria-pressed={name === held}
              onClick={() => advance(name)}
            >
              <kbd>{DIGITS[at]}</kbd> {name}
            </Button>
          ))}
          <span className="grow" />
          <Button kind="quiet" disabled={!trail.length} onClick={back}>
            Undo <kbd>Backspace</kbd>
          </Button>
          <Button kind="quiet" disabled={!row} onClick={() => advance()}>
            Skip <kbd>Space</kbd>
          </Button>
        </div>
        <p className="muted small label-hint">Click here to label with the keyboard.</p>
      </div>
    </div>
  );
}

const likelihood = (value: number) => (value >= 0 && value <= 1 ? percent(value, 1) : value);
