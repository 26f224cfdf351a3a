/** Saving a tab's query as a virtual table, and keeping up with that table. */
import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { type FormEvent, useEffect, useId, useState } from "react";
import { toast } from "sonner";
import { answer, api, ApiError } from "../api/client";
import { ofTable, useCatalog } from "../catalog/tables";
import { ask, confirm } from "../ui/ask";
import { Button, Field, TextInput } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { Notice, Spinner } from "../ui/states";
import { changeTab, follow, type Saved, type Tab } from "./tabs";

const DEFAULT_NAMESPACE = "General.default";

const hasStatus = (error: unknown, status: number) =>
  error instanceof ApiError && error.status === status;

export const readQuery = (id: string) => answer(api.GET("/api/queries/{id}", ofTable(id)));

export function useSaving({ id, name, query, saved }: Tab) {
  const client = useQueryClient();
  // The text is in the key, so that an answer from before an update is never taken for a later one.
  const { data: now, error } = useQuery({
    queryKey: ["query", saved?.id, saved?.query],
    queryFn: () => readQuery(saved!.id),
    enabled: Boolean(saved),
    gcTime: 0,
  });
  useEffect(() => {
    if (hasStatus(error, 404)) {
      changeTab(id, { saved: undefined });
      toast("This tab's virtual table was dropped, so the query is a draft again.");
    } else if (now) follow(id, now);
  }, [id, now, error]);

  function done(table: Saved, values: Partial<Tab> = {}) {
    changeTab(id, { saved: table, ...values });
    void client.invalidateQueries({ queryKey: ["catalog"] });
  }
  async function saveAs() {
    const initial = saved || /^Query \d+$/.test(name) ? "" : name;
    const table = await ask<Saved>((close) => (
      <SaveDialog query={query} initial={initial} close={close} />
    ));
    if (table) done(table, initial ? {} : { name: table.name.split(".").at(-1)! });
  }
  const update = useMutation({
    async mutationFn(table: Saved) {
      const put = (based_on?: string) =>
        answer(api.PUT("/api/queries/{id}", { ...ofTable(table.id), body: { query, based_on } }));
      try {
        done(await put(table.query));
      } catch (error) {
        if (hasStatus(error, 404))
          await client.invalidateQueries({ queryKey: ["query", table.id] });
        if (!hasStatus(error, 409)) throw error;
        const theirs = await readQuery(table.id);
        const text = `Its query is now:\n\n${theirs.query.slice(0, 600)}`;
        if (
          await confirm(
            `“${theirs.name}” was changed since you opened it`,
            "Replace it with mine",
            text,
          )
        )
          done(await put(theirs.query));
      }
    },
  });
  return { saveAs, update: () => update.mutate(saved!), isUpdating: update.isPending };
}

interface Props {
  query: string;
  initial: string;
  close: (saved?: Saved) => void;
}

function SaveDialog({ query, initial, close }: Props) {
  const [name, setName] = useState(initial);
  const [namespace, setNamespace] = useState(DEFAULT_NAMESPACE);
  const [description, setDescription] = useState("");
  const [trial, setTrial] = useState<AbortController>();
  const [error, setError] = useState<string>();
  const known = useCatalog().data?.namespaces.map(({ name }) => name) ?? [];
  const list = useId();
  useEffect(() => () => trial?.abort(), [trial]);

  async function submit(event: FormEvent) {
    event.preventDefault();
    if (name.includes("."))
      return setError("A name has no dots. Put what comes before them in the namespace.");
    const stop = new AbortController();
    setTrial(stop);
    setError(undefined);
    const body = { name: `${namespace.trim() || DEFAULT_NAMESPACE}.${name}`, query, description };
    try {
      close(await answer(api.POST("/api/queries", { body, signal: stop.signal })));
    } catch (error) {
      setError((error as Error).message);
      setTrial(undefined);
    }
  }
  return (
    <Dialog title="Save as virtual table" width={480} onClose={() => close()}>
      <form className="stack loose" onSubmit={submit}>
        <p className="muted">It stores no rows: every read runs the query on the present data.</p>
        <Field title="Name">
          <TextInput label="Name" required value={name} onChange={setName} />
        </Field>
        <Field title="Namespace" help="As `schema` or `catalog.schema`. A new one is made for you.">
          <TextInput label="Namespace" list={list} value={namespace} onChange={setNamespace} />
          <datalist id={list}>
            {known.map((name) => (
              <option key={name} value={name} />
            ))}
          </datalist>
        </Field>
        <Field title="Description">
          <TextInput label="Description" value={description} onChange={setDescription} />
        </Field>
        {error && (
          <div role="alert">
            <Notice tone="danger">{error.includes("LINE ") ? <pre>{error}</pre> : error}</Notice>
          </div>
        )}
        <div className="row end">
          {trial && (
            <span className="row grow muted">
              <Spinner />
              Running it once…
            </span>
          )}
          <Button onClick={() => close()}>Cancel</Button>
          <Button type="submit" kind="primary" disabled={Boolean(trial)}>
            Save
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
