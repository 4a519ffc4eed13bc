// Compiles C: Clang is the front end, and cellsim's back end drives it as on the command line.
import type { Tree } from "@yowasp/clang";
import { fetched } from "../engine/channel";
import { Module, serve } from "../engine/module";

interface Request {
  /** The user's other files, which the source may include. */
  files: [string, Uint8Array][];
}

const network = fetch.bind(globalThis);
const bytesOf = async (name: string) => new Uint8Array(await (await fetched(name)).arrayBuffer());
let received = 0;

/** Clang's package fetches its own files. They are stored packed, and its own headers are not used. */
async function fetchForClang(input: RequestInfo | URL): Promise<Response> {
  const url = String(input);
  if (url.endsWith(".tar")) return new Response(new Uint8Array(1024));
  if (!/llvm[^/]*\.wasm$/.test(url)) return network(input);
  const count = new TransformStream<Uint8Array<ArrayBuffer>, BufferSource>({
    transform(chunk, next) {
      postMessage({ news: `Loading the C compiler: ${Math.round((received += chunk.length) / 1e6)} MB` }, {});
      next.enqueue(chunk);
    },
  });
  const unpacked = (await fetched(`${url}.bin`)).body?.pipeThrough(count).pipeThrough(new DecompressionStream("gzip"));
  return new Response(unpacked, { headers: { "Content-Type": "application/wasm" } });
}

function treeOf(files: [string, string | Uint8Array][]): Tree {
  const top: Tree = Object.create(null);
  for (const [path, contents] of files) {
    const names = path.split("/").filter(Boolean);
    const folder = names.slice(0, -1).reduce((tree, name) => (tree[name] ??= Object.create(null)) as Tree, top);
    folder[names.at(-1) ?? ""] = contents;
  }
  return top;
}

async function load() {
  globalThis.fetch = fetchForClang;
  // It would log its progress, which the page shows already.
  console.log = () => {};
  const { Exit, runClang } = (await import("@yowasp/clang")) as typeof import("@yowasp/clang") & { runClang: import("@yowasp/clang").Command };
  const [code, start, archive] = await Promise.all([bytesOf("back-end.wasm"), bytesOf("crt0.o"), bytesOf("libc.a"), runClang()]);
  let files: [string, string | Uint8Array][] = [];

  function run_clang(address: number): void {
    const { value, bytes } = backEnd.read<{ arguments: string[] }>(address);
    const said: number[] = [];
    const words = ["clang", ...value.arguments.map((word) => (word === "-" ? "/clang-output" : word))];
    const stderr = (chunk: Uint8Array | null) => chunk?.forEach((byte) => said.length < 1e6 && said.push(byte));
    let output: Uint8Array | undefined;
    try {
      const tree = treeOf([...files, [words.at(-1) ?? "", bytes]]);
      output = (runClang(words, tree, { synchronously: true, decodeASCII: false, stderr }) as Tree)["clang-output"] as Uint8Array;
    } catch (error) {
      if (!(error instanceof Exit)) throw error;
    }
    backEnd.write([output !== undefined, new TextDecoder().decode(Uint8Array.from(said))], output);
  }

  const backEnd: Module = new Module((await WebAssembly.instantiate(code, { host: { run_clang } })).instance);
  const headers = Object.entries(backEnd.ask<Record<string, string>>({ do: "headers" }).value);
  const library = new Uint8Array(await new Blob([start, archive]).arrayBuffer());
  return ({ files: own, ...request }: Request) => {
    files = [...own, ...headers];
    postMessage({ news: "Compiling" }, {});
    return backEnd.ask({ ...request, do: "compile", startBytes: start.length }, library);
  };
}

let loaded: ReturnType<typeof load> | undefined;

serve<Request>(async (request) => (await (loaded ??= load()))(request));
