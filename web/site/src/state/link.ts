// A link holds a program and its settings after the `#`, which no host is sent.
import { Inflate, deflateSync, strFromU8, strToU8 } from "fflate";
import { type Project, projectOf } from "./project";

const MARK = "#work=";
const MOST_BYTES = 4 << 20;

export function linkTo({ format, title, language, name, source, level, settings, breakpoints }: Project): string {
  const packed = deflateSync(strToU8(JSON.stringify({ format, title, language, name, source, level, settings, breakpoints })), { level: 9 });
  const text = btoa(strFromU8(packed, true)).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return location.href.split("#")[0] + MARK + text;
}

function unpack(text: string): unknown {
  const packed = strToU8(atob(text.replaceAll("-", "+").replaceAll("_", "/")), true);
  let json = "";
  const [decoder, step] = [new TextDecoder(), 1024];
  const unpacker = new Inflate((bytes) => (json += decoder.decode(bytes, { stream: true })));
  for (let at = 0; at < packed.length && json.length <= MOST_BYTES; at += step) unpacker.push(packed.subarray(at, at + step), at + step >= packed.length);
  return JSON.parse(json);
}

/** The work in the page's address, as a new project. A link cannot replace saved work, or name a host. */
export function linkedProject(): Project | null {
  if (!location.hash.startsWith(MARK)) return null;
  let given: unknown;
  try {
    given = unpack(location.hash.slice(MARK.length));
  } catch {
    throw new Error("The link is damaged, cut short or too long. Ask for it again, or for the program as a file.");
  }
  const own = projectOf({ ...Object(given), id: null, assignment: null, changed: Date.now() });
  return { ...own, title: `${own.title.replace(/ \(from a link\)$/, "")} (from a link)` };
}
