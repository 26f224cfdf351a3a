/** Changes that have yet to be saved. They go by key, so they outlast the slice on the screen. */
import type { Api, Column } from "../../api/client";
import { counted } from "../../ui/format";

export type Cell = string | null;

/** A row of the table, or a new one, which has no `cells`. */
export interface Row {
  id: string;
  cells?: Map<string, Cell>;
}

export interface Edits {
  columns: Column[];
  /** By row, then by column. A new row has an entry even while it is blank. */
  cells: Map<string, Map<string, Cell>>;
  deleted: Set<string>;
}

export type Entry = [row: Row, column: string, value: Cell];
export type Changes = Required<Omit<Api["Edits"], "version" | "keys">>;

export const NO_EDITS: Edits = { columns: [], cells: new Map(), deleted: new Set() };
export const MOST_ROWS = 10_000;

let serial = 0;
export const newRow = (): Row => ({ id: `+${serial++}` });
export const idOf = (key: Cell[]) => JSON.stringify(key);
const isNew = (id: string) => id[0] === "+";

export const addedRows = (edits: Edits): Row[] =>
  [...edits.cells.keys()].filter(isNew).map((id) => ({ id }));

export const isEmpty = ({ columns, cells, deleted }: Edits) =>
  !(columns.length + cells.size + deleted.size);

export const isTypable = ({ dtype }: Column) => !/^(list|struct|binary)/.test(dtype);

export const canSet = (keys: string[], row: Row, column: Column) =>
  isTypable(column) && !(row.cells && keys.includes(column.name));

export function valueOf(edits: Edits, row: Row, column: string): Cell {
  const own = edits.cells.get(row.id);
  return (own?.has(column) ? own : row.cells)?.get(column) ?? null;
}

const SHAPES: Record<string, RegExp> = {
  int: /^[+-]?\d+$/,
  float: /^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity|nan)$/i,
  decimal: /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i,
  bool: /^(true|t|yes|y|1|false|f|no|n|0)$/i,
  date: /^\d{4}-\d\d-\d\d$/,
  datetime: /^\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?$/,
};

/** An early sign of a slip. It is the server that decides. */
export const looksLike = (value: Cell, { dtype }: Column) =>
  value === null || (SHAPES[dtype.replace(/\(.*/, "")]?.test(value.trim()) ?? true);

/** A cell that gets its stored value back is no longer a change. */
export function withCells(edits: Edits, entries: Entry[]): Edits {
  const cells = new Map(edits.cells);
  for (const [row, column, value] of entries) {
    const known = cells.get(row.id);
    const own = known && known !== edits.cells.get(row.id) ? known : new Map(known);
    if (value === (row.cells?.get(column) ?? null)) own.delete(column);
    else own.set(column, value);
    if (own.size || !row.cells) cells.set(row.id, own);
    else cells.delete(row.id);
  }
  return { ...edits, cells };
}

/** Blank rows, numbered on from `next` if their key is a counter. */
export function withRows(edits: Edits, rows: Row[], key: string, next: string | null): Edits {
  let number = BigInt(next ?? 0);
  for (const row of addedRows(edits)) {
    const taken = valueOf(edits, row, key) ?? "";
    if (/^\d+$/.test(taken) && BigInt(taken) >= number) number = BigInt(taken) + 1n;
  }
  return withCells(
    edits,
    rows.map((row) => [row, key, next === null ? null : String(number++)]),
  );
}

/** A new row simply goes. */
export function withDeleted(edits: Edits, rows: Row[], isDeleted: boolean): Edits {
  const [cells, deleted] = [new Map(edits.cells), new Set(edits.deleted)];
  for (const { id } of rows)
    if (!isDeleted) deleted.delete(id);
    else if (isNew(id)) cells.delete(id);
    else deleted.add(id);
  return { ...edits, cells, deleted };
}

/** Only the keys and the cells that were touched. */
export function changesOf({ columns, cells, deleted }: Edits): Changes {
  const rows = [...cells].filter(([id]) => !deleted.has(id));
  return {
    columns,
    changed: rows
      .filter(([id]) => !isNew(id))
      .map(([id, own]) => ({ key: JSON.parse(id), cells: Object.fromEntries(own) })),
    added: rows.filter(([id]) => isNew(id)).map(([, own]) => Object.fromEntries(own)),
    deleted: [...deleted].map((id) => JSON.parse(id)),
  };
}

export function editsOf({ columns, changed, added, deleted }: Changes): Edits {
  const rows = [
    ...changed.map(({ key, cells }) => [idOf(key), cells] as const),
    ...added.map((cells) => [newRow().id, cells] as const),
  ];
  return {
    columns,
    cells: new Map(rows.map(([id, cells]) => [id, new Map(Object.entries(cells))])),
    deleted: new Set(deleted.map(idOf)),
  };
}

export function summary({ columns, cells, deleted }: Edits): string {
  let [changed, added] = [0, 0];
  for (const [id, own] of cells)
    if (isNew(id)) added++;
    else if (!deleted.has(id)) changed += own.size;
  const parts: [number, string, string][] = [
    [changed, "cell", "changed"],
    [added, "row", "added"],
    [deleted.size, "row", "deleted"],
    [columns.length, "column", "added"],
  ];
  return parts
    .filter(([count]) => count)
    .map(([count, noun, verb]) => `${counted(count, noun)} ${verb}`)
    .join(", ");
}

/** What is loaded, with the new rows and columns after it. */
export interface Sheet {
  keys: string[];
  columns: Column[];
  rows: Row[];
  nextKey: string | null;
}

/** A block goes in whole or not at all. What runs past the last row becomes new rows. */
export function pasted(edits: Edits, sheet: Sheet, top: number, left: number, block: string[][]) {
  const { keys, columns, nextKey } = sheet;
  if (block.length > MOST_ROWS) throw new Error(`Paste at most ${counted(MOST_ROWS, "row")}.`);
  if (block.some((line) => left + line.length > columns.length))
    throw new Error("Nothing was pasted: the cells run past the last column.");
  const more = Array.from({ length: top + block.length - sheet.rows.length }, newRow);
  const rows = [...sheet.rows, ...more];
  const entries = block.flatMap((line, down) =>
    line.flatMap((text, across): Entry[] => {
      const [row, column] = [rows[top + down]!, columns[left + across]!];
      // A spreadsheet has one blank for both null and empty text, so a blank leaves either alone.
      if (text === (valueOf(edits, row, column.name) ?? "")) return [];
      if (edits.deleted.has(row.id))
        throw new Error(`Nothing was pasted: row ${top + down + 1} is marked as deleted.`);
      if (!canSet(keys, row, column))
        throw new Error(`Nothing was pasted: it would change "${column.name}", which is locked.`);
      return [[row, column.name, text || null]];
    }),
  );
  const numbered = withRows(edits, more, keys[0]!, nextKey);
  return entries.length + more.length ? withCells(numbered, entries) : edits;
}
