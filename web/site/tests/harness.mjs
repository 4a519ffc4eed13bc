// What the browser's tests share. CELLSIM names the binary, and SITE what `cellsim web --out` wrote.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { delimiter, extname, join } from "node:path";
import { chromium } from "playwright-core";

export const repository = join(import.meta.dirname, "../../..");
export const scratch = mkdtempSync(join(tmpdir(), "workbench-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

export const cellsim = (...words) => spawnSync(process.env.CELLSIM, words, { cwd: scratch, encoding: "utf8", maxBuffer: 1 << 28 });
export const mustRun = (...words) => execFileSync(process.env.CELLSIM, words, { cwd: scratch, stdio: "pipe" });
export const read = (name) => readFileSync(join(scratch, name), "utf8");
export const write = (name, text) => (writeFileSync(join(scratch, name), text), join(scratch, name));

/** A plain static host, with the folder below `/course/`. Its `asked` lists the paths that it was asked for. */
export async function host(folder, headers = {}) {
  const types = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml" };
  const asked = [];
  const server = createServer((request, response) => {
    const path = decodeURIComponent(new URL(request.url, "http://host").pathname).replace(/\/$/, "/index.html");
    const file = join(folder, path.replace("/course/", ""));
    asked.push(path);
    const isThere = path.startsWith("/course/") && existsSync(file) && statSync(file).isFile();
    response.writeHead(isThere ? 200 : 404, { "Content-Type": types[extname(file)] ?? "application/octet-stream", ...headers });
    response.end(isThere ? readFileSync(file) : "");
  });
  await new Promise((done) => server.listen(0, "127.0.0.1", done));
  server.unref();
  return { url: `http://127.0.0.1:${server.address().port}/course/`, asked, stop: () => (server.close(), server.closeAllConnections()) };
}

export function launch() {
  const executablePath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium")).find(existsSync);
  return chromium.launch({ executablePath, args: ["--disable-quic"] });
}

/** A page, and the things that a user does on it. `complaints` gathers its uncaught errors. */
export async function visit(context, url) {
  const page = await context.newPage();
  const complaints = [];
  page.on("pageerror", (error) => complaints.push(error.message));
  page.setDefaultTimeout(Number(process.env.PATIENCE_MS ?? 60_000));
  await page.goto(url);
  const press = (name) => page.getByRole("button", { name, exact: true }).first().click();
  const says = (selector, text) => page.locator(selector).filter({ hasText: text }).first().waitFor();
  const tab = (name) => page.getByRole("tab", { name }).click();
  const saved = async (name) => readFileSync(await (await Promise.all([page.waitForEvent("download"), press(name)]))[0].path());
  const user = {
    page, complaints, press, says, tab, saved,
    text: (selector) => page.locator(selector).first().innerText(),
    choose: (label, option) => page.getByRole("combobox", { name: label, exact: true }).selectOption(option),
    async fill(label, value) {
      await page.getByRole("textbox", { name: label }).fill(value);
      await page.keyboard.press("Enter");
    },
    async open(title) {
      await press("Open");
      await page.getByRole("dialog").getByRole("button", { name: title }).first().click();
    },
    async give(...paths) {
      await press("Open");
      await (await Promise.all([page.waitForEvent("filechooser"), press("Choose files")]))[0].setFiles(paths);
    },
    async type(program) {
      await tab("Code");
      await page.locator(".cm-content").click();
      await page.keyboard.press("Control+a");
      await page.keyboard.insertText(program);
    },
    /** Presses a button that moves the run, and waits until that is over. */
    async move(name) {
      await page.locator(".state").evaluate((state) => {
        window.moved = new Promise((done) => {
          let hasBegun = false;
          const watcher = new MutationObserver(() => (state.textContent.endsWith("…") ? (hasBegun = true) : hasBegun && done(watcher.disconnect())));
          watcher.observe(state, { characterData: true, childList: true, subtree: true });
        });
      });
      await press(name);
      await page.evaluate(() => window.moved);
    },
    async result() {
      await user.move("Run");
      await tab("Cycles");
      return JSON.parse(await saved("Save the result"));
    },
    async check() {
      await press("Check");
      await says(".score", /points?$/);
      return page.locator(".verdicts > li > .row > span").allInnerTexts();
    },
  };
  return user;
}
