/** Prints how the page keeps up with a large flow and a wide table. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, SALES, step, test } from "./editor";

/** Records the time between frames until the function that it gives is called. */
async function frames(page, title: string) {
  await page.evaluate(() => {
    const gaps: number[] = (window["gaps"] = []);
    let last = performance.now();
    requestAnimationFrame(function tick() {
      gaps.push(-last + (last = performance.now()));
      requestAnimationFrame(tick);
    });
  });
  return async () => {
    const gaps = (await page.evaluate(() => window["gaps"])).sort((a, b) => a - b);
    const at = (share: number) => gaps[Math.floor(share * (gaps.length - 1))].toFixed(0);
    console.log(
      `${title}: a frame takes ${at(0.5)} ms (median), ${at(0.95)} ms (95%), ${at(1)} ms at most`,
    );
  };
}

for (const [view, zooms] of [
  ["all in sight", 0],
  ["titles in sight", 3],
  ["zoomed in", 9],
] as const)
  test(`panning 300 nodes, ${view}`, async ({ editor, page }) => {
    const id = (n: number) => `n${n}`;
    const nodes = Array.from({ length: 299 }, (_, n) =>
      step(id(n), "filter", [n % 15 ? id(n - 1) : "sales"], { expr: `amount > -${n}` }),
    );
    await editor.open([...nodes, SALES]);
    for (let n = 0; n < zooms; n++) await editor.button("Zoom in").click();
    await expect(page.getByText("counting…")).toHaveCount(0, { timeout: 100_000 });
    const report = await frames(page, `Panning 300 nodes, ${view}`);
    await page.mouse.move(600, 250);
    await page.mouse.down({ button: "middle" });
    for (let n = 0; n < 180; n++)
      await page.mouse.move(600 + 150 * Math.sin(n / 15), 250 + 60 * Math.sin(n / 10));
    await report();
  });

test("previewing 10,000 columns", async ({ editor, page, server }) => {
  const line = (cell) => Array.from({ length: 10_000 }, (_, n) => cell(n)).join();
  const path = join(server.home, "wide.csv");
  writeFileSync(path, [line((n) => `c${n}`), ...Array(100).fill(line((n) => n))].join("\n"));
  await editor.open([step("wide", "read_file", [], { path }), SALES]);
  await editor.expectColumn(2, ["1,200", "30", "5", "7"]);
  const report = await frames(page, "Previewing 10,000 columns");
  await editor.card("wide").click();
  await expect(editor.header("c0")).toBeVisible({ timeout: 100_000 });
  await page.waitForTimeout(1000);
  await report();
});
