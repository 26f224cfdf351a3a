import AxeBuilder from "@axe-core/playwright";
import { expect, test } from "./editor";

for (const colorScheme of ["light", "dark"] as const)
  test(`axe finds nothing serious in the ${colorScheme} theme`, async ({ editor, page }) => {
    async function inspect() {
      const { violations } = await new AxeBuilder({ page }).analyze();
      const serious = violations.filter(
        ({ impact }) => impact === "serious" || impact === "critical",
      );
      expect
        .soft(serious.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`))
        .toEqual([]);
    }
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    await editor.button(/^Revenue by region/).waitFor();
    await inspect();
    await editor.button(/^Revenue by region/).click();
    for (const id of ["lines", "net", "with_order", "fulfilled", "revenue"]) {
      await editor.card(id).click();
      await expect.poll(async () => (await editor.rows()).length).toBeGreaterThanOrEqual(10);
      await inspect();
    }
    await page.getByRole("tab", { name: "Profile" }).click();
    await page.locator(".profile li").first().waitFor();
    await inspect();
    await page.keyboard.press("Control+k");
    await inspect();
    await page.keyboard.press("Escape");
    await editor.button("Run").click();
    await page.keyboard.press("Enter");
    await expect(editor.data.getByRole("status")).toHaveText("Succeeded");
    await editor.button("Versions").click();
    await page.getByRole("list", { name: "Changes" }).waitFor();
    await inspect();
    await page.getByRole("link", { name: "Runs" }).click();
    await page.getByRole("table").waitFor();
    await inspect();
  });
