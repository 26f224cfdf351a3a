import { keepPreviousData, useQuery, useQueryClient } from "@tanstack/react-query";
import { Copy, Download, Info, TriangleAlert } from "lucide-react";
import { Tabs } from "radix-ui";
import { lazy, Suspense, useState } from "react";
import { answer, api, ApiError } from "../../api/client";
import { Button, Segments } from "../../ui/controls";
import { counted, grouped, words } from "../../ui/format";
import { Menu } from "../../ui/Menu";
import { Elapsed, Empty, Failed, Loading, Spinner } from "../../ui/states";
import { type FlowNode, reach } from "../document";
import { useNodeInfo, useRowCount, useSubject } from "../queries";
import { select, setEditor, useEditor } from "../store";
import { ProfileTab } from "./ProfileTab";
import { copyRows, download, MOST_COLUMNS } from "./rows";

const Grid = lazy(() => import("./Grid"));

/** The Table and Profile tabs of one port. */
export function NodeRows({ node, port }: { node: FlowNode; port: string }) {
  const ports = useNodeInfo(node.type)?.ports ?? [];
  const { subject, isPending } = useSubject(node.id, port);
  const count = useRowCount(node.id, port).data?.rows;
  const client = useQueryClient();
  const [cancelled, setCancelled] = useState<typeof subject>();
  const queryKey = ["preview", subject];
  const query = useQuery({
    queryKey,
    queryFn: ({ signal }) =>
      answer(api.POST("/api/preview", { body: { ...subject, max_columns: MOST_COLUMNS }, signal })),
    enabled: cancelled !== subject,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const isCancelled = cancelled === subject && !isPending;
  const isCurrent =
    query.isSuccess && !isPending && !query.isFetching && !query.isPlaceholderData && !isCancelled;
  const preview = query.data;
  const hidden = (preview?.columns.length ?? 0) - MOST_COLUMNS;
  function cancel() {
    setCancelled(subject);
    void client.cancelQueries({ queryKey });
  }
  const busy = isCancelled ? (
    <>
      Cancelled<Button onClick={() => setCancelled(undefined)}>Preview again</Button>
    </>
  ) : (
    query.isFetching && (
      <>
        <Spinner />
        <Elapsed key={JSON.stringify(subject)} />
        <Button onClick={cancel}>Cancel</Button>
      </>
    )
  );
  const failure = query.error && !query.isFetching && (
    <Unavailable node={node} error={query.error} retry={() => query.refetch()} />
  );
  return (
    <>
      <div className="bar">
        <span className="grow" />
        {isCurrent && preview && (
          <span className="muted clip figure" role="status">
            {preview.truncated
              ? `First ${preview.row_count}${count === undefined ? " rows" : ` of ${counted(count, "row")}`}`
              : counted(preview.row_count, "row")}{" "}
            · {counted(preview.columns.length, "column")}
            {hidden > 0 && `, ${grouped(hidden)} of them hidden`}
          </span>
        )}
        {preview?.sampled && (
          <span className="badge" data-tone="info" title="Runs and downloads read every row">
            sample
          </span>
        )}
        {ports.length > 1 && (
          <Segments
            label="Which rows"
            value={port}
            onChange={(next) => setEditor({ port: next })}
            choices={ports.map((name) => [name, name === "main" ? "Result" : words(name)])}
          />
        )}
        <Button
          kind="quiet"
          icon={Copy}
          aria-label="Copy"
          title="Copy the rows shown"
          disabled={!isCurrent}
          onClick={() => copyRows(preview!.columns.slice(0, MOST_COLUMNS), preview!.rows)}
        />
        <Menu
          actions={[
            { label: "All rows as CSV", run: () => download(subject, "csv") },
            { label: "All rows as Parquet", run: () => download(subject, "parquet") },
          ]}
        >
          <Button
            kind="quiet"
            icon={Download}
            aria-label="Download"
            title="Download all rows"
            disabled={!isCurrent}
          />
        </Menu>
      </div>
      <Tabs.Content value="table" tabIndex={-1}>
        {failure ||
          (preview && (
            <Suspense fallback={<Loading />}>
              <Grid preview={preview} subject={subject} isCurrent={isCurrent} />
            </Suspense>
          ))}
        {isCurrent &&
          preview?.notes.map((note) => (
            <p key={note} className="row footnote">
              <Info />
              {note}
            </p>
          ))}
      </Tabs.Content>
      <Tabs.Content value="profile" tabIndex={-1}>
        {failure ||
          (isCurrent && preview && <ProfileTab subject={subject} columns={preview.columns} />)}
      </Tabs.Content>
      {busy && <div className="row busy">{busy}</div>}
    </>
  );
}

/** Why there are no rows: a setting here or further back, or else the server's reason. */
function Unavailable({
  node,
  error,
  retry,
}: {
  node: FlowNode;
  error: Error;
  retry: () => unknown;
}) {
  const { doc, checked } = useEditor();
  const errorOf = (id: string) =>
    checked?.result.nodes[id]?.problems.find(({ severity }) => severity === "error");
  const culprit =
    error instanceof ApiError &&
    error.status === 422 &&
    [...reach(doc, node.id, "before")].findLast(errorOf);
  if (!culprit) return <Failed error={error} retry={retry} />;
  return (
    <Empty
      icon={TriangleAlert}
      title={
        culprit === node.id
          ? "Rows appear once this node is set up"
          : `“${culprit}” needs a fix first`
      }
    >
      <p className="lines">{errorOf(culprit)?.message}</p>
      {culprit !== node.id && <Button onClick={() => select([culprit])}>Go to {culprit}</Button>}
    </Empty>
  );
}
