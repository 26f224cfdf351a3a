/** The steps that a column's or a cell's menu adds. */
import {
  ArrowDownNarrowWide,
  ArrowDownWideNarrow,
  Check,
  Eraser,
  Funnel,
  Group,
  Shapes,
  Split,
  TextCursorInput,
  X,
} from "lucide-react";
import type { Column } from "../../api/client";
import { plainText } from "../../ui/format";
import type { Action } from "../../ui/Menu";
import { focusSettings } from "../adding";
import { insertAfter, type Params, unusedName } from "../document";
import { bracketed, literally, TYPE_CHOICES } from "../settings/spelling";
import { edit } from "../store";

const SEPARATORS = { Space: " ", Comma: ",", Semicolon: ";", Dash: "-", Slash: "/" };

const adding =
  (source: string) =>
  (type: string, params: Params, needsMore = false) =>
  () => {
    edit((doc) => insertAfter(doc, source, { type, params }));
    if (needsMore) focusSettings();
  };

export function columnActions(source: string, column: Column, all: Column[]): Action[] {
  const [step, name] = [adding(source), literally(column.name)];
  const part = (separator: string, number: number) => ({
    name: unusedName(
      `${name}_${number}`,
      all.map((other) => other.name),
    ),
    expr: `split_part(${bracketed(column.name)}, '${separator}', ${number})`,
  });
  const splits = Object.entries(SEPARATORS).map(([label, mark]) => ({
    label,
    run: step("compute", { columns: [part(mark, 1), part(mark, 2)] }),
  }));
  return [
    {
      label: "Filter…",
      icon: Funnel,
      run: step("filter", { conditions: [{ column: name, operator: "eq" }] }, true),
    },
    { label: "Sort ascending", icon: ArrowDownNarrowWide, run: step("sort", { by: [name] }) },
    {
      label: "Sort descending",
      icon: ArrowDownWideNarrow,
      run: step("sort", { by: [name], descending: true }),
    },
    {
      label: "Change type",
      icon: Shapes,
      more: TYPE_CHOICES.map(([type, label]) => ({
        label,
        run: step("cast", { columns: { [name]: type } }),
      })),
    },
    {
      label: "Rename…",
      icon: TextCursorInput,
      run: step("rename", { mapping: { [name]: name } }, true),
    },
    {
      label: "Group by",
      icon: Group,
      run: step("group_by", { by: [name], aggregations: [{ func: "count" }] }),
    },
    ...(column.dtype === "string" ? [{ label: "Split at", icon: Split, more: splits }] : []),
    { label: "Remove", icon: Eraser, run: step("drop", { columns: [name] }) },
  ];
}

export function cellActions(source: string, { name, dtype }: Column, value: unknown): Action[] {
  if (value !== null && /^(list|struct|binary)/.test(dtype)) return [];
  const [step, column] = [adding(source), literally(name)];
  const is = (operator: string) => ({
    column,
    operator,
    ...(operator.startsWith("is_")
      ? {}
      : { value: typeof value === "string" ? literally(value) : value }),
  });
  // A comparison drops empty cells, which excluding one value must not.
  const others =
    value === null
      ? { conditions: [is("is_not_null")] }
      : { conditions: [is("ne"), is("is_null")], match: "any" };
  const shown = value === null ? "empty cells" : `“${plainText(value)}”`;
  return [
    {
      label: `Keep only ${shown}`,
      icon: Check,
      run: step("filter", { conditions: [is(value === null ? "is_null" : "eq")] }),
    },
    { label: `Exclude ${shown}`, icon: X, run: step("filter", others) },
  ];
}
