// The page of `cellsim trace view`.
import assert from "node:assert/strict";
import { join } from "node:path";
import { it } from "node:test";
import { pathToFileURL } from "node:url";
import { inspect } from "./access.mjs";
import { mustRun, read, scratch, visit, write } from "./harness.mjs";

const MARKUP = "</script><img src=x onerror=alert(1)>";
const TRACE = `ppe: phase ${MARKUP}
ppe: compute 9000
ppe: phase second
ppe: receive spe1
${[0, 1, 2, 3, 4, 5].map((tag) => `spe0: get 4096 tag ${tag}`).join("\n")}
spe0: wait
spe0: compute 20000
${"spe1: put 16384 to spe2\nspe1: wait\n".repeat(3)}spe1: send
spe2: compute 100
`;

const COLOURS = { "11,90,148": "compute", "181,68,0": "DMA wait", "233,179,210": "mailbox wait", "0,135,95": "get of", "217,140,0": "put of" };

export default function viewer({ newContext }) {
  const open = async (options) => {
    mustRun("trace", "view", write("<b>x.trace", TRACE), "-o", "page.html");
    const user = await visit(await newContext(options), pathToFileURL(join(scratch, "page.html")).href);
    await user.says(".clock", "Cycle 0");
    return user;
  };
  const settled = (user) => user.page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  const keys = async (user, ...all) => {
    for (const key of all) await user.page.locator("canvas").press(key);
    await settled(user);
  };

  it("describes what is drawn under a click, and draws every transfer apart", async () => {
    const user = await open();
    const plain = await user.page.evaluate((colours) => {
      const canvas = document.querySelector("canvas");
      const { data, width, height } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      const at = (x, y) => colours[data.slice(4 * (y * width + x), 4 * (y * width + x) + 3).join()];
      const points = [];
      for (let y = 45; y < height - 34; y += 3) for (let x = 70; x < width; x += 53) if (at(x, y)) points.push([x, y, at(x, y)]);
      return points;
    }, COLOURS);
    const told = await user.page.evaluate(async (points) => {
      const [canvas, all] = [document.querySelector("canvas"), []];
      const box = canvas.getBoundingClientRect();
      for (const [x, y] of points.filter(([own, , drawn], index) => own < 250 || drawn === "put of" || index % 5 === 0)) {
        canvas.dispatchEvent(new MouseEvent("click", { clientX: Math.ceil(box.left + x), clientY: Math.ceil(box.top + y) }));
        await new Promise(requestAnimationFrame);
        all.push([points.find((own) => own[0] === x && own[1] === y)[2], document.querySelector(".detail").textContent]);
      }
      return all;
    }, plain);
    for (const [drawn, detail] of told) assert.ok(detail.includes(drawn) || detail.startsWith("mail"), `${drawn}: ${detail}`);
    assert.equal(new Set(told.flatMap(([, detail]) => /get .* tag (\d)/.exec(detail)?.[1] ?? [])).size, 6);
    assert.equal(new Set(told.flatMap(([, detail]) => /put .* from ([\d,]+) to/.exec(detail)?.[1] ?? [])).size, 3);
  });

  it("agrees with the export on times, follows the cursor, measures, and zooms in place", async () => {
    const user = await open();
    mustRun("trace", "export", "<b>x.trace", "--format", "csv", "-o", "rows.csv");
    const [, , start, end] = read("rows.csv").split("\n").map((row) => row.split(",")).findLast((row) => row[0] === "compute" && row[1] === "spe0" && row[3] - row[2] > 1e4).map(Number);
    await keys(user, "ArrowDown", "ArrowDown", "ArrowDown", "End", "ArrowLeft");
    while (!(await user.text(".detail")).includes("compute")) await keys(user, "ArrowLeft");
    const spelt = (number) => number.toLocaleString("en");
    assert.match(await user.text(".detail"), new RegExp(`${spelt(end - start)} cycles \\(6.25 µs\\) from ${spelt(start)} to ${spelt(end)}`));
    await keys(user, "+", "+", "+", "-");
    assert.match(await user.text(".clock"), new RegExp(`Cycle ${spelt(start)},.*showing ${spelt(Math.round(end / 4))}`));
    await keys(user, "m", "Home", ".");
    assert.doesNotMatch(await user.text(".detail"), /20,000 instructions/);
    await keys(user, ",");
    assert.match(await user.text(".measure"), new RegExp(`${spelt(start)} cycles.*% DMA wait`));
    assert.match(await user.text(".traffic"), /memory → spe0: 6 gets, 24,576 bytes/);
    assert.match(await user.text(".findings"), /The load is uneven: spe0/);
    assert.match(await user.text(".waits"), /second/);
  });

  it("names the lines of C, and colours the time in Linux", async () => {
    const viewOf = async (program) => {
      mustRun("exec", program, "--trace", "c.trace");
      mustRun("trace", "view", "c.trace", "-o", "c.html");
      return visit(await newContext(), pathToFileURL(join(scratch, "c.html")).href);
    };
    write("t.c", "#include <spu_mfcio.h>\nchar buffer[16384] __attribute__((aligned(128)));\nint main(void) {\nmfc_get(buffer, 0x10000, 16384, 1, 0, 0);\nmfc_write_tag_mask(2);\nmfc_read_tag_status_all();\n}\n");
    const user = await viewOf("t.c");
    const told = [];
    for (const key of ["ArrowDown", "ArrowDown", ...Array(9).fill("ArrowRight"), "Home", "ArrowDown", "ArrowRight"]) {
      await keys(user, key);
      told.push(await user.text(".detail"));
    }
    assert.match(told.join("\n"), /DMA wait.*t\.c:6 in main[^]*get of.*t\.c:4 in main/);
    mustRun("cc", "--ppu", write("p.c", '#include <stdio.h>\nint main(void) { puts("a"); }\n'), "-o", "p");
    await (await viewOf("./p")).says(".viewer li", "in Linux");
  });

  it("skips no traffic while it plays, however fast", async () => {
    const user = await open();
    await user.choose("Speed of play", "16");
    await user.page.evaluate(() => {
      window.seen = new Set();
      const list = document.querySelector(".traffic");
      new MutationObserver(() => [...list.children].forEach((item) => window.seen.add(item.textContent.split(":")[0]))).observe(list, { childList: true });
    });
    await user.press("Play");
    await user.page.getByRole("button", { name: "Play" }).waitFor();
    const seen = await user.page.evaluate(() => [...window.seen]);
    for (const pair of ["memory → spe0", "spe1 → spe2", "spe1 → ppe"]) assert.ok(seen.includes(pair), `${pair} is not in ${seen}`);
  });

  it("keeps markup as text, and has no serious fault", async () => {
    for (const [width, height, colorScheme] of [[1280, 720, "dark"], [390, 844, "light"]]) {
      const user = await open({ viewport: { width, height }, colorScheme });
      await keys(user, "ArrowDown", ...".".repeat(9));
      assert.ok((await user.text(".detail")).includes(MARKUP) && (await user.text("h1")).includes("<b>x.trace"));
      assert.equal(await user.page.locator("img, b").count(), 0);
      await inspect(user.page, `${width}-${colorScheme}-trace-view`);
    }
  });
}
