import { CompletionContext } from "@codemirror/autocomplete";
import { EditorState } from "@codemirror/state";
import { expect, test } from "vitest";
import { complete } from "./completion";
import { DUCKDB } from "./language";
import { faultOf } from "./places";

const TABLES = [
  { namespace: "General.default", name: "orders", columns: ["id", "Unit Price", "order"] },
  { namespace: "General.raw", name: "Order lines", columns: ["line_id"] },
  { namespace: "Sales.eu", name: "shops", columns: ["city"] },
];

/** The text after each suggestion at the `|` is taken. */
function completed(text: string) {
  const doc = text.replace("|", "");
  const state = EditorState.create({ doc, extensions: DUCKDB.language });
  const found = complete(new CompletionContext(state, text.indexOf("|"), false), TABLES);
  return (found?.options ?? []).map(
    ({ label, apply }) => doc.slice(0, found!.from) + String(apply ?? label) + doc.slice(found!.to),
  );
}

test.each([
  ["from ord|", ["from orders", 'from raw."Order lines"']],
  ["from RAW.|", ['from RAW."Order lines"']],
  ["from sales.eu.s|", ["from sales.eu.shops"]],
  ["select pri| from orders", ["select primary from orders", 'select "Unit Price" from orders']],
  ['select "Unit P|" from orders', ['select "Unit Price" from orders']],
  ['select l.| from raw."Order lines" as l', ['select l.line_id from raw."Order lines" as l']],
  ['select "a", cit| from Sales.eu.shops', ['select "a", city from Sales.eu.shops']],
  ["select cit| from orders", []],
  ["sele|", ["select"]],
  ["from orders|", []],
  ["select 'ord|", []],
])("%s is completed", (text, expected) => expect(completed(text)).toEqual(expected));

test("an error's place is found again in a line that was cut short", () => {
  const query = "select 1,\n  first, second, oops from t";
  const error = 'node "query": No.\n  LINE 2: ...second, oops fr...\n                     ^';
  const { message, span } = faultOf(error, query);
  expect([message, query.slice(span!.from, span!.to)]).toEqual(["No.", "oops"]);
  expect(faultOf(error, "select 2").span).toBeUndefined();
});
