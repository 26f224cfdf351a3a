import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, step, test } from "./editor";
import { ROOT } from "./server";

const reading = (path: string) => [step("file", "read_file", [], { path })];

test("a file's doubts are settled by clicks, and what was detected is pinned", async ({
  editor,
  server,
}) => {
  const path = join(server.home, "stock.csv");
  writeFileSync(path, "Stock\n\nday;price\n03/04/2026;1,5\n05/04/2026;2,5;x\n");
  await editor.open(reading(path));
  await expect(editor.settings).toContainText("line 5: 3 fields");
  await editor.button("Reject such rows").click();
  await editor.button("Day first").last().click();
  await editor.expectColumn(0, ["2026-04-03"]);
  await expect(editor.settings.getByRole("region", { name: "Detected" })).toContainText(
    "Semicolon",
  );
  await editor.button("Pin all").click();
  expect((await editor.saved()).nodes[0].params).toEqual({
    path,
    on_error: "reject",
    date_order: "day_first",
    format: "csv",
    encoding: "utf-8",
    separator: ";",
    skip_rows: 2,
    decimal_mark: ",",
  });
});

test("a workbook offers its sheets, and only the settings that it has", async ({ editor }) => {
  await editor.open(reading(join(ROOT, "tests/formats/workbooks/stock.xlsx")));
  await editor.expectColumn(0, ["bolt", "nut"]);
  await editor.settings.getByText("More settings").click();
  await expect(editor.settings.getByLabel("Separator")).toHaveCount(0);
  await editor.pick(editor.button("Choose sheets"), "Lookup");
  await expect(editor.header("#N/A")).toBeVisible();
});

test("a folder is chosen in the browser, and listed", async ({ editor, server, page }) => {
  const folder = join(server.home, "months");
  mkdirSync(folder);
  for (const name of ["jan.csv", "feb.csv"]) writeFileSync(join(folder, name), "n\n1\n");
  await editor.open([step("list", "list_files", [], {})]);
  await editor.button("Browse").click();
  const typed = page.getByRole("dialog").getByLabel("Folder", { exact: true });
  await typed.fill(folder);
  await typed.press("Enter");
  await expect(editor.button("Up one folder")).toBeEnabled();
  await expect(page.getByRole("dialog").getByRole("option")).toHaveCount(0);
  await editor.button("Use this folder").click();
  await editor.expectColumn(0, ["feb.csv", "jan.csv"]);
});
