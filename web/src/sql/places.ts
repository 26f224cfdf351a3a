/** Where in a query an error is. The server quotes the line, with carets under the place. */

export interface Fault {
  message: string;
  /** Positions in the query. */
  span?: { from: number; to: number };
}

const QUOTED = /\n( *LINE (\d+): )(.*)\n( *)(\^+)/;

export function faultOf(error: string, query: string): Fault {
  const whole = error.replace(/^node "query": /, "");
  const found = QUOTED.exec(whole);
  // A place inside a virtual table is in that table's query.
  if (!found || whole.startsWith("in the virtual table")) return { message: whole };
  const [quote, lead = "", number, excerpt = "", gap = "", carets = ""] = found;
  const lines = query.split("\n");
  const shown = excerpt.replace(/^\.\.\./, "").replace(/\.\.\.$/, "");
  const start = lines[Number(number) - 1]
    ?.replaceAll("\t", " ")
    .indexOf(shown.replaceAll("\t", " "));
  if (start === undefined || start < 0) return { message: whole };
  const above = lines.slice(0, Number(number) - 1).reduce((sum, line) => sum + line.length + 1, 0);
  const within = gap.length - lead.length - (excerpt.startsWith("...") ? 3 : 0);
  const from = Math.min(above + start + Math.max(within, 0), query.length);
  const word = /^(?:[\p{L}\d_.]|"[^"]*")*/u.exec(query.slice(from))![0];
  const to = Math.min(from + Math.max(carets.length, word.length), query.length);
  return { message: whole.replace(quote, ""), span: { from, to } };
}
