import { expect, SALES, step, test } from "./editor";

test("an assert's warning shows over later rows, and it runs without an output", async ({
  editor,
  page,
}) => {
  await editor.open([
    SALES,
    step("known", "assert", ["sales"], { rules: [{ columns: ["shop"] }], on_error: "warn" }),
    step("first", "limit", ["known"], { n: 1 }),
  ]);
  const warning = "shop must not be empty: broken by 1 row, first by row 4";
  await expect(editor.data).toContainText(warning);
  await page.keyboard.press("Control+Enter");
  await expect(page.getByText(new RegExp(`Warning: .*${warning}`))).toBeVisible();
});
