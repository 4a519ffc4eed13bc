// Holds one simulator. Its first request is the compiled module.
import { Module, serve } from "../engine/module";

let simulator: Module;

serve(async (request, bytes) => {
  if (!(request instanceof WebAssembly.Module)) return simulator.ask(request, bytes);
  simulator = new Module(await WebAssembly.instantiate(request));
  return { value: null, bytes: new Uint8Array() };
});
