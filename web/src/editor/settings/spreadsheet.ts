/** A manual input as a grid of text. */
import Papa from "papaparse";
import { plainText } from "../../ui/format";
import { literally } from "./spelling";
import { asList, type Params, unusedName } from "../document";

export interface Sheet {
  names: string[];
  cells: unknown[][];
  types: Record<string, string>;
}

/** Leading zeros make a code, and 1,234 or 01/02/2026 could mean two things, so those stay text. */
const SHAPES = {
  int: /^-?(0|[1-9]\d{0,17})$/,
  float: /^-?(0|[1-9]\d{0,14})(\.\d+)?$/,
  date: /^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])$/,
  bool: /^(true|false)$/i,
};

export function typeOf(values: unknown[]): string {
  const texts = values.map((value) => plainText(value).trim()).filter(Boolean);
  return (
    (texts.length > 0 &&
      Object.entries(SHAPES).find(([, shape]) => texts.every((text) => shape.test(text)))?.[0]) ||
    "string"
  );
}

export function sheetOf(params: Params): Sheet {
  const rows = asList<Params>(params.rows);
  const types = (params.types ?? {}) as Sheet["types"];
  const names = [
    ...new Set([
      ...asList(params.order).map(String),
      ...rows.flatMap((row) => Object.keys(row ?? {})),
      ...Object.keys(types),
    ]),
  ];
  return { names, cells: rows.map((row) => names.map((name) => row?.[name] ?? null)), types };
}

export function paramsOf({ names, cells, types }: Sheet): Params {
  return {
    // JavaScript moves keys such as 2026 to the front.
    ...(names.some((name) => /^\d+$/.test(name)) && { order: names }),
    rows: cells.map((row) =>
      Object.fromEntries(
        names.map((name, at) => [name, row[at] === "" ? null : (row[at] ?? null)]),
      ),
    ),
    types: Object.fromEntries(names.flatMap((name) => (types[name] ? [[name, types[name]]] : []))),
  };
}

export function pastedCells(text: string): string[][] {
  const parse = (fastMode: boolean) =>
    Papa.parse<string[]>(literally(text).replace(/\r?\n$/, ""), { delimiter: "\t", fastMode });
  // A spreadsheet quotes a cell with a line break, but not one that merely starts with a quote.
  const quoted = parse(false);
  return (quoted.errors.length ? parse(true) : quoted).data;
}

/** The settings for cells copied from a spreadsheet, with the names in their first row. */
export function pastedTable(text: string): Params | undefined {
  const [header = [], ...cells] = pastedCells(text);
  if (!cells.length) return undefined;
  const names: string[] = [];
  const width = cells.reduce((most, row) => Math.max(most, row.length), header.length);
  for (let at = 0; at < width; at++)
    names.push(unusedName(header[at]?.trim() || `column_${at + 1}`, names));
  const types = Object.fromEntries(
    names.map((name, at) => [name, typeOf(cells.map((row) => row[at]))]),
  );
  return paramsOf({ names, cells, types });
}
