// Starts the workbench.
import { render } from "preact";
import { startEditing, toggleAtCaret } from "./editor/editor";
import { startAnalysing } from "./state/analysis";
import { startBuilding } from "./state/building";
import { openFirst } from "./state/opening";
import { runOrPause, startWatching, step, stepBack } from "./state/run";
import { loadSite } from "./state/site";
import { startKeeping } from "./state/storage";
import { take } from "./state/transfer";
import { attempt, tell } from "./state/view";
import { App } from "./ui/app";

const KEYS: Record<string, () => void> = { F7: stepBack, F8: step, F9: toggleAtCaret };

function listen(): void {
  addEventListener("keydown", (event) => {
    const act = event.key === "Enter" && (event.ctrlKey || event.metaKey) ? runOrPause : KEYS[event.key];
    if (!act) return;
    event.preventDefault();
    // A field that is being typed in counts as it stands.
    if (event.target instanceof HTMLInputElement || event.target instanceof HTMLTextAreaElement) event.target.dispatchEvent(new Event("change"));
    act();
  });
  addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
  // It comes first, or the editor would paste the file's text.
  addEventListener("drop", (event) => {
    const dropped = [...(event.dataTransfer?.files ?? [])];
    if (!dropped.length) return;
    event.preventDefault();
    event.stopPropagation();
    attempt(() => take(dropped));
  }, true);
  addEventListener("hashchange", () => attempt(openFirst));
}

function keepOffline(): void {
  const workers = navigator.serviceWorker as ServiceWorkerContainer | undefined;
  if (workers?.controller) workers.addEventListener("controllerchange", () => tell("This site has been updated. Reload the page to use the new version; your work is kept."));
  // Without HTTPS, or in a private window, the page just needs its host.
  workers?.register("offline.js").catch(() => {});
}

async function start(root: HTMLElement): Promise<void> {
  await loadSite();
  startKeeping();
  await openFirst();
  for (const begin of [startEditing, startBuilding, startWatching, startAnalysing, listen, keepOffline]) begin();
  root.replaceChildren();
  render(<App />, root);
}

const root = document.getElementById("app") ?? document.body;
start(root).catch((error) => (root.textContent = `The workbench could not start: ${error.message}. It needs a browser from 2023 or later, which may keep data for this site.`));
