// Loads a trace into Perfetto's own trace processor, and prints the text that each query selects.
// Usage: node perfetto.js FOLDER_OF_THE_ENGINE TRACE QUERY...
const fs = require("node:fs");
const path = require("node:path");
const vm = require("node:vm");

const [folder, trace, ...queries] = process.argv.slice(2);

const varint = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...varint(value >>> 7)]);
const field = (number, bytes) => Buffer.concat([Buffer.from([...varint((number << 3) | 2), ...varint(bytes.length)]), bytes]);
const request = (method, body = Buffer.alloc(0)) => field(1, Buffer.concat([Buffer.from([16, method]), body]));

// The engine expects a web worker, and must take its 32-bit build.
const wasm = fs.readFileSync(path.join(folder, "trace_processor.wasm"));
const worker = {
  console, performance, setTimeout, clearTimeout, TextDecoder, TextEncoder, crypto, Uint8Array, wasm,
  importScripts() {},
  WorkerGlobalScope: class {},
  location: { href: "" },
};
worker.self = worker;
const source = fs.readFileSync(path.join(folder, "engine_bundle.js"), "utf8")
  .replace("return new WebAssembly.Module(e),!0", "return false")
  .replace("locateFile:e=>e,", "locateFile:e=>e,wasmBinary:wasm,")
  .replace("e.then(()=>{var e=this.connection.addFunction", "e.then(()=>{setTimeout(ready);var e=this.connection.addFunction");

worker.ready = () => {
  let replies = [];
  const port = { postMessage: (bytes) => replies.push(Buffer.from(bytes)) };
  worker.onmessage({ data: port });
  const call = (method, body) => {
    replies = [];
    port.onmessage({ data: new Uint8Array(request(method, body)) });
    return Buffer.concat(replies).toString("latin1");
  };
  call(1, field(101, fs.readFileSync(trace)));
  call(2);
  // Each answer is one string between marks, which saves decoding the reply.
  for (const query of queries) {
    const reply = call(3, field(103, field(1, Buffer.from(`select char(60, 60) || coalesce((${query}), '') || char(62, 62) as answer`))));
    console.log(/<<([^]*?)>>/.exec(reply)?.[1] ?? `failed: ${reply}`);
  }
};
vm.runInNewContext(source, worker);
