import "./editing.css";
import { useQuery, useQueryClient } from "@tanstack/react-query";
import { Lock, Save } from "lucide-react";
import { useEffect, useLayoutEffect, useState } from "react";
import { toast } from "sonner";
import { Link, useSearchParams } from "wouter";
import { useStore } from "zustand";
import { answer, type Api, api, ApiError } from "../../api/client";
import { confirm } from "../../ui/ask";
import { Button } from "../../ui/controls";
import { Empty, Loaded } from "../../ui/states";
import { TopBar } from "../../ui/TopBar";
import { askToReload } from "./dialogs";
import { addedRows, changesOf, idOf, isEmpty, NO_EDITS, summary } from "./edits";
import { KeyStep } from "./KeyStep";
import { FRESH, openSession } from "./session";
import { Workbench } from "./Workbench";

export default function EditPage({ id }: { id: string }) {
  const query = useQuery({
    queryKey: ["editing", id, "table"],
    queryFn: () => answer(api.GET("/api/tables/{id}/edit", { params: { path: { id } } })),
    staleTime: Infinity,
    gcTime: 0,
  });
  if (query.data) return <Editing id={id} table={query.data} refetch={query.refetch} />;
  const status = query.error instanceof ApiError ? query.error.status : 0;
  return (
    <>
      <TopBar title="Edit data" />
      <main className="editing">
        {status === 422 || status === 404 ? (
          <Empty icon={Lock} title="This table cannot be edited">
            <p className="lines">{query.error!.message}</p>
            <Link href={status === 404 ? "/catalog" : `/catalog/${id}`}>Back to the catalog</Link>
          </Empty>
        ) : (
          <Loaded query={query}>{() => null}</Loaded>
        )}
      </main>
    </>
  );
}

interface Props {
  id: string;
  table: Api["EditableTable"];
  refetch: () => Promise<unknown>;
}

function Editing({ id, table, refetch }: Props) {
  const client = useQueryClient();
  const [session] = useState(() => openSession(id, table.version));
  const { version, keys, edits, isSaving } = useStore(session);
  const [search, setSearch] = useSearchParams();
  const [discarded, setDiscarded] = useState(0);
  const isDirty = !isEmpty(edits);

  // The address has the key, except that edits stay with the key that they were made by.
  const named = idOf(search.getAll("key"));
  function setParam(name: string, values: string[], replace = false) {
    const next = new URLSearchParams(location.search);
    next.delete(name);
    for (const value of values) next.append(name, value);
    setSearch(next, { replace });
  }
  useLayoutEffect(() => {
    if (named === idOf(keys)) return;
    if (isDirty) setParam("key", keys, true);
    else if (named !== "[]") session.setState({ keys: JSON.parse(named), ...FRESH });
  });
  useEffect(
    () => () => {
      if (!isEmpty(session.getState().edits))
        toast(`Your edits to ${table.name} are not saved. They are kept for when you come back.`);
    },
    [session, table.name],
  );

  async function moveTo(version: number) {
    await refetch();
    session.setState({ version, ...FRESH });
    for (const key of ["catalog", "table"]) void client.invalidateQueries({ queryKey: [key] });
  }
  function onRefused(error: unknown) {
    if (!(error instanceof ApiError && error.status === 409)) throw error;
    const conflict = error.body as Api["EditConflict"];
    void askToReload(session, conflict).then((yes) => yes && void moveTo(conflict.version));
  }
  async function save() {
    // A cell that is being typed in is applied as it loses the focus.
    if (document.activeElement instanceof HTMLTextAreaElement) document.activeElement.blur();
    const { edits, isSaving } = session.getState();
    if (isEmpty(edits) || isSaving) return;
    session.setState({ isSaving: true, faults: [] });
    try {
      const body = { version, keys, ...changesOf(edits) };
      const saved = await answer(
        api.POST("/api/tables/{id}/edit/save", { params: { path: { id } }, body }),
      );
      await moveTo(saved.version);
      toast(
        saved.committed
          ? `Saved as version ${saved.version}.`
          : "The table has these values already, so there is no new version.",
      );
    } catch (error) {
      const { status, body, message } = error as ApiError;
      const added = addedRows(edits);
      const faults = (body as Partial<Api["EditFaults"]> | undefined)?.faults?.map((fault) => ({
        ...fault,
        row: typeof fault.row === "number" ? added[fault.row]!.id : idOf(fault.row),
      }));
      if (faults) session.setState({ faults });
      else if (status === 409) onRefused(error);
      else toast.error(message);
    } finally {
      session.setState({ isSaving: false });
    }
  }
  async function discard() {
    if (!(await confirm("Discard your edits?", "Discard", `${summary(edits)}.`))) return;
    session.change(() => NO_EDITS);
    setDiscarded(discarded + 1);
  }
  return (
    <>
      <TopBar
        title={`Edit ${table.name}`}
        commands={[{ label: "Save changes", icon: Save, keys: "Ctrl+S", run: save }]}
        middle={
          <>
            <h1 className="edit-name clip">
              <Link href={`/catalog/${id}`}>{table.name}</Link>
            </h1>
            <span className="badge">version {version}</span>
            <span className="muted small clip" role="status">
              {isDirty && `Unsaved: ${summary(edits)}`}
            </span>
          </>
        }
      >
        <Button disabled={!isDirty || isSaving} onClick={discard}>
          Discard
        </Button>
        <Button kind="primary" disabled={!isDirty || isSaving} onClick={save}>
          {isSaving ? "Saving…" : "Save changes"}
        </Button>
      </TopBar>
      <main className="editing">
        {named === "[]" && !isDirty ? (
          <KeyStep
            {...{ session, table, onRefused }}
            onChosen={(chosen) => setParam("key", chosen)}
            onWritten={moveTo}
          />
        ) : (
          named === idOf(keys) && (
            <Workbench
              key={discarded}
              {...{ session, table, search, onRefused }}
              onSearch={(name, value) => setParam(name, value ? [value] : [])}
            />
          )
        )}
      </main>
    </>
  );
}
