// The top of the page: what is open, and how work comes in and goes out.
import { effect, signal } from "@preact/signals";
import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { linkTo } from "../state/link";
import { open, openAssignment, openExample, openNew, original } from "../state/opening";
import { change, files, project } from "../state/project";
import { site } from "../state/site";
import { forget, saved } from "../state/storage";
import { download, take } from "../state/transfer";
import { attempt, tell } from "../state/view";
import { Choice, Picker } from "./parts";
import { viewers } from "./timeline";

const THEMES: [string, string][] = [["", "Auto theme"], ["light", "Light"], ["dark", "Dark"]];
const SIZES: [string, string][] = [["100", "Normal text"], ["125", "Large text"], ["150", "Projector"]];

function preference(name: string, usual: string) {
  const own = signal(localStorage.getItem(`cellsim ${name}`) ?? usual);
  own.subscribe((value) => attempt(() => localStorage.setItem(`cellsim ${name}`, value)));
  return own;
}

const [theme, size] = [preference("theme", ""), preference("size", "100")];
const link = signal<string | null>(null);

effect(() => {
  const top = document.documentElement;
  if (theme.value) top.dataset.theme = theme.value;
  else delete top.dataset.theme;
  top.style.fontSize = `${Number(size.value) || 100}%`;
  for (const viewer of viewers) viewer.restyle();
});

async function share(): Promise<void> {
  link.value = linkTo(project.value);
  const isCopied = await navigator.clipboard?.writeText(link.value).then(() => true, () => false);
  const lacks = files.value.size ? " It holds no files; send those beside it." : "";
  tell(`The link holds the program and its settings${isCopied ? ", and has been copied" : ""}.${lacks}`);
}

function Library({ close }: { close(): void }): VNode {
  const entry = (title: string, act: () => Promise<void>, more?: VNode) => (
    <li><button type="button" class="link" onClick={() => (close(), attempt(act))}>{title}</button>{more}</li>
  );
  const tasks = (all: typeof site.labs) => all.map(({ title, path }) => entry(title, () => openAssignment(path.split("/").map(encodeURIComponent).join("/"))));
  const remove = (id: string, title: string) => {
    const act = () => confirm(`Delete your work on “${title}” from this browser?`) && forget(id);
    return id === project.value.id ? undefined : <button type="button" aria-label={`Delete ${title}`} onClick={act}>Delete</button>;
  };
  const restore = original();
  return (
    <div class="library">
      {site.assignments.length > 0 && <section><h3>Assignments</h3><ul>{tasks(site.assignments)}</ul></section>}
      <section><h3>Labs</h3><ol>{tasks(site.labs)}</ol></section>
      <section>
        <h3>Examples</h3>
        <ul>{site.examples.map(({ name, title }) => entry(title, () => openExample(name)))}</ul>
        <h3>New</h3>
        <ul>{entry("Assembly program", () => openNew("assembly"))}{entry("C program", () => openNew("c"))}</ul>
        <h3>From your computer</h3>
        <p>Source, an executable with its inputs, or a trace. You can also drop them on the page.</p>
        <Picker label="Choose files" take={(list) => (close(), attempt(() => take(list)))} />
      </section>
      <section>
        <h3>Your work in this browser</h3>
        {saved.value.length === 0 && <p>Whatever you change is kept here.</p>}
        <ul>{saved.value.map((own) => entry(own.title, () => open(own), remove(own.id, own.title)))}</ul>
        {restore !== undefined && restore !== project.value.source && (
          <button type="button" onClick={() => confirm("Replace your program by the original?") && (change({ source: restore }), close())}>Restore the original program</button>
        )}
      </section>
    </div>
  );
}

export function Header(): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const { title, name, source, language } = project.value;
  const close = () => dialog.current?.close();
  return (
    <header>
      <h1><span class="brand">cellsim</span> {title}</h1>
      <div class="row">
        <button type="button" onClick={() => dialog.current?.showModal()}>Open</button>
        <button type="button" disabled={language === "executable"} title="Save the program as a file" onClick={() => download(name, source)}>Save</button>
        <button type="button" disabled={language === "executable"} title="Make a link that holds the program" onClick={() => attempt(share)}>Share</button>
        <Choice label="Theme" isBare value={theme.value} options={THEMES} choose={(own) => (theme.value = own)} />
        <Choice label="Size of text" isBare value={size.value} options={SIZES} choose={(own) => (size.value = own)} />
      </div>
      {link.value === (link.value && linkTo(project.value)) && link.value && (
        <input class="shared" aria-label="The link" readOnly value={link.value} onFocus={(event) => event.currentTarget.select()} />
      )}
      <dialog ref={dialog} aria-labelledby="open-title">
        <div class="row apart"><h2 id="open-title">Open</h2><button type="button" onClick={close}>Close</button></div>
        <Library close={close} />
      </dialog>
    </header>
  );
}
