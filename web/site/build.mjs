// Bundles the page into the folder that its argument names. `cellsim web` adds the modules and the labs.
import { build } from "esbuild";
import { cpSync, existsSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

const out = process.argv[2];
const clang = "node_modules/@yowasp/clang/gen";
const common = { bundle: true, minify: true, outdir: out, target: "es2022", metafile: true };

const page = await build({
  ...common,
  format: "esm",
  entryPoints: {
    workbench: "src/main.tsx",
    style: "src/style.css",
    simulator: "src/workers/simulator.ts",
    "compiler/worker": "src/workers/compiler.ts",
  },
  external: ["node:*", "fs", "fs/promises"],
});
// Some browsers take no module as a service worker.
await build({ ...common, format: "iife", entryPoints: { keeper: "src/workers/keeper.ts" } });
cpSync("static", out, { recursive: true });

// Static hosts seldom compress these, and some refuse a file as large as Clang's.
mkdirSync(join(out, "compiler"), { recursive: true });
for (const name of readdirSync(clang).filter((own) => own.endsWith(".wasm"))) {
  const packed = join(out, "compiler", `${name}.bin`);
  if (!existsSync(packed)) writeFileSync(packed, gzipSync(readFileSync(join(clang, name))));
}

const bundled = Object.keys(page.metafile?.inputs ?? {}).flatMap((path) => /^node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
const notices = [...new Set(bundled)].toSorted().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const file = readdirSync(folder).find((own) => /^licen[cs]e/i.test(own));
  return `${name} ${version} (${license})\n\n${file ? readFileSync(join(folder, file), "utf8") : ""}`;
});
const llvm = "Clang is part of LLVM, under the Apache License 2.0 with LLVM Exceptions: https://llvm.org/LICENSE.txt\n";
writeFileSync(join(out, "licences.txt"), [...notices, llvm].join("\n\n"));
