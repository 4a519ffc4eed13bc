// The browser's cycles and results are the command line's.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { it } from "node:test";
import { cellsim, mustRun, read, repository, scratch, visit, write } from "./harness.mjs";

function same(browser, ...words) {
  const native = JSON.parse(cellsim("exec", "--json", ...words).stdout);
  for (const field of ["cycles", "instructions", "cores", "result", "warnings"]) assert.deepEqual(browser[field], native[field], `${field} of ${words}`);
}

export default function agreement({ newContext, site }) {
  const index = JSON.parse(readFileSync(join(process.env.SITE, "site.json")));

  it("runs every example as exec does", async () => {
    const user = await visit(await newContext(), site.url);
    for (const { name, title, spes, text } of index.examples) {
      await user.open(title);
      await user.says("h1", title);
      write(name, text);
      same(await user.result(), name, "--spes", String(spes));
    }
    await user.choose("Machine", "qs22");
    await user.choose("SPEs", "3");
    await user.tab("Setup");
    await user.fill("Load latency", "9");
    await user.fill("envp", "500");
    same(await user.result(), "subset.s", ..."--machine qs22 --spes 3 --envp 500 --set pipeline.load_cycles=9".split(" "));
  });

  it("checks every lab's starter and solution as lab check does, in each language", async () => {
    const context = await newContext();
    for (const { name, cycle_budget_in_c: inC } of JSON.parse(cellsim("lab", "list", "--json").stdout).filter((own) => own.name !== "whole-program")) {
      const user = (context.user ??= await visit(context, site.url));
      const title = index.labs.find((own) => own.path === `labs/${name}/`).title;
      await user.open(title);
      await user.says("h1", title);
      for (const [file, flags] of [["program.s", []], ...(inC ? [["program.c", ["--c"]]] : [])]) {
        if (flags.length) {
          await user.choose("Do it in", "c");
          await user.says("h1", "in C");
        }
        for (const more of [[], ["--solution"]]) {
          const folder = [name, ...flags, ...more].join("");
          mustRun("lab", "start", name, "--out", folder, ...flags, ...more);
          if (more.length) await user.type(read(`${folder}/${file}`));
          const native = cellsim("lab", "check", folder).stdout.split("\n").filter((line) => /^\S.* cycles$/.test(line));
          assert.deepEqual((await user.check()).map((line) => line.slice(2).replace(/(?<=\d),(?=\d)/g, "")), native, folder);
        }
      }
    }
  });

  it("runs a dropped PowerPC program on its files, stops in its source, and checks the lab on one", async () => {
    mustRun("lab", "start", "whole-program", "--solution", "--out", "whole");
    const native = cellsim("lab", "check", "whole").stdout;
    const user = await visit(await newContext(), `${site.url}?assignment=labs/whole-program`);
    await user.give(...["primes", "main.c", "spu/worker.c"].map((own) => join(scratch, "whole", own)));
    await user.tab("Code");
    await user.choose("File", "worker.c");
    await user.page.locator(".cm-lineNumbers").getByText("22", { exact: true }).click();
    await user.move("Run");
    await user.says(".state", /spe\d is at a breakpoint/);
    await user.says(".core-here.chosen", "mfc_put");
    await user.choose("Core", "ppe");
    await user.move("Back");
    await user.says(".core-here.chosen", /pthread|spe/);
    for (const line of await user.check()) assert.ok(native.includes(line.slice(2).replace(/(?<=\d),(?=\d)/g, "")), line);

    write("copy.c", '#include <stdio.h>\nint main(int argc, char **argv) { int n; fscanf(fopen(argv[1], "r"), "%d", &n); fprintf(fopen("out.txt", "w"), "%d\\n", 2 * n); puts("done"); return 3; }\n');
    mustRun("cc", "--ppu", "-O2", "copy.c", "-o", "copy");
    await user.open("Assembly program");
    await user.says("h1", "New assembly");
    await user.give(join(scratch, "copy"), write("in.txt", "21\n"));
    await user.says("h1", "copy");
    await user.tab("Setup");
    await user.fill("Arguments", "in.txt");
    same(await user.result(), "./copy", "--", "in.txt");
    await user.tab("Setup");
    assert.equal(String(await user.saved("Save out.txt")), "42\n");
  });

  it("opens a released trace, and saves one that the command line replays", async () => {
    const user = await visit(await newContext(), site.url);
    const { cycles } = await user.result();
    write("saved.trace", await user.saved("Save the trace"));
    assert.equal(JSON.parse(cellsim("replay", "saved.trace", "--json").stdout).cycles, cycles);
    const released = join(repository, "tests/fixtures/trace-1.bin");
    await user.give(released);
    await user.says(".findings", JSON.parse(cellsim("trace", "info", released, "--json").stdout).result.limit);
  });
}
