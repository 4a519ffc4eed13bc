// The page's side of a worker. All simulating and compiling happens there, so the page never freezes.
import type { Message } from "./protocol";

/** What a request ends with when its worker is stopped. */
export class Cancelled extends Error {}

interface Pending {
  resolve(reply: Message<never>): void;
  reject(error: Error): void;
}

export class Channel {
  private worker: Worker | null = null;
  private readonly pending = new Map<number, Pending>();
  private requests = 0;
  /** What the worker has been given, and need not be given again. */
  holds = new Map<string, unknown>();
  onNews: (text: string) => void = () => {};

  /** `first` is sent to each new worker. */
  constructor(
    private readonly script: string,
    private readonly first?: () => unknown,
  ) {}

  private start(): Worker {
    const worker = (this.worker = new Worker(this.script, { type: "module" }));
    worker.addEventListener("message", ({ data: { id, reply, error, isFatal, news } }) => {
      if (news !== undefined) return this.onNews(news);
      if (isFatal) return this.stop(new Error(`The work stopped: ${error}. It may have run out of memory, or lost the network; try again.`));
      if (error === undefined) this.pending.get(id)?.resolve(reply);
      else this.pending.get(id)?.reject(new Error(error));
      this.pending.delete(id);
    });
    worker.addEventListener("error", () => this.stop(new Error(`${this.script} could not be loaded; check the network, and try again.`)));
    if (this.first) worker.postMessage({ id: -1, request: this.first() }, []);
    return worker;
  }

  exchange<T>(request: object, bytes: Uint8Array = new Uint8Array()): Promise<Message<T>> {
    const [worker, id] = [this.worker ?? this.start(), this.requests++];
    return new Promise((resolve, reject) => {
      this.pending.set(id, { resolve, reject });
      worker.postMessage({ id, request, bytes }, []);
    });
  }

  async ask<T>(request: object, bytes?: Uint8Array): Promise<T> {
    return (await this.exchange<T>(request, bytes)).value;
  }

  /** Ends whatever it is doing. The next request starts a new worker. */
  stop(why: Error = new Cancelled()): void {
    this.worker?.terminate();
    this.worker = null;
    this.holds.clear();
    for (const own of this.pending.values()) own.reject(why);
    this.pending.clear();
  }
}

export async function fetched(url: string | URL): Promise<Response> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} could not be loaded (status ${response.status})`);
  return response;
}

let compiled: WebAssembly.Module;

/** Compiles the simulator once, for all its workers. */
export async function loadSimulator(): Promise<void> {
  compiled = await WebAssembly.compile(await (await fetched("simulator.wasm")).arrayBuffer());
}

export const newSimulator = (): Channel => new Channel("simulator.js", () => compiled);
