/** What the code editors share. */
import { SQLDialect } from "@codemirror/lang-sql";
import { HighlightStyle } from "@codemirror/language";
import { tags } from "@lezer/highlight";
import { KEYWORDS, TYPES } from "./words";

export const DUCKDB = SQLDialect.define({
  keywords: KEYWORDS.join(" "),
  types: TYPES.join(" "),
  doubleDollarQuotedStrings: true,
});

export const COLOURS = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--group-columns)" },
  { tag: tags.string, color: "var(--group-sources)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--group-rows)" },
  { tag: tags.comment, color: "var(--muted)" },
]);
