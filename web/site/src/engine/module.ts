// A worker's side of `web/engine/src/bridge.rs`.
import type { Message } from "./protocol";

interface Exports {
  memory: WebAssembly.Memory;
  reserve(length: number): number;
  call(): number;
}

/** A refusal of the user's input. Any other error leaves the module unusable. */
export class Refusal extends Error {}

export class Module {
  private readonly exports: Exports;

  constructor(instance: WebAssembly.Instance) {
    this.exports = instance.exports as unknown as Exports;
  }

  write(value: unknown, bytes: Uint8Array = new Uint8Array()): void {
    const text = new TextEncoder().encode(JSON.stringify(value));
    const start = this.exports.reserve(8 + text.length + bytes.length) >>> 0;
    const room = new Uint8Array(this.exports.memory.buffer, start);
    room.set(new Uint8Array(Uint32Array.of(text.length, bytes.length).buffer));
    room.set(text, 8);
    room.set(bytes, 8 + text.length);
  }

  read<T>(address: number): Message<T> {
    const room = new Uint8Array(this.exports.memory.buffer, address >>> 0);
    const [text, bytes] = new Uint32Array(room.slice(0, 8).buffer);
    const value = JSON.parse(new TextDecoder().decode(room.subarray(8, 8 + text)));
    return { value, bytes: room.slice(8 + text, 8 + text + bytes) };
  }

  ask<T>(request: unknown, given?: Uint8Array): Message<T> {
    this.write(request, given);
    const { value: answer, bytes } = this.read<{ value: T; error?: string }>(this.exports.call());
    if (answer.error !== undefined) throw new Refusal(answer.error);
    return { value: answer.value, bytes };
  }
}

/** Answers a `Channel`'s requests, one at a time. */
export function serve<Request>(answer: (request: Request, bytes: Uint8Array) => Promise<Message>): void {
  let turn = Promise.resolve();
  addEventListener("message", ({ data: { id, request, bytes } }) => {
    turn = turn.then(() =>
      answer(request, bytes).then(
        (reply) => postMessage({ id, reply }, { transfer: [reply.bytes.buffer] }),
        (error) => postMessage({ id, error: error.message ?? String(error), isFatal: !(error instanceof Refusal) }),
      ),
    );
  });
}
