// A student's work, from the first visit to a passed lab.
import assert from "node:assert/strict";
import { it } from "node:test";
import { host, mustRun, read, visit, write } from "./harness.mjs";

const register = (user, number) => user.page.getByRole("row").filter({ has: user.page.getByRole("rowheader", { name: `$${number}`, exact: true }) });
const lineNumber = (user, line) => user.page.locator(".cm-lineNumbers").getByText(String(line), { exact: true });

export default function student({ newContext, site }) {
  it("writes with errors, completion, explanations and the margin", async () => {
    const user = await visit(await newContext(), site.url);
    await user.type("il $3, 1\nfrob $3\n");
    await user.says(".cm-lintRange-error", "frob");
    await user.says(".output", "welcome.s:2");
    await user.type("il $3, 1\nlqd $4, 0($1)\na $5, $4, $3\n");
    await user.page.keyboard.type("shuf");
    await user.says(".cm-tooltip-autocomplete", "shufb");
    await user.page.keyboard.press("Escape");
    await user.type("il $3, 1\nlqd $4, 0($1)\na $5, $4, $3\nstop 0x2000\n");
    await user.says(".margin-timings", /0D\s*1D\s*0D\+5/);
    await user.page.locator(".cm-line").getByText("lqd").hover();
    await user.says(".explanation", "odd pipe (1), latency 6 cycles");
    await user.move("Run");
    await user.says(".margin-shares", "%");
  });

  it("steps both ways, stops at breakpoints, and marks what changed", async () => {
    const user = await visit(await newContext(), site.url);
    await user.type("il $6, 3\nil $7, 0\ntop: ai $7, $7, 10\nstqa $7, 0x100\nai $6, $6, -1\nbrnz $6, top\nstop 0x2000\n");
    await lineNumber(user, 5).click();
    await user.tab("Registers");
    await user.choose("SPEs", "2");
    const seen = [];
    for (let round = 0; round < 4; round++) {
      await user.move("Run");
      await user.choose("Show as", "int");
      seen.push(`${(await user.text(".state")).slice(0, 4)} ${(await register(user, 7).innerText()).split("\t")[1]}`);
    }
    assert.deepEqual(seen, ["spe0 10", "spe1 10", "spe0 20", "spe1 20"]);
    await user.move("Step");
    assert.deepEqual(await user.page.locator("mark").allInnerTexts(), ["1", "1", "1", "1"]);
    await user.tab("Memory");
    const lines = [];
    for (let back = 0; back < 5; back++) {
      await user.move("Back");
      lines.push((await user.text(".core-here.chosen")).slice(0, 7));
      if (back === 1) assert.deepEqual(await user.page.locator("mark").allInnerTexts(), ["10", "10", "10", "10"]);
    }
    assert.deepEqual(lines, ["ai $6, ", "stqa $7", "top: ai", "brnz $6", "ai $6, "]);
    await user.tab("Pipeline");
    await user.says(".issue.next", "ai");
    await user.says(".pipeline", "branch miss 17");
    assert.deepEqual(user.complaints, []);
  });

  it("keeps one cursor for the timeline, the chip, the queues and the code", async () => {
    const user = await visit(await newContext(), site.url);
    await user.move("Run");
    await user.page.getByRole("slider").fill("400");
    await user.says(".clock", "Cycle 400,");
    await user.says(".traffic", "memory → spe3: 1 get, 4,096 bytes");
    await user.says(".core-here.chosen", "MFC_RdTagStat");
    await user.press("Event ▸");
    const [, cycle] = /Cycle ([\d,]+),/.exec(await user.page.locator(".clock").filter({ hasNotText: "Cycle 400," }).innerText());
    await user.says(".time", `cycle ${cycle} of`);
    await user.page.getByRole("slider").fill("400");
    await user.tab("Queues");
    await user.says("tbody", /spe2\s*get\s*0\s*4,096\s*0x\w+\s*0x12000/);
  });

  it("is never frozen by an endless loop, and goes back within it", async () => {
    const user = await visit(await newContext(), site.url);
    await user.type("il $6, 0\ntop: ai $6, $6, 1\nbr top\n");
    await user.press("Run");
    await user.says(".time", /\d,\d{3},\d{3}/);
    await user.tab("Registers");
    await user.press("Pause");
    await user.says(".state", "Paused");
    await user.choose("Show as", "int");
    const count = async () => Number((await register(user, 6).innerText()).split("\t")[1]);
    const before = await count();
    await user.move("Back");
    await user.move("Back");
    assert.equal(await count(), before - 1);
  });

  it("follows a race and a deadlock to their lines and moments, and then passes the lab", async () => {
    const user = await visit(await newContext(), site.url);
    await user.open("Finding a race and a deadlock");
    await user.says(".handout", "two mistakes");
    assert.match((await user.check())[0], /deadlock/);
    await user.press("Watch input 1");
    await user.says(".state", "Deadlock");
    await user.page.locator(".output .error").getByRole("button", { name: /program\.s/ }).first().click();
    await user.page.waitForFunction(() => /rdch +\$6, \$MFC_RdTagStat/.test(getSelection().toString()));
    await user.page.locator(".output .warning").getByTitle("Go to this moment").first().click();
    await user.says(".core-here.chosen", "lqx");

    mustRun("lab", "start", "race-and-deadlock", "--solution", "--out", "mended");
    await user.type(read("mended/program.s").replace("$6, $6, 1", "$6, $6, 2"));
    await user.check();
    assert.equal(await user.page.locator(".verdicts > li").first().locator("mark.wrong").count(), 16);
    await user.type(read("mended/program.s"));
    await user.check();
    await user.says(".score", "3 of 3 points");
  });

  it("pins a run, changes the machine, and draws the speed-up", async () => {
    const user = await visit(await newContext(), site.url);
    const before = await user.result();
    await user.says(".advice", "welcome.s:");
    await user.press("Pin this run");
    await user.tab("Setup");
    await user.fill("Memory bandwidth", "3.2");
    assert.ok((await user.result()).cycles > 2 * before.cycles);
    await user.says(".panel-Cycles", /times as slow.*memory.bandwidth_gb_s from the usual to 3.2/);
    await user.tab("Setup");
    await user.press("Undo all changes");
    await user.tab("Cycles");
    await user.press("Speed-up curve");
    await user.page.getByRole("region", { name: "Speed-up by SPEs" }).getByRole("rowheader", { name: "8" }).waitFor();
    assert.equal(String(await user.saved("Save as CSV")).split("\n")[4].split(",")[1], String(before.cycles));
  });

  it("keeps work over a closed tab, shares it by link, and takes files in and out", async () => {
    const context = await newContext();
    const program = "# naïve\nlqa $3, 0\nrdch $4, $SPU_RdInMbox\nwrch $SPU_WrOutMbox, $4\nstop 0x2000\n";
    let user = await visit(context, site.url);
    await user.give(write("mine.s", Buffer.from(`\ufeff${program.replaceAll("\n", "\r\n")}`, "utf16le")), write("words.bin", "abcd"));
    await user.says("h1", "mine.s");
    await user.tab("Setup");
    await user.fill("Mail for each SPE", "-1");
    await user.fill("Address of words.bin", "0x10000");
    await user.page.close();
    user = await visit(context, site.url);
    assert.equal(String(await user.saved("Save")), program);
    await user.move("Run");
    await user.tab("Memory");
    await user.choose("Memory", "main");
    assert.equal(String(await user.saved("Save from this address")).slice(0, 5), "abcd\0");
    await user.press("Share");
    const friend = await visit(await newContext(), await user.page.getByLabel("The link").inputValue());
    await friend.move("Run");
    await friend.says(".output", "spe0 sent 4294967295");
  });

  it("opens a link of format 1", async () => {
    const user = await visit(await newContext(), `${site.url}#work=HYtLDsIgFEW30rx0SAzCQKVjF0IRgYRfeDTWNN27PGf3nJN7wLu0pDuoK4MeerSg4Gl8AQZRZ7dpR0Yj2rTG77BZp7-54AAsWzOE7WX8NEs2Gy8ey6cRjXlns1ywlzrxXXDO6WJ7D9khqAOSNj5k-leU1KodXrARQlzLPsINzvMH`);
    await user.move("Run");
    await user.says(".output", "spe1 sent 7");
  });

  it("loads the compiler only for C, and works offline after one visit", async () => {
    const [own, context] = [await host(process.env.SITE), await newContext({ serviceWorkers: "allow" })];
    const user = await visit(context, own.url);
    await user.move("Run");
    await user.page.waitForFunction(() => navigator.serviceWorker.controller);
    assert.deepEqual(own.asked.filter((path) => path.includes("compiler/")), []);
    await user.open("C program");
    await user.says("h1", "New C");
    await user.type("int main(void)\n{\n    return missing;\n}\n");
    await user.says(".cm-lintRange-error", "missing");
    await user.type('#include <stdio.h>\nint main(void)\n{\n    int six = 6;\n    printf("%d\\n", six * 7);\n}\n');
    await user.move("Run");
    own.stop();
    await user.page.reload();
    await user.choose("Optimisation", "0");
    await lineNumber(user, 4).click();
    await user.move("Run");
    await user.move("Step");
    await user.says(".core-here.chosen", "printf");
    await user.move("Back");
    await user.says(".core-here.chosen", "int six");
    await user.move("Run");
    await user.says(".printed", "42");
    await user.open("Dual issue");
    await user.says(".handout", "Unroll");
    assert.equal((await user.check()).length, 3);
  });
}
