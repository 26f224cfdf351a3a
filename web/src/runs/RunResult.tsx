import { useMutation, useQueryClient } from "@tanstack/react-query";
import { Ban, Check, CircleAlert, Square } from "lucide-react";
import { useEffect, useState } from "react";
import { Link } from "wouter";
import { answer, type Api, api } from "../api/client";
import { fullName, TableIcon, useCatalog } from "../catalog/tables";
import { Button } from "../ui/controls";
import { grouped, seconds, when, words } from "../ui/format";
import { Elapsed, Notice, Spinner } from "../ui/states";

export type Run = Api["Run"];

export const isActive = (run?: Run) => run?.status === "queued" || run?.status === "running";

/** The run as the server last pushed it. */
export function useLiveRun<T extends Run | undefined>(run: T): T | Run {
  const [pushed, setPushed] = useState<Run>();
  const client = useQueryClient();
  const id = isActive(run) ? run?.id : undefined;
  useEffect(() => {
    if (!id) return;
    const events = new EventSource(`/api/runs/${id}/events`);
    events.onmessage = ({ data }) => {
      const next: Run = JSON.parse(data);
      setPushed(next);
      if (isActive(next)) return;
      events.close();
      // What it wrote may be what another node reads.
      void client.invalidateQueries();
    };
    return () => events.close();
  }, [id, client]);
  return pushed && pushed.id === id ? pushed : run;
}

const LOOKS = {
  queued: [Spinner, "info"],
  running: [Spinner, "info"],
  succeeded: [Check, "success"],
  failed: [CircleAlert, "danger"],
  cancelled: [Ban, undefined],
} as const;

export function RunStatus({ run }: { run: Run }) {
  const [Icon, tone] = LOOKS[run.status];
  return (
    <span className="badge" data-tone={tone}>
      <Icon />
      {words(run.status)}
    </span>
  );
}

export function RunResult({ run }: { run: Run }) {
  const cancel = useMutation({
    mutationFn: () =>
      answer(api.POST("/api/runs/{id}/cancel", { params: { path: { id: run.id } } })),
  });
  const start = Date.parse(run.started_at);
  const isWritten = isActive(run) || run.status === "succeeded";
  return (
    <div className="stack loose" style={{ padding: 16 }}>
      <div className="row" style={{ minHeight: 28 }}>
        <span role="status">
          <RunStatus run={run} />
        </span>
        <span className="muted grow">
          {run.finished_at ? (
            seconds(Date.parse(run.finished_at) - start)
          ) : (
            <Elapsed start={start} />
          )}{" "}
          · {run.engine} · {when(run.started_at)} · {run.author}
        </span>
        {isActive(run) && (
          <Button icon={Square} onClick={() => cancel.mutate()}>
            Cancel run
          </Button>
        )}
      </div>
      {run.error && <Notice tone={run.status === "failed" ? "danger" : "info"}>{run.error}</Notice>}
      {run.outputs.length > 0 && (
        <table className="list">
          <thead>
            <tr>
              <th>Output</th>
              <th>Destination</th>
              <th className="number">Rows</th>
            </tr>
          </thead>
          <tbody>
            {run.outputs.map(({ node, target, rows, outcome }) => (
              <tr key={node}>
                <td>{node}</td>
                <td className="lines">
                  {outcome ? <Outcome target={target} outcome={outcome} /> : target}
                </td>
                <td className="number">{isWritten ? grouped(rows) : "not written"}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
      {run.log.length > 0 && (
        <div className="field">
          <span className="caption">Log</span>
          <pre className="muted">{run.log.join("\n")}</pre>
        </div>
      )}
    </div>
  );
}

/** What became of an output's rows, under a link to its table if the catalog still has that. */
function Outcome({ target, outcome }: { target: string; outcome: string }) {
  const table = useCatalog().data?.tables.find(
    (known) => fullName(known).toLowerCase() === target.toLowerCase(),
  );
  return (
    <div style={{ padding: "6px 0" }}>
      {table ? (
        <Link className="link" href={`/catalog/${table.id}`}>
          <TableIcon table={table} />
          {table.short_name}
        </Link>
      ) : (
        target
      )}
      <p className="muted small">{outcome.replace(/^version/, "Version")}</p>
    </div>
  );
}
