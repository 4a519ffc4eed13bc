// Runs all the browser's tests in one Chromium. `tests/workbench.rs` starts this.
import { after, afterEach, describe } from "node:test";
import access from "./access.mjs";
import agreement from "./agreement.mjs";
import { host, launch } from "./harness.mjs";
import lecturer from "./lecturer.mjs";
import student from "./student.mjs";
import viewer from "./viewer.mjs";

const [browser, site] = [await launch(), await host(process.env.SITE)];
const newContext = (options) => browser.newContext({ viewport: { width: 1280, height: 720 }, serviceWorkers: "block", ...options });

for (const [name, tests] of Object.entries({ student, lecturer, agreement, viewer, access })) {
  describe(name, { timeout: 600_000 }, () => {
    afterEach(() => Promise.all(browser.contexts().map((context) => context.close())));
    tests({ newContext, site });
  });
}
after(() => browser.close());
