import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "wouter";
import { answer, api } from "../../api/client";
import { Cursors } from "../../catalog/Cursors";
import { ofTable, useCatalog } from "../../catalog/tables";
import { type Choices, Field, Select } from "../../ui/controls";
import { plainText } from "../../ui/format";
import { Notice } from "../../ui/states";
import type { Params } from "../document";
import type { EditorProps, Schema } from "./context";
import { SchemaForm } from "./SchemaForm";
import { TableInput, tableNamed } from "./TableInput";

const HISTORY = ["scd2_view", "scd2_as_of"];
const SINCE = ["changes_since", "include_preimage"];

/** Each way to read, with its settings. */
const WAYS = {
  whole: { words: "The whole table", settings: HISTORY },
  version: { words: "An earlier version", settings: ["version", ...HISTORY] },
  moment: { words: "As it was at a time", settings: ["as_of", ...HISTORY] },
  cursor: {
    words: "Changes since the last run",
    settings: ["changes_start", "changes_consumer", "include_preimage"],
  },
  sinceVersion: { words: "Changes since a version", settings: SINCE },
  sinceMoment: { words: "Changes since a time", settings: SINCE },
};
type Way = keyof typeof WAYS;
const OF_A_WAY = new Set(Object.values(WAYS).flatMap(({ settings }) => settings));

const SINCE_FIELDS: Partial<Record<Way, Schema>> = {
  sinceVersion: {
    title: "After version",
    description: "A number, or a `${parameter}`",
    type: "integer",
  },
  sinceMoment: { title: "Since", description: "In UTC", "x-widget": "moment" },
};

function wayOf({ changes_since: since, version, as_of }: Params): Way | undefined {
  if (since === "last_run") return "cursor";
  if (since != null) return /^\d{4}-/.test(plainText(since)) ? "sinceMoment" : "sinceVersion";
  return version != null ? "version" : as_of != null ? "moment" : undefined;
}

export function ReadTableEditor({ node: { params }, schema, setParams }: EditorProps) {
  const [chosen, choose] = useState<Way>("whole");
  const way = wayOf(params) ?? (chosen === "cursor" ? "whole" : chosen);
  const name = [params.schema ?? params.namespace_full_name, params.table]
    .filter(Boolean)
    .join(".");
  const card = tableNamed(useCatalog().data?.tables ?? [], name);
  const table = useQuery({
    queryKey: ["table", card?.id],
    queryFn: () => answer(api.GET("/api/tables/{id}", ofTable(card!.id))),
    enabled: card?.kind === "delta",
  }).data;

  function change(next: Way) {
    const [version, now] = [card?.version ?? 0, new Date().toISOString().slice(0, 16)];
    const start = {
      whole: {},
      version: { version },
      moment: { as_of: now },
      cursor: { changes_since: "last_run" },
      sinceVersion: { changes_since: table?.tracked_since ?? version },
      sinceMoment: { changes_since: `${now.slice(0, 10)}T00:00` },
    }[next];
    const kept = Object.entries(params).filter(
      ([key]) =>
        !OF_A_WAY.has(key) || (WAYS[next].settings.includes(key) && key !== "changes_since"),
    );
    choose(next);
    setParams({ ...Object.fromEntries(kept), ...start });
  }

  const isIdle = (key: string) =>
    key === "changes_since"
      ? !SINCE_FIELDS[way]
      : !(key in params) &&
        (!WAYS[way].settings.includes(key) || (HISTORY.includes(key) && !table?.scd2));
  const since = { ...schema.properties?.changes_since, ...SINCE_FIELDS[way] };
  const ways = Object.entries(WAYS).map(([key, { words }]) => [key, words]) as Choices;
  return (
    <>
      <Field title="Table">
        <TableInput
          label="Table"
          value={plainText(params.table)}
          onChange={(next) => setParams({ ...params, table: next })}
        />
        {card && (
          <Link className="small" href={`/catalog/${card.id}`}>
            Open in the catalog
          </Link>
        )}
      </Field>
      {(way !== "whole" || !card || card.kind === "delta") && (
        <Field title="Read">
          <Select
            label="Read"
            value={way}
            choices={ways}
            onChange={(next) => change(next as Way)}
          />
        </Field>
      )}
      {way === "cursor" && !params.changes_start && table && !table.cursors?.length && (
        <Notice tone="info">
          <span>
            The first run will skip the rows that the table has now.{" "}
            <button
              type="button"
              className="link"
              onClick={() => setParams({ ...params, changes_start: "snapshot" })}
            >
              Start from the present rows
            </button>
          </span>
        </Notice>
      )}
      <SchemaForm
        schema={{ ...schema, properties: { ...schema.properties, changes_since: since } }}
        value={params}
        onChange={setParams}
        except={["table", ...[...OF_A_WAY].filter(isIdle)]}
      />
      {way === "cursor" && table && Boolean(table.cursors?.length) && (
        <div className="own-cursors small">
          <span className="caption">Cursors of this table</span>
          <Cursors table={table} />
        </div>
      )}
    </>
  );
}
