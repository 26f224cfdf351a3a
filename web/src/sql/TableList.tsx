import { ChevronDown, ChevronRight, Play } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { type Card, TableIcon, useCatalog } from "../catalog/tables";
import { IconButton, TextInput } from "../ui/controls";
import { grouped } from "../ui/format";
import { matching } from "../ui/Search";
import { Empty, Loaded } from "../ui/states";
import { inSql, tableInSql } from "./words";

const MOST_SHOWN = 200;

interface Props {
  onInsert: (text: string) => void;
  onQuery: (table: Card) => void;
}

export function TableList(props: Props) {
  const [search, setSearch] = useState("");
  function list(tables: Card[]) {
    if (!tables.length)
      return (
        <Empty title="No tables yet">
          <p>A flow publishes one with a Write table node.</p>
          <Link href="/catalog">Go to the catalog</Link>
        </Empty>
      );
    const found = matching(
      tables.map((table) => ({
        table,
        label: table.name,
        keywords: [table.namespace, ...(table.columns ?? [])],
      })),
      search,
    ).map(({ table }) => table);
    const shown = found.slice(0, MOST_SHOWN);
    return (
      <div className="scroll">
        {[...new Set(shown.map(({ namespace }) => namespace))].map((namespace) => (
          <div key={namespace}>
            <h2 className="caption clip">{namespace}</h2>
            <ul>
              {shown
                .filter((table) => table.namespace === namespace)
                .map((table) => (
                  <Item key={table.id} table={table} {...props} />
                ))}
            </ul>
          </div>
        ))}
        {!found.length && <p className="muted">No table or column has that name.</p>}
        {found.length > MOST_SHOWN && (
          <p className="muted">Search to find the other {grouped(found.length - MOST_SHOWN)}.</p>
        )}
      </div>
    );
  }
  return (
    <aside className="panel sql-tables" aria-label="Tables">
      <TextInput
        label="Search tables and columns"
        placeholder="Search tables and columns"
        value={search}
        onChange={setSearch}
      />
      <Loaded query={useCatalog()}>{({ tables }) => list(tables)}</Loaded>
    </aside>
  );
}

function Item({ table, onInsert, onQuery }: Props & { table: Card }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <li>
      <div className="row">
        <IconButton
          icon={isOpen ? ChevronDown : ChevronRight}
          label={`Columns of ${table.name}`}
          aria-expanded={isOpen}
          onClick={() => setOpen(!isOpen)}
        />
        <button
          type="button"
          className="row grow"
          aria-label={`Insert ${table.name}`}
          title={table.description || "Insert its name"}
          onClick={() => onInsert(tableInSql(table))}
        >
          <TableIcon table={table} />
          <span className="clip">{table.name}</span>
        </button>
        <IconButton icon={Play} label={`Query ${table.name}`} onClick={() => onQuery(table)} />
      </div>
      {isOpen && (
        <ul>
          {table.columns?.map((name) => (
            <li key={name}>
              <button
                type="button"
                className="clip"
                aria-label={`Insert ${name}`}
                onClick={() => onInsert(inSql(name))}
              >
                {name}
              </button>
            </li>
          ))}
          {!table.columns?.length && (
            <li className="muted small lines">
              {table.error ?? "Its columns come from its rows."}
            </li>
          )}
        </ul>
      )}
    </li>
  );
}
