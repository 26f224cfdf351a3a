import { useQuery } from "@tanstack/react-query";
import { KeyRound, ListOrdered } from "lucide-react";
import { useState } from "react";
import { answer, type Api, api } from "../../api/client";
import { askFor } from "../../ui/ask";
import { Button, Checkbox } from "../../ui/controls";
import { counted, typeMark } from "../../ui/format";
import { Notice, Spinner } from "../../ui/states";
import { ColumnName, isTaken } from "./dialogs";
import { isTypable } from "./edits";
import type { Session } from "./session";

interface Props {
  session: Session;
  table: Api["EditableTable"];
  onChosen: (keys: string[]) => void;
  onWritten: (version: number) => Promise<unknown>;
  /** Rethrows all but a conflict. */
  onRefused: (error: unknown) => void;
}

const askToMint = ({ name, rows, tracked, columns }: Api["EditableTable"]) =>
  askFor({
    title: "Number the rows",
    action: "Rewrite the table",
    initial: isTaken("record_id", columns) ? "" : "record_id",
    body: (value, set) => (
      <>
        <ColumnName columns={columns} value={value} onChange={set} />
        <Notice tone="warning">
          <p>
            This is a full rewrite of {name} ({counted(rows, "row")}), saved at once as a new
            version. It is also a schema change: every flow that reads the table will see the new
            column.
          </p>
          <p>A flow that overwrites the table drops the column. One that appends leaves it null.</p>
          {tracked && <p>Its change feed will show every row as deleted and inserted.</p>}
        </Notice>
      </>
    ),
  });

export function KeyStep({ session, table, onChosen, onWritten, onRefused }: Props) {
  const params = { path: { id: session.id } };
  const { version, keys: earlier } = session.getState();
  const columns = table.columns.filter(isTypable);
  const suggested = useQuery({
    queryKey: ["editing", session.id, "keys", version],
    queryFn: ({ signal }) => answer(api.GET("/api/tables/{id}/edit/keys", { params, signal })),
    staleTime: Infinity,
  });
  const [picked, setPicked] = useState(
    earlier.length && earlier.every((key) => columns.some(({ name }) => name === key))
      ? earlier
      : undefined,
  );
  const keys = picked ?? suggested.data?.keys[0] ?? [];
  const [fault, setFault] = useState<string>();
  const pick = (keys: string[]) => (setPicked(keys), setFault(undefined));

  const [isBusy, setBusy] = useState(false);
  async function choose(work: () => Promise<string[]>) {
    setBusy(true);
    await work()
      .then(onChosen, onRefused)
      .catch((error: Error) => setFault(error.message));
    setBusy(false);
  }
  const check = () =>
    choose(async () => {
      const body = { version, keys, limit: 1 };
      await answer(api.POST("/api/tables/{id}/edit/rows", { params, body }));
      return keys;
    });
  async function mint() {
    const name = (await askToMint(table))?.trim();
    if (!name) return;
    await choose(async () => {
      const body = { version, name };
      const saved = await answer(api.POST("/api/tables/{id}/edit/mint", { params, body }));
      await onWritten(saved.version);
      return [name];
    });
  }
  const hasNone = suggested.data?.keys.length === 0;
  return (
    <div className="scroll">
      <div className="page key-step">
        <div className="stack">
          <h2>Which columns identify a row?</h2>
          <p className="muted">
            Edits find their rows by this key. It must be unique and never null in the whole table (
            {counted(table.rows, "row")}).
          </p>
        </div>
        <div className="row wrap" role="status">
          {suggested.isPending && <Spinner />}
          <span className="muted">
            {suggested.error?.message ??
              (suggested.isPending
                ? "Looking for keys…"
                : hasNone
                  ? "Found no key of one or two columns. Choose more, or number the rows."
                  : "Unique in every row:")}
          </span>
          {suggested.data?.keys.map((names) => (
            <Button key={String(names)} icon={KeyRound} onClick={() => pick(names)}>
              {names.join(" + ")}
            </Button>
          ))}
        </div>
        <fieldset aria-label="Key columns">
          {columns.map(({ name, dtype }) => (
            <div key={name} className="row">
              <Checkbox
                label={name}
                value={keys.includes(name)}
                onChange={(on) => pick(on ? [...keys, name] : keys.filter((key) => key !== name))}
              />
              <span className="type">{typeMark(dtype)}</span>
            </div>
          ))}
        </fieldset>
        {fault && (
          <div role="alert">
            <Notice tone="danger">{fault}</Notice>
          </div>
        )}
        <div className="row">
          <Button kind="primary" disabled={isBusy || !keys.length} onClick={check}>
            Start editing
          </Button>
          {isBusy && <Spinner />}
          <span className="grow muted small" style={{ textAlign: "right" }}>
            No natural key?
          </span>
          <Button icon={ListOrdered} disabled={isBusy} onClick={mint}>
            Number the rows…
          </Button>
        </div>
      </div>
    </div>
  );
}
