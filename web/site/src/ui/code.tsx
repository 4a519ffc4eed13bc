// The editor, and below it what the program and the simulator have to say.
import type { VNode } from "preact";
import { counted } from "../../../../traces/viewer/words.js";
import { entryAtCaret, fileName, sourceFiles, toggleAtCaret, view } from "../editor/editor";
import type { Spe } from "../engine/protocol";
import { latest } from "../state/building";
import { LEVELS, change, project } from "../state/project";
import { sight, summary } from "../state/run";
import { shownFile } from "../state/view";
import { Choice, Empty, Holder, Linked } from "./parts";
import { hex } from "./words";

function ending({ stop, sent, sentCount }: Spe): string {
  const mail = sentCount ? `sent ${sentCount > sent.length ? `${counted(sentCount, "word")}, ending with ` : ""}${sent.join(" ")}` : "";
  const how = stop === null ? "" : stop >> 8 === 0x20 ? `ended with status ${stop & 0xff}` : `stopped with the code ${hex(stop)}`;
  return [mail, how].filter(Boolean).join(", and ");
}

export function Output(): VNode {
  const [now, problems] = [sight.value, latest.value?.built.problems ?? []];
  const warnings = summary.value?.warnings ?? now?.warnings ?? [];
  const fault = summary.value?.fault;
  const printed = now?.process ? now.process.printed : (now?.spes ?? []).map((spe) => spe.printed.replace(/(?<=[^\n])$/, "\n")).join("");
  const endings = now?.process ? [now.process.exit === null ? "" : `Exit status ${now.process.exit}`] : (now?.spes ?? []).map((spe, index) => ending(spe) && `spe${index} ${ending(spe)}`);
  return (
    <section class="output" aria-label="Output" tabIndex={0}>
      {problems.map((own) => <pre class={own.isError ? "error" : "warning"}><Linked text={own.text.trimEnd()} withCycles={false} /></pre>)}
      {fault && <p class="error">{fault.kind === "deadlock" ? "" : "Fault: "}<Linked text={fault.message} /></p>}
      {warnings.map((own) => <p class="warning">Warning: <Linked text={own.message} /></p>)}
      {printed && <pre class="printed">{printed}</pre>}
      {endings.filter(Boolean).map((text) => <p class="ending">{text}</p>)}
      {!now && !problems.length && <p class="ending">Errors and output appear here. Press Run, or Step.</p>}
    </section>
  );
}

export function Code(): VNode {
  const { language, name, level } = project.value;
  const names = [...(language === "executable" ? [] : [name]), ...sourceFiles.value];
  const entry = entryAtCaret.value;
  if (!names.length) {
    return <Empty>{name ? `${name} is an executable. ` : "Build the program with cellsim make, and drop its executable here. "}Drop its C files here too, to see their lines and set breakpoints. Its arguments and files are under Setup.</Empty>;
  }
  return (
    <div class="code">
      <Holder node={view.dom} kind="editor" />
      <div class="row caret">
        {names.length > 1 && <Choice label="File" isBare value={fileName.value} options={names.map((own) => [own, own])} choose={(own) => (shownFile.value = own === name ? null : own)} />}
        {language === "c" && <Choice label="Optimisation" isBare value={level} options={LEVELS.map((own) => [own, `-O${own}`])} choose={(own) => change({ level: own })} />}
        <button type="button" title="Stop at the caret's line, or no longer (F9)" onClick={toggleAtCaret}>Breakpoint</button>
        <span>{entry ? `${entry.meaning} ${entry.timing[0] ?? ""}` : language === "c" && level !== "0" && sight.value ? "Optimised code mixes its lines. With -O0, Step follows their order." : "Margin: pipe 0 or 1 (· for several), D for dual issue, +n for a stall."}</span>
      </div>
    </div>
  );
}
