import { Bookmark } from "lucide-react";
import { toast } from "sonner";
import { answer, type Api, api } from "../api/client";
import { askFor, confirm } from "../ui/ask";
import { Button, Segments } from "../ui/controls";
import { counted, when } from "../ui/format";
import { Empty } from "../ui/states";
import { usePerform } from "./actions";
import type { Table } from "./tables";

type Cursor = Api["CursorState"];
type Start = Api["CursorReset"]["to"];

const EFFECTS: Record<Start, string> = {
  now: "The changes that it has yet to read are skipped. Its next run reads only newer ones.",
  beginning: "Its next run reads every recorded change again, and its outputs write them again.",
  snapshot: "Its next run reads the table’s present rows as inserts, and its outputs write them.",
};

const ofCursor = (table: Table, { id }: Cursor) => ({
  params: { path: { id: table.id, cursor: id } },
});

async function reset(table: Table, cursor: Cursor) {
  const to = await askFor<Start>({
    title: `Reset “${cursor.label}”`,
    action: "Reset",
    initial: "now",
    body: (value, set) => (
      <>
        <Segments
          label="Reset to"
          value={value}
          onChange={(next) => set(next as Start)}
          choices={[
            ["now", "Now"],
            ["beginning", "The beginning"],
            ["snapshot", "A snapshot"],
          ]}
        />
        <p>{EFFECTS[value]}</p>
        {cursor.pending !== null && <p>Its unfinished window is given up.</p>}
      </>
    ),
  });
  if (!to) return;
  await answer(
    api.POST("/api/tables/{id}/cursors/{cursor}/reset", {
      ...ofCursor(table, cursor),
      body: { to },
    }),
  );
  toast(`Reset “${cursor.label}”.`);
}

async function remove(table: Table, cursor: Cursor) {
  const effect =
    "Its flow’s next run is a first run, and begins where the reader’s “Start from” says. Changes may be skipped, or written again.";
  if (await confirm(`Delete the cursor “${cursor.label}”?`, "Delete", effect))
    await answer(api.DELETE("/api/tables/{id}/cursors/{cursor}", ofCursor(table, cursor)));
}

function Lag({ cursor: { lag, problem, pending } }: { cursor: Cursor }) {
  if (problem) return <p className="broken lines">Needs a reset: {problem}</p>;
  return (
    <div className="row">
      <span className="badge" data-tone={lag === 0 ? "success" : "info"}>
        {lag === null
          ? "Snapshot to come"
          : lag
            ? `${counted(lag, "version")} behind`
            : "Up to date"}
      </span>
      {pending !== null && (
        <span
          className="badge"
          data-tone="warning"
          title="A run began to write this window and has not finished. The next run reads exactly the same one."
        >
          Unfinished up to version {pending}
        </span>
      )}
    </div>
  );
}

export function Cursors({ table }: { table: Table }) {
  const perform = usePerform();
  if (!table.cursors?.length)
    return table.tracked_since == null ? (
      <Empty icon={Bookmark} title="This table does not track its changes">
        Turn on Track changes in the node that writes it. Flows can then read only what has changed.
      </Empty>
    ) : (
      <Empty icon={Bookmark} title="No cursors yet">
        A flow that reads this table’s changes since its last run keeps its place here.
      </Empty>
    );
  return (
    <table className="list">
      <thead>
        <tr>
          <th>Cursor</th>
          <th className="number">Read up to version</th>
          <th>Lag</th>
          <th>Moved</th>
          <th>
            <span className="unseen">Actions</span>
          </th>
        </tr>
      </thead>
      <tbody>
        {table.cursors.map((cursor) => (
          <tr key={cursor.id}>
            <td className="lines">
              {cursor.label} {cursor.is_named && <span className="badge">Shared by name</span>}
            </td>
            <td className="number">{cursor.position}</td>
            <td>
              <Lag cursor={cursor} />
            </td>
            <td className="muted figure">{when(cursor.moved_at)}</td>
            <td className="number">
              <Button
                kind="quiet"
                aria-label={`Reset ${cursor.label}`}
                onClick={() => perform(() => reset(table, cursor))}
              >
                Reset
              </Button>
              <Button
                kind="quiet"
                aria-label={`Delete ${cursor.label}`}
                onClick={() => perform(() => remove(table, cursor))}
              >
                Delete
              </Button>
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
