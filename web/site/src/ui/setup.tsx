// The machine's fields, the program's input, and its files.
import { signal } from "@preact/signals";
import type { VNode } from "preact";
import { counted } from "../../../../traces/viewer/words.js";
import { assignment } from "../state/assignment";
import { latest } from "../state/building";
import { changeSettings, files, language, settings } from "../state/project";
import { sight, simulator } from "../state/run";
import { catalogue, machineError } from "../state/site";
import { addFiles, download, read, removeFile } from "../state/transfer";
import { attempt } from "../state/view";
import { Choice, Field, Picker } from "./parts";
import { useTest } from "./task";

const MAIN_FIELDS: Record<string, string> = {
  "memory.bandwidth_gb_s": "Memory bandwidth (GB/s)",
  "memory.read_cycles": "Memory latency (cycles)",
  "spe.local_store_kib": "Local store (KiB)",
  "mfc.queue_commands": "DMA queue (commands)",
  "bus.rings_each_way": "Rings each way",
  "pipeline.branch_miss_cycles": "Branch miss (cycles)",
  "pipeline.load_cycles": "Load latency (cycles)",
  "clock.core_ghz": "Clock (GHz)",
};
const addedFields = signal<string[]>([]);

const withValue = (all: Record<string, string>, name: string, value: string) => Object.fromEntries(Object.entries({ ...all, [name]: value.trim() }).filter(([, own]) => own));

function MachineFields(): VNode {
  const { machine, overrides } = settings.value;
  const preset = catalogue.presets.find((own) => own.name === machine) ?? catalogue.presets[0];
  const paths = [...new Set([...Object.keys(MAIN_FIELDS), ...Object.keys(overrides), ...addedFields.value])];
  const others = Object.keys(preset.fields).filter((path) => !paths.includes(path));
  const known = <T,>(all: Record<string, T>, path: string) => (Object.hasOwn(all, path) ? all[path] : undefined);
  return (
    <>
      <h2>Machine</h2>
      <p>{preset.name} is {preset.about}. An empty field has that machine's value.</p>
      <div class="fields">
        {paths.map((path) => (
          <Field key={path} label={known(MAIN_FIELDS, path) ?? path} value={known(overrides, path) ?? ""} hint={String(known(preset.fields, path) ?? "")}
            about={known(MAIN_FIELDS, path) ? undefined : known(catalogue.meanings, path)} set={(value) => changeSettings({ overrides: withValue(overrides, path, value) })} />
        ))}
      </div>
      {machineError.value && <p class="error" role="alert">{machineError.value}</p>}
      <div class="row">
        <Choice label="Another field" isBare value="" options={[["", "Another field…"], ...others.map((own): [string, string] => [own, own])]} choose={(own) => own && (addedFields.value = [...addedFields.value, own])} />
        {Object.keys(overrides).length > 0 && <button type="button" onClick={() => changeSettings({ overrides: {} })}>Undo all changes</button>}
      </div>
    </>
  );
}

function Input({ isWhole }: { isWhole: boolean }): VNode {
  const [own, task] = [settings.value, assignment.value];
  const field = (name: "mailbox" | "argp" | "envp" | "arguments", label: string, hint: string) => <Field label={label} hint={hint} value={own[name]} set={(value) => changeSettings({ [name]: value })} />;
  return (
    <>
      <h2>Input</h2>
      {task && <Choice label="Run with" value={own.test ?? -1} options={[...task.tests.map(({ name }, index): [number, string] => [index, `the test “${name}”`]), [-1, "my own input"]]} choose={(index) => useTest(task, index < 0 ? null : index)} />}
      {(!task || own.test === null) && (
        <div class="fields">
          {isWhole ? (
            <>
              {field("arguments", "Arguments", "in.txt {spes}")}
              <label class="field"><span>Standard input</span><textarea value={own.stdin} onChange={(event) => changeSettings({ stdin: event.currentTarget.value })} /></label>
            </>
          ) : (
            <>{field("mailbox", "Mail for each SPE", "such as 4 5 0")}{field("argp", "argp, in $4", "0x10000")}{field("envp", "envp, in $5", "the number of SPEs")}</>
          )}
        </div>
      )}
    </>
  );
}

function FileList({ isWhole }: { isWhole: boolean }): VNode {
  const { loads } = settings.value;
  const written = (sight.value?.files ?? []).filter((path) => !isWhole || path !== latest.value?.name);
  const save = (path: string) => attempt(async () => download(path.split("/").at(-1) ?? path, (await simulator.exchange({ do: "output", path })).bytes));
  return (
    <>
      <h2>Files</h2>
      <p>The program can open these by name{isWhole ? "" : ", and C can include them. Give one an address, to load it into main memory"}.</p>
      <ul class="plain">
        {[...files.value].map(([name, bytes]) => (
          <li key={name} class="row">
            <span class="file">{name}, {counted(bytes.length, "byte")}</span>
            {!isWhole && <Field label={`Address of ${name}`} hint="not loaded" value={Object.hasOwn(loads, name) ? loads[name] : ""} set={(value) => changeSettings({ loads: withValue(loads, name, value) })} />}
            <button type="button" aria-label={`Remove ${name}`} onClick={() => removeFile(name)}>Remove</button>
          </li>
        ))}
      </ul>
      <Picker label="Add files" take={(list) => attempt(async () => addFiles(await read(list)))} />
      {written.length > 0 && <><h2>Files at the cursor</h2><div class="row">{written.map((path) => <button type="button" onClick={() => save(path)}>Save {path}</button>)}</div></>}
    </>
  );
}

export function Setup(): VNode {
  const isWhole = language.value === "executable" && (latest.value?.built.isWhole ?? true);
  return <><Input isWhole={isWhole} /><MachineFields /><FileList isWhole={isWhole} /></>;
}
