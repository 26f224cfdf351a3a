import { expect, test } from "vitest";
import { formatter, percent } from "./format";

test.each([
  ["amount", "int", [-1234567], "-1,234,567"],
  ["paid", "int", [1234], "1,234"],
  ["order_id", "int", [1234], "1234"],
  ["CustomerId", "int", [1234], "1234"],
  ["year", "int", [2026], "2026"],
  ["net", "decimal(38,4)", ["12345678901234567890.1230"], "12,345,678,901,234,567,890.1230"],
  ["price", "float", [1234.5, 0.25], "1,234.50"],
  ["dose", "float", [0.0000002, 1], "2e-7"],
  ["ratio", "float", ["NaN"], "NaN"],
  ["code", "string", ["1234"], "1234"],
])("%s of type %s", (name, dtype, values, shown) => {
  expect(formatter({ name, dtype }, values)(values[0])).toBe(shown);
});

test("nearly all is not all, and nearly none is not none", () => {
  expect([percent(999, 1000), percent(1, 1000), percent(0, 0), percent(7, 7)]).toEqual([
    ">99%",
    "<1%",
    "0%",
    "100%",
  ]);
});
