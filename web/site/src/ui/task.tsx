// An assignment's handout, and its check.
import MarkdownIt from "markdown-it";
import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { counted, spell } from "../../../../traces/viewer/words.js";
import type { Verdict } from "../engine/protocol";
import { check, checking, mark } from "../state/analysis";
import { type Assignment, assignment } from "../state/assignment";
import { isCurrent } from "../state/building";
import { openAssignment } from "../state/opening";
import { changeSettings, language } from "../state/project";
import { reset, runOrPause } from "../state/run";
import { attempt, showTab } from "../state/view";
import { Choice, Linked, Table } from "./parts";

const LANGUAGES = { assembly: "Assembly", c: "C", executable: "A whole program" };

// A handout is text. Its HTML is shown as it is written, and it has no images, which would call their hosts.
const markdown = new MarkdownIt({ html: false }).disable("image");
markdown.validateLink = (url) => /^(https?|mailto):/i.test(url);
markdown.core.ruler.push("within_the_page", ({ tokens }) => {
  for (const token of tokens.flatMap((own) => [own, ...(own.children ?? [])])) {
    if (token.type.startsWith("heading_")) token.tag = `h${Math.min(Number(token.tag[1]) + 1, 6)}`;
    if (token.type === "link_open") token.attrs?.push(["target", "_blank"], ["rel", "noopener noreferrer"]);
  }
});

export function useTest(task: Assignment, index: number | null): void {
  const { machine, spes } = task.tests[index ?? -1] ?? {};
  changeSettings(index === null ? { test: null } : { test: index, machine, spes });
}

function Result({ task, verdict, index }: { task: Assignment; verdict: Verdict; index: number }): VNode {
  const { test, outcome, cycles, feedback, lanes = [] } = verdict;
  const watch = () => {
    useTest(task, index);
    reset();
    runOrPause();
    showTab("Code");
  };
  const row = (side: string, place: string, values: string[], wrong: boolean[]) => (
    <tr><th scope="row">{place} {side}</th>{values.map((own, lane) => <td>{wrong[lane] && side === "actual" ? <mark class="wrong">{own || "none"}</mark> : own}</td>)}</tr>
  );
  return (
    <li class={outcome === "passed" ? "passed" : "failed"}>
      <div class="row apart">
        <span><b>{outcome === "passed" ? "✓" : "✗"} {test}</b>: {outcome.replace("-", " ")}, {counted(cycles, "cycle")}</span>
        <button type="button" aria-label={`Watch ${test}`} onClick={watch}>Watch</button>
      </div>
      {feedback.trim() && <p class="feedback"><Linked text={feedback.trim()} withCycles={false} /></p>}
      {lanes.length > 0 && (
        <Table label={`Expected against actual, for ${test}`} kind="numbers" headings={["Quadword", "lane 0", "lane 1", "lane 2", "lane 3"]}>
          {lanes.map(({ place, expected, actual, wrong }) => <>{row("expected", place, expected, wrong)}{row("actual", "", actual, wrong)}</>)}
        </Table>
      )}
    </li>
  );
}

/** The page cannot compile for the PPE. */
function Building({ task }: { task: Assignment }): VNode {
  const lab = /\/labs\/([\w-]+)\/$/.exec(task.url)?.[1];
  return <>This one needs cellsim on your computer. Get the sources with <code>cellsim lab start {lab ?? "FOLDER"} --out work</code>, and build them there with <code>cellsim make</code>. Then drop the executable on this page, and press Check.</>;
}

export function Task(): VNode | null {
  const [task, result, results] = [assignment.value, mark.value, useRef<HTMLDivElement>(null)];
  useEffect(() => void (result && results.current?.scrollIntoView({ block: "start" })), [result]);
  if (!task) return null;
  const form = task.forms.find((own) => own.language === language.value) ?? task.forms[0];
  return (
    <div class="task">
      <div class="handout" dangerouslySetInnerHTML={{ __html: markdown.render(form.handout) }} />
      {form.budget !== null && <p>A run may take <b>{spell(form.budget)}</b> cycles.</p>}
      {task.forms.length > 1 && (
        <Choice label="Do it in" value={form.language} options={task.forms.map((own) => [own.language, LANGUAGES[own.language]])} choose={(own) => attempt(() => openAssignment(task.url, own))} />
      )}
      <div ref={results}>
        <p class="score" role="status">
          {checking.isBusy.value ? "Checking…" : result ? `${result.points} of ${counted(result.possible, "point")}${isCurrent(result.job) ? "" : ", before your changes"}` : language.value === "executable" ? <Building task={task} /> : "Change the program under Code, and then press Check."}
        </p>
        <ul class="verdicts">{result?.tests.map((own, index) => <Result task={task} verdict={own} index={index} />)}</ul>
      </div>
    </div>
  );
}

export function CheckButton(): VNode {
  const act = () => (checking.isBusy.value ? checking.cancel() : (check(), showTab("Task")));
  return <button type="button" class="main" title="Try the assignment's tests" onClick={act}>{checking.isBusy.value ? "Stop checking" : "Check"}</button>;
}
