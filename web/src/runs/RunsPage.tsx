import { useQuery } from "@tanstack/react-query";
import { History } from "lucide-react";
import { Link } from "wouter";
import { answer, api } from "../api/client";
import { counted, when } from "../ui/format";
import { Empty, Loaded } from "../ui/states";
import { TopBar } from "../ui/TopBar";
import { type Run, RunResult, RunStatus, useLiveRun } from "./RunResult";

export function RunsPage({ id }: { id?: string }) {
  const runs = useQuery({ queryKey: ["runs"], queryFn: () => answer(api.GET("/api/runs")) });
  const shown = id ?? runs.data?.[0]?.id;
  return (
    <>
      <TopBar title="Runs" />
      <main className="split">
        <h1 className="unseen">Runs</h1>
        <Loaded query={runs}>
          {(all) =>
            shown ? (
              <>
                <ul className="side">
                  {all.map((run) => (
                    <li key={run.id}>
                      <Link href={`/runs/${run.id}`} aria-current={run.id === shown || undefined}>
                        <span className="row">
                          <strong className="grow clip">{run.flow_name}</strong>
                          <RunStatus run={run} />
                        </span>
                        <span className="muted small">
                          {when(run.started_at)}
                          {run.status === "succeeded" &&
                            ` · ${counted(
                              run.outputs.reduce((sum, { rows }) => sum + rows, 0),
                              "row",
                            )}`}
                        </span>
                      </Link>
                    </li>
                  ))}
                </ul>
                <OneRun id={shown} />
              </>
            ) : (
              <Empty icon={History} title="Nothing has run yet">
                Open a flow and press Run. Each run is listed here with its rows and log.
              </Empty>
            )
          }
        </Loaded>
      </main>
    </>
  );
}

function OneRun({ id }: { id: string }) {
  const query = useQuery({
    queryKey: ["run", id],
    queryFn: () => answer(api.GET("/api/runs/{id}", { params: { path: { id } } })),
  });
  return <Loaded query={query}>{(run) => <Details stored={run} />}</Loaded>;
}

function Details({ stored }: { stored: Run }) {
  const run = useLiveRun(stored);
  return (
    <div className="scroll" style={{ padding: 12 }}>
      <h2 style={{ padding: "12px 16px 0", fontSize: 16 }}>
        {run.flow_id ? <Link href={`/flows/${run.flow_id}`}>{run.flow_name}</Link> : run.flow_name}
      </h2>
      <RunResult run={run} />
    </div>
  );
}
