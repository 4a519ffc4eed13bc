// A lecturer's work, from a new assignment to the marks; and what a hostile one cannot do.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { it } from "node:test";
import { deflateSync, zipSync } from "fflate";
import { host, mustRun, read, repository, scratch, visit, write } from "./harness.mjs";

const MARKUP = '<img src="http://elsewhere.invalid/a" onerror="window.ran = 1"><script>window.ran = 1</script>';

export default function lecturer({ newContext, site }) {
  it("publishes an assignment on another host, and marks what a student saves", async () => {
    mustRun("lab", "new", "sums");
    mustRun("lab", "check", "sums");
    mustRun("lab", "export", "sums", "--out", "public/sums");
    const other = await host(join(scratch, "public"), { "Access-Control-Allow-Origin": "*" });
    const user = await visit(await newContext(), `${site.url}?assignment=${other.url}sums`);
    await user.says(".handout", "every lane");
    await user.type(read("sums/wrong/first-lane-only.s"));
    assert.equal((await user.check()).length, 3);
    await user.says(".verdicts tbody", /expected\s*31\s*32\s*33\s*34\s*actual\s*31\s*2\s*3\s*4/);
    await user.type(read("sums/solution/program.s"));
    other.stop();
    await user.page.reload();
    await user.check();
    await user.says(".score", "3 of 3 points");

    write("download.zip", zipSync({ "Ann Lee_17_assignsubmission_file_/program.s": await user.tab("Code").then(() => user.saved("Save")) }));
    mustRun("grade", "sums", "download.zip");
    assert.match(read("marks/moodle.csv"), /\nParticipant 17,Ann Lee,5,5,/);
  });

  it("opens a zip, a lecturer's whole folder and a released file, and says why it cannot open another", async () => {
    mkdirSync(join(scratch, "forms"));
    mustRun("lab", "new", "forms/whole");
    mustRun("lab", "export", "forms/whole", "--out", "zipped");
    mustRun("lab", "export", "forms/whole", "--out", "forms/b.zip");
    const inside = readdirSync(join(scratch, "zipped"), { recursive: true }).filter((path) => /\.\w+$/.test(path));
    write("forms/a.zip", zipSync(Object.fromEntries(inside.map((path) => [`top/${path}`, readFileSync(join(scratch, "zipped", path))]))));
    write("forms/old.ron", readFileSync(join(repository, "tests/fixtures/assignment-1.ron")));
    const [other, closed] = [await host(join(scratch, "forms"), { "Access-Control-Allow-Origin": "*" }), await host(join(scratch, "forms"))];
    const context = await newContext();
    for (const [name, tests] of [["a.zip", 3], ["b.zip", 3], ["whole/", 3], ["old.ron", 2]]) {
      const user = await visit(context, `${site.url}?assignment=${other.url}${name}`);
      if (name === "old.ron") await user.type("stop 0x2000\n");
      assert.equal((await user.check()).length, tests, name);
    }
    for (const [url, why] of [[`${other.url}none`, "no assignment at"], [`${closed.url}whole`, "Access-Control-Allow-Origin"], ["javascript:window.ran=1", "must start with http"]]) {
      await (await visit(context, `${site.url}?assignment=${url}`)).says(".notice", why);
    }
  });

  it("keeps an assignment and a link as text, and calls no other host", async () => {
    mustRun("lab", "new", "hostile/task");
    write("hostile/task/handout.md", `# ${MARKUP}\n\n![a](http://elsewhere.invalid/b) [b](javascript:window.ran=1)\n\n${MARKUP}\n`);
    write("hostile/task/assignment.ron", `(tests: [(name: ${JSON.stringify(MARKUP)}, hint: ${JSON.stringify(MARKUP)}, expect: (mailbox: Words([1])))])`);
    const other = await host(join(scratch, "hostile"), { "Access-Control-Allow-Origin": "*" });
    const work = { title: MARKUP, name: "-fplugin=a.s", id: "example welcome.s", assignment: "http://elsewhere.invalid/", source: `.error ${JSON.stringify(MARKUP)}`, settings: { overrides: { [MARKUP]: "1" }, spes: {} } };
    const link = Buffer.from(deflateSync(Buffer.from(JSON.stringify(work)))).toString("base64url");
    // Without the page's own policy, so that this tries the code behind it.
    const context = await newContext({ bypassCSP: true });
    const hosts = new Set();
    context.on("request", (request) => hosts.add(new URL(request.url()).host));
    await context.route(/elsewhere/, (route) => route.abort());
    const [user, linked] = [await visit(context, `${site.url}?assignment=${other.url}task`), await visit(context, `${site.url}#work=${link}`)];
    await user.type("stop 0x2000");
    await user.check();
    await user.says(".feedback", MARKUP);
    await linked.tab("Setup");
    for (const own of [user, linked]) {
      await own.says("h1", MARKUP);
      assert.deepEqual(await own.page.evaluate(() => [window.ran ?? 0, document.querySelectorAll("#app :is(img[src], script, a[href^=javascript])").length]), [0, 0]);
    }
    assert.deepEqual(hosts, new Set([site.url, other.url].map((url) => new URL(url).host)));
    await (await visit(context, `${site.url}#work=${link.slice(0, 40)}`)).says(".notice", "damaged");
  });
}
