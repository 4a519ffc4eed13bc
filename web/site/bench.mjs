// Measures the workbench against the command line. CELLSIM names the binary, and SITE what `cellsim web --out` wrote.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { cellsim, host, launch, mustRun, scratch, visit, write } from "./tests/harness.mjs";

const LOOP = `ilhu $5, 200; il $6, 7; ila $8, 0x1f0
hbrr back, top
top: shli $7, $6, 13; xor $6, $6, $7; rotmi $7, $6, -17; xor $6, $6, $7; and $7, $6, $8
lqd $9, 0x1000($7); mpyu $9, $9, $6; shufb $9, $9, $6, $7; a $9, $9, $6; stqd $9, 0x1000($7); ai $5, $5, -1
back: brnz $5, top
stop 0x2000
`;
const SPES = [0, 1, 2, 3, 4, 5, 6, 7];
const TRACE = SPES.map((spe) => `spe${spe}: get 128 tag 1\nspe${spe}: compute ${100 + spe}\nspe${spe}: wait\n`).join("").repeat(42_000);

const [browser, site] = [await launch(), await host(process.env.SITE)];
const newContext = () => browser.newContext({ viewport: { width: 1280, height: 720 } });

async function seconds(work) {
  const began = performance.now();
  await work();
  return (performance.now() - began) / 1000;
}

/** Zooms in, drags the timeline for 120 frames, and counts the frames that came late. */
async function pan({ page }, zooms) {
  const canvas = page.locator("canvas");
  await canvas.press("Home");
  for (let count = 0; count < zooms; count++) await canvas.press("+");
  const box = await canvas.boundingBox();
  await page.mouse.move(box.x + box.width - 20, box.y + 80);
  await page.mouse.down();
  const late = await canvas.evaluate(async (own, [right, top]) => {
    const times = [];
    for (let frame = 0; frame < 120; frame++) {
      own.dispatchEvent(new PointerEvent("pointermove", { pointerId: 1, clientX: right - 3 * frame, clientY: top }));
      times.push(await new Promise(requestAnimationFrame));
    }
    return times.slice(1).filter((time, index) => time - times[index] > 25).length;
  }, [box.x + box.width - 20, box.y + 80]);
  await page.mouse.up();
  return late;
}

const native = JSON.parse(cellsim("exec", write("loop.s", LOOP), "--no-jit", "--json").stdout);
const user = await visit(await newContext(), site.url);
await user.type(LOOP);
await user.choose("SPEs", "1");
const inBrowser = await seconds(() => user.move("Run"));
const mips = (time) => Math.round(native.instructions / time / 1e6);
console.log(`${mips(inBrowser)} MIPS in the browser, ${(native.host.seconds / inBrowser).toFixed(2)} of the interpreter's ${mips(native.host.seconds)}`);
await user.page.close();

mustRun("trace", "export", write("long.txt", TRACE), "--format", "binary", "-o", "long.trace");
const { events } = JSON.parse(cellsim("trace", "info", "long.trace", "--json").stdout).result;
const writing = await seconds(() => mustRun("trace", "view", "long.trace", "-o", "long.html"));
let reader;
const opening = await seconds(async () => {
  reader = await visit(await newContext(), pathToFileURL(join(scratch, "long.html")).href);
  await reader.says(".clock", "Cycle 0");
});
console.log(`trace view of ${events} events: written in ${writing.toFixed(2)} s, open in ${opening.toFixed(2)} s`);
for (const zooms of [1, 5, 5]) console.log(`  late frames of 120, after ${zooms} more zoom(s): ${await pan(reader, zooms)}`);
await reader.page.close();

const dropper = await visit(await newContext(), site.url);
await dropper.says(".state", "Ready");
const dropping = await seconds(() => dropper.give(join(scratch, "long.trace")).then(() => dropper.says(".findings", "limited")));
console.log(`the same trace opens in the workbench in ${dropping.toFixed(2)} s`);
await browser.close();
