// Small parts that several panels share.
import type { ComponentChildren, VNode } from "preact";
import { coreName } from "../../../../traces/viewer/words.js";
import { sourceFiles } from "../editor/editor";
import { project, settings } from "../state/project";
import { job, seek, seekInstruction } from "../state/run";
import { core, goToLine } from "../state/view";

/** A message, in which each of the project's lines and each cycle is a link. */
export function Linked({ text, withCycles = true }: { text: string; withCycles?: boolean }): VNode {
  const names = [project.value.name, ...sourceFiles.value];
  let named: number | undefined;
  const parts = text.split(/([\w.-]+:\d+|(?<=\bcycle )\d+|\bspe\d+|\bppe\b)/).map((part, index, all) => {
    const [file, line] = part.split(":");
    if (index % 2 === 0) return part;
    if (/^(spe|ppe)/.test(part) && !line) named = part === "ppe" ? 0 : Number(part.slice(3)) + 1;
    // A cycle belongs to the core that was named last before it.
    const own = named;
    const toCycle = () => {
      if (own && withCycles) core.value = Math.min(own, job.value?.settings.spes ?? 1);
      const [source, place] = all[index + 1] === ", " ? (all[index + 2] ?? "").split(":") : [];
      if (own && place) seekInstruction(Number(part), [source, Number(place)]);
      else seek(Math.max(Number(part) - 1, 0));
    };
    if (line && names.includes(file)) return <button type="button" class="link" title="Show this line" onClick={() => goToLine([file, Number(line)])}>{part}</button>;
    return withCycles && /^\d+$/.test(part) ? <button type="button" class="link" title="Go to this moment" onClick={toCycle}>{part}</button> : part;
  });
  return <>{parts}</>;
}

export function Empty({ children }: { children: ComponentChildren }): VNode {
  return <p class="empty">{children}</p>;
}

export function Choice<T extends string | number>(props: { label: string; value: T; options: [T, string][]; choose(value: T): void; isBare?: boolean }): VNode {
  const { label, value, options, choose, isBare } = props;
  return (
    <label class="choice">
      <span class={isBare ? "unseen" : ""}>{label}</span>
      <select value={String(value)} onChange={(event) => choose(options[event.currentTarget.selectedIndex][0])}>
        {options.map(([own, text]) => <option key={own} value={String(own)}>{text}</option>)}
      </select>
    </label>
  );
}

export function CoreChoice(): VNode {
  const [first, last] = [project.value.language === "executable" ? 0 : 1, job.value?.settings.spes ?? settings.value.spes];
  const options = Array.from({ length: last - first + 1 }, (_, index): [number, string] => [index + first, coreName(index + first)]);
  return <Choice label="Core" value={core.value} options={options} choose={(own) => (core.value = own)} />;
}

export function Field(props: { label: string; value: string; hint?: string; about?: string; set(value: string): void }): VNode {
  return (
    <label class="field">
      <span>{props.label}</span>
      <input value={props.value} placeholder={props.hint} spellcheck={false} autocapitalize="off" onChange={(event) => props.set(event.currentTarget.value)} />
      {props.about && <small>{props.about}</small>}
    </label>
  );
}

/** A button that asks for files. */
export function Picker({ label, take }: { label: string; take(files: File[]): void }): VNode {
  const pick = () => {
    const input = Object.assign(document.createElement("input"), { type: "file", multiple: true });
    input.addEventListener("change", () => take([...(input.files ?? [])]));
    input.click();
  };
  return <button type="button" onClick={pick}>{label}</button>;
}

/** A table that scrolls by itself where the screen is too narrow for it. */
export function Table({ label, headings, kind = "", children }: { label: string; headings: string[]; kind?: string; children: ComponentChildren }): VNode {
  return (
    <div class="scrolls" role="region" aria-label={label} tabIndex={0}>
      <table class={kind}>
        <thead><tr>{headings.map((text) => <th scope="col">{text}</th>)}</tr></thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

/** Holds an element that something other than Preact draws. */
export function Holder({ node, kind }: { node: HTMLElement; kind?: string }): VNode {
  return <div class={kind} ref={(own) => void (own && node.parentNode !== own && own.replaceChildren(node))} />;
}
