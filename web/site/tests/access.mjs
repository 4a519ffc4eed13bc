// Every screen on a projector and a phone, light and dark, and the keyboard alone.
// With PICTURES set to a folder, each screen is also saved there.
import assert from "node:assert/strict";
import { it } from "node:test";
import axe from "axe-core";
import { visit } from "./harness.mjs";

export async function inspect(page, name) {
  if (process.env.PICTURES) await page.screenshot({ path: `${process.env.PICTURES}/${name}.png` });
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run());
  const serious = violations.filter((own) => ["serious", "critical"].includes(own.impact));
  assert.deepEqual(serious.flatMap((own) => own.nodes.slice(0, 3).map((node) => `${own.id} at ${node.target}: ${node.failureSummary}`)), [], name);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${name} scrolls sideways`);
}

export default function access({ newContext, site }) {
  for (const [width, height, colorScheme] of [[1280, 720, "light"], [390, 844, "dark"], ...(process.env.PICTURES ? [[1280, 720, "dark"], [390, 844, "light"]] : [])]) {
    it(`has no serious fault at ${width} by ${height}, ${colorScheme}`, async () => {
      const user = await visit(await newContext({ viewport: { width, height }, colorScheme }), site.url);
      const look = (name) => inspect(user.page, `${width}-${colorScheme}-${name}`);
      await user.says(".margin-timings", "D");
      await look("first");
      await user.press("Open");
      await look("open");
      await user.press("Close");
      await user.result();
      await user.press("Speed-up curve");
      await user.says(".curve", /1\s*2\s*3\s*4\s*5\s*6\s*7\s*8\s*SPEs/);
      await user.says(".advice", "Up to");
      await user.press("Pin this run");
      await user.choose("SPEs", "3");
      await user.move("Run");
      await user.page.getByRole("slider").fill("7500");
      await user.move("Step");
      for (const tab of ["Code", "Timeline", "Pipeline", "Registers", "Memory", "Queues", "Cycles", "Setup", "Help"]) {
        await user.tab(tab);
        if (tab === "Pipeline") await user.says(".issue.next", "");
        if (tab === "Help") await user.page.getByRole("searchbox").fill("mfc_get");
        await look(tab);
      }
      await user.open("First DMA");
      await user.says(".handout", "local store");
      await look("task");
      await user.check();
      await look("check");
      assert.deepEqual(user.complaints, []);
    });
  }

  it("can be used with the keyboard alone", async () => {
    const { page, says } = await visit(await newContext(), site.url);
    await says(".state", "Ready");
    const tabTo = async (selector) => {
      for (let presses = 0; !(await page.evaluate((own) => document.activeElement.matches(own), selector)); presses++) {
        assert.ok(presses < 40, `${selector} cannot be reached`);
        await page.keyboard.press("Tab");
      }
    };
    await tabTo(".cm-content");
    await page.keyboard.press("F9");
    await page.keyboard.press("Control+Enter");
    await says(".state", "at a breakpoint");
    await page.keyboard.press("Escape");
    await tabTo("canvas");
    for (const key of ["ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight"]) await page.keyboard.press(key);
    await says(".detail", "spe0: get of 4,096 bytes from memory");
    await tabTo("#tab-Timeline");
    await page.keyboard.press("ArrowRight");
    await says(".pipeline", "wrch");
  });
}
