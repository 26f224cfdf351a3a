/** What can be typed next in a query over the catalog. */
import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { FUNCTIONS, inSql, KEYWORDS, tableInSql, TYPES } from "./words";

export interface Known {
  namespace: string;
  name: string;
  columns?: string[];
}

const WORD = String.raw`[\p{L}_][\p{L}\d_]*`;
const NAME = String.raw`(?:${WORD}|"(?:[^"\n]|"")*")`;
const TYPED = new RegExp(String.raw`((?:${NAME}\.)*)(${WORD})?$`, "u");
const TYPED_IN_QUOTES = new RegExp(String.raw`((?:${NAME}\.)*)("[^"\n]*)$`, "u");
const MENTION = new RegExp(
  String.raw`(${NAME}(?:\.${NAME})*)(?=(?:\s+(?:as\s+)?(${NAME}))?)`,
  "giu",
);

const partsOf = (path: string) =>
  [...path.matchAll(new RegExp(NAME, "gu"))].map(([part]) =>
    (part[0] === '"' ? part.slice(1, -1).replaceAll('""', '"') : part).toLowerCase(),
  );

/** Each way to name a table, part by part. */
function pathsOf({ namespace, name }: Known): string[][] {
  const full = [...namespace.split("."), name];
  if (full.length !== 3 || full[0] !== "General") return [full];
  return [full, full.slice(1), ...(full[1] === "default" ? [[name]] : [])];
}

const key = (parts: string[]) => parts.join(".").toLowerCase();

/** The tables that the text names, by each name and alias that it has for them. */
function mentioned(text: string, tables: Known[]): Map<string, Known> {
  const byPath = new Map(tables.flatMap((t) => pathsOf(t).map((path) => [key(path), t] as const)));
  const found = new Map<string, Known>();
  for (const [, path, alias] of text.matchAll(MENTION)) {
    const table = byPath.get(key(partsOf(path!)));
    for (const name of table ? [path!, inSql(table.name), alias ?? path!] : [])
      found.set(key(partsOf(name)), table!);
  }
  return found;
}

const named = (label: string, detail: string): Completion => ({
  label,
  detail,
  apply: inSql(label),
});
const columnsOf = ({ name, columns = [] }: Known) => columns.map((column) => named(column, name));

function inside(parents: string[], tables: Known[]): Completion[] {
  return tables
    .flatMap(pathsOf)
    .filter((path) => path[parents.length] && key(path.slice(0, parents.length)) === key(parents))
    .map((path) => named(path[parents.length]!, path[parents.length + 1] ? "schema" : "table"));
}

function anywhere(used: Known[], tables: Known[], wantsTable: boolean): Completion[] {
  const names = tables.map((table) => {
    const apply = tableInSql(table);
    return { label: apply.replaceAll('"', ""), apply, detail: "table" };
  });
  if (wantsTable) return names;
  return [
    ...used.flatMap(columnsOf),
    ...[...KEYWORDS, ...TYPES].map((label) => ({ label })),
    ...FUNCTIONS.map((label) => ({ label, detail: "function" })),
    ...names,
  ];
}

export function complete(context: CompletionContext, tables: Known[]): CompletionResult | null {
  const { state, pos } = context;
  if (context.tokenBefore(["String", "LineComment", "BlockComment"])) return null;
  const before = state.sliceDoc(Math.max(0, pos - 300), pos);
  // A quote that closes a name does not start one.
  const isClosed = state.sliceDoc(state.doc.lineAt(pos).from, pos).split('"').length % 2 === 1;
  const tail = (isClosed ? TYPED : TYPED_IN_QUOTES).exec(before);
  if (!tail) return null;
  const [whole, path = "", word = ""] = tail;
  // One letter is most often an alias.
  if (whole.length < 2 && !context.explicit) return null;
  const parents = partsOf(path);
  const used = mentioned(state.doc.toString(), tables);
  const owner = used.get(key(parents));
  const wantsTable = /\b(from|join|describe|summarize|pivot)\s+$/i.test(
    before.slice(0, tail.index),
  );
  const options = parents.length
    ? [...(owner && !wantsTable ? columnsOf(owner) : []), ...inside(parents, tables)]
    : anywhere([...new Set(used.values())], tables, wantsTable);
  const typed = word.replace(/^"/, "").toLowerCase();
  // Only what starts with the typed word, or has a part that does: Enter must not take a far guess.
  const rank = ({ label }: Completion) => {
    const name = label.toLowerCase();
    const hasPart = [..."_ ."].some((gap) => name.includes(gap + typed));
    return name === typed ? 3 : name.startsWith(typed) ? 2 : Number(hasPart);
  };
  const near = new Map(
    options.filter(rank).map((option) => [option.label + option.detail, option]),
  );
  const sorted = [...near.values()].sort((a, b) => rank(b) - rank(a));
  // After a whole word, Enter is a new line.
  if (
    !context.explicit &&
    isClosed &&
    String(sorted[0]?.apply ?? sorted[0]?.label).toLowerCase() === typed
  )
    return null;
  const closer = !isClosed && state.sliceDoc(pos, pos + 1) === '"';
  return { from: pos - word.length, to: pos + Number(closer), options: sorted, filter: false };
}
