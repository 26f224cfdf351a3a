import { expect, test } from "vitest";
import { typedValue } from "./spelling";
import { pastedTable } from "./spreadsheet";

test("a paste keeps codes and doubtful values as text, and loses no column", () => {
  const pasted = pastedTable('a\ta\t\tday\r\n007\t1,234\t"x\ny"\t2026-01-31\t${z}\r\n1\t2\r\n');
  expect(pasted).toEqual({
    rows: [
      { a: "007", a_2: "1,234", column_3: "x\ny", day: "2026-01-31", column_5: "$${z}" },
      { a: "1", a_2: "2", column_3: null, day: null, column_5: null },
    ],
    types: { a: "string", a_2: "string", column_3: "string", day: "date", column_5: "string" },
  });
});

test("typed text becomes a number only if no digit is lost", () => {
  expect(["12", "-0.5", "007", "1.50", "9007199254740993", ""].map(typedValue)).toEqual([
    12,
    -0.5,
    "007",
    "1.50",
    "9007199254740993",
    undefined,
  ]);
});

test("a cell that starts with a quote swallows no rows", () => {
  expect(pastedTable('name\tn\n"Big" tin\t1\nBox\t2')?.rows).toEqual([
    { name: '"Big" tin', n: "1" },
    { name: "Box", n: "2" },
  ]);
});
