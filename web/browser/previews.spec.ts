import { ENDLESS, expect, SALES, step, test } from "./editor";

const LARGE = step("large", "filter", ["sales"], {
  conditions: [{ column: "amount", operator: "gt", value: 6 }],
});

test("a problem appears as it is typed, and its fix clears it without a run", async ({
  editor,
  page,
}) => {
  await editor.open([
    SALES,
    step("tax", "compute", ["sales"], { columns: [{ name: "tax", expr: "amount" }] }),
  ]);
  await editor.settings.getByRole("textbox", { name: "Formula" }).fill("amont * 2");
  await expect(editor.card("tax")).toContainText("needs a fix");
  await expect(page.locator(".cm-lintRange")).toHaveText("amont");
  await expect(page.getByRole("tab", { name: "Problems (1)" })).toBeVisible();
  await expect(editor.data).toContainText("These are the rows that come in from “sales”");
  await editor.button("Use amount").click();
  await editor.expectColumn(3, ["2,400", "60", "10", "14"]);
  await expect(editor.card("tax")).toContainText("4 rows");
  await expect(page.getByRole("tab", { name: "Problems", exact: true })).toBeVisible();
});

test("a flow can turn its problem marks off", async ({ editor, page }) => {
  await editor.open([SALES, step("sorted", "sort", ["sales"], { by: ["nope"] })]);
  await expect(editor.card("sorted")).toContainText("needs a fix");
  await editor.button("Flow settings").click();
  await page.getByLabel("Mark problems on the canvas").uncheck();
  await expect(editor.card("sorted")).not.toContainText("needs a fix");
});

test("old rows dim, and a late answer is dropped", async ({ editor, page }) => {
  await editor.open([SALES, LARGE]);
  await editor.expectColumn(2, ["1,200", "30", "7"]);
  // The page's own cancelling is taken away, so that the late answer really arrives.
  await page.evaluate(() => (AbortController.prototype.abort = () => undefined));
  let release!: () => void;
  const held = new Promise<void>((resolve) => (release = resolve));
  await page.route(
    "/api/preview",
    async (route) => {
      await held;
      await route.continue();
    },
    { times: 1 },
  );
  const slow = page.waitForRequest("/api/preview");
  await editor.settings.getByRole("textbox", { name: "Value" }).fill("1");
  const late = await slow;
  await expect(page.locator(".grid")).toHaveAttribute("aria-busy", "true");
  await expect(editor.button("Cancel")).toBeVisible();
  await editor.settings.getByRole("textbox", { name: "Value" }).fill("100");
  await editor.expectColumn(2, ["1,200"]);
  release();
  expect((await (await late.response())!.json()).row_count).toBe(4);
  await page.waitForTimeout(300);
  await editor.expectColumn(2, ["1,200"]);
});

test("a worker killed mid-preview fails that preview alone", async ({ editor, server }) => {
  await editor.open(ENDLESS);
  const busy = async () =>
    (await server.call("/api/workers")).find(({ task }) => task === "preview");
  await expect.poll(busy).toBeTruthy();
  process.kill((await busy()).pid, "SIGKILL");
  await expect(editor.data.getByRole("alert")).toContainText(/worker/i);
  await editor.settings.getByRole("textbox", { name: "Query" }).fill("select max(n) from input");
  await editor.expectColumn(0, ["1,999"]);
});

test("Cancel frees the worker of a preview, and of a run", async ({ editor, page, server }) => {
  await editor.open([
    ENDLESS[0],
    step("out", "write_file", ["slow"], { path: "never.csv" }),
    ENDLESS[1],
  ]);
  const tasks = async () => (await server.call("/api/workers")).map(({ task }) => task);
  await expect.poll(tasks).toContain("preview");
  await editor.button("Cancel").click();
  await expect.poll(tasks).not.toContain("preview");
  await expect(editor.card("slow")).toContainText("not counted");
  await expect(editor.button("Preview again")).toBeVisible();
  await page.keyboard.press("Control+Enter");
  await expect(editor.data.getByRole("status")).toHaveText("Running");
  await editor.button("Cancel run").click();
  await expect(editor.data.getByRole("status")).toHaveText("Cancelled");
});

test("a value that cannot be read is named, with its node", async ({ editor }) => {
  await editor.open([SALES, step("typed", "cast", ["sales"], { columns: { shop: "int" } })]);
  await expect(editor.data.getByRole("alert")).toContainText('cannot read "North" as int');
  await expect(editor.card("typed")).toContainText("fails on this data");
  await editor.settings.getByRole("radio", { name: "Leave it empty" }).click();
  await editor.expectColumn(0, ["null", "null", "null", "null"]);
});

test("the nodes after a pivot get its columns", async ({ editor }) => {
  await editor.open([
    SALES,
    step("wide", "pivot", ["sales"], { on: "shop", values: "amount" }),
    step("some", "select", ["wide"], {}),
  ]);
  await editor.pick(editor.button("Add columns"), "North");
  await editor.expectColumn(0, ["1,205"]);
});
