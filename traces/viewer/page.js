// The page of `cellsim trace view`.
import { element } from "./dom.js";
import { Scene } from "./scene.js";
import { Viewer } from "./viewer.js";
import { counted, cyclesAndTime } from "./words.js";

function embeddedScene() {
  const text = atob(document.getElementById("scene")?.textContent ?? "");
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Scene(bytes);
}

const [pageScene, pageViewer] = [embeddedScene(), new Viewer()];
const { title, spes, machine, partial, start, end, ghz } = pageScene.about;
const summary = `${counted(spes, "SPE")} of ${machine}, for ${cyclesAndTime(end - start, ghz)}${partial ? `; ${partial}` : ""}.`;
document.title = title;
document.body.append(element("main", {}, element("h1", {}, title), element("p", {}, summary), pageViewer.root));
pageViewer.show(pageScene);
