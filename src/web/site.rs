//! Puts the site together: the built parts, the examples and the labs.

use super::parts;
use cellsim_course::Lab;
use cellsim_course::parts::{Files, Folder, Program};
use cellsim_files::{Result, write_file};
use serde_json::{Value, json};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

/// Lists the site's files, and what the page offers.
const INDEX: &str = "site.json";
/// A browser takes up a new version when this file changes.
const OFFLINE: &str = "offline.js";

macro_rules! examples {
    ($(($name:literal, $title:literal, $spes:literal)),* $(,)?) => {
        &[$(($name, $title, $spes, include_str!(concat!("../../examples/", $name)))),*]
    };
}

/// The first is what a newcomer sees.
const EXAMPLES: &[(&str, &str, u8, &str)] = examples![
    ("welcome.s", "Welcome: four SPEs share an array", 4),
    ("scale.s", "DMA, mail and printf", 2),
    ("scale.c", "DMA and printf, in C", 2),
    ("stream.s", "Streaming at the memory's limit", 3),
    ("subset.s", "A loop that issues two at a time", 1),
];

fn index_in(folder: &Path) -> Option<Value> {
    serde_json::from_slice(&std::fs::read(folder.join(INDEX)).ok()?).ok()
}

/// The built parts of the site that a release archive has beside the binary.
fn from_archive(sources: &str) -> Option<Files> {
    let folder = std::env::current_exe().ok()?.canonicalize().ok()?.with_file_name("site");
    let index = index_in(&folder)?;
    let names = index["built"].as_array().filter(|_| index["sources"] == sources)?;
    let read = |name: &Value| {
        Some((name.as_str()?.into(), std::fs::read(folder.join(name.as_str()?)).ok()?))
    };
    names.iter().map(read).collect()
}

/// `own` are a lecturer's assignments, each with its name and as it is exported.
pub fn files(own: Vec<(String, Folder, Files)>) -> Result<Files> {
    let sources = parts::fingerprint();
    let mut files = from_archive(&sources).map_or_else(parts::built, Ok)?;
    let built: Vec<_> = files.keys().cloned().collect();
    let mut offer = |top: &str, (name, folder, exported): (String, Folder, Files)| {
        files.extend(
            exported.into_iter().map(|(path, bytes)| (format!("{top}/{name}/{path}"), bytes)),
        );
        json!({"title": folder.title(), "path": format!("{top}/{name}/")})
    };
    let assignments: Value = own.into_iter().map(|own| offer("assignments", own)).collect();
    let exported = |lab: &Lab| {
        let folder = lab.folder();
        folder.exported(&Program::assembled).map(|files| (lab.name.into(), folder, files))
    };
    let labs =
        Lab::all().map(|lab| Ok(offer("labs", exported(lab)?))).collect::<Result<Value>>()?;
    let example = |(name, title, spes, text): &(&str, &str, u8, &str)| json!({"name": name, "title": title, "spes": spes, "text": text});
    let mut index = json!({
        "sources": sources,
        "built": built,
        "files": files.keys().collect::<Vec<_>>(),
        "assignments": assignments,
        "labs": labs,
        "examples": EXAMPLES.iter().map(example).collect::<Value>(),
    });
    let mut hasher = DefaultHasher::new();
    (&files, index.to_string()).hash(&mut hasher);
    index["version"] = format!("{:016x}", hasher.finish()).into();
    let script = format!("self.VERSION = {};\nimportScripts(\"keeper.js\");\n", index["version"]);
    files.extend([(OFFLINE.into(), script.into()), (INDEX.into(), index.to_string().into())]);
    Ok(files)
}

/// What an earlier site in the folder had, and this one has not, is removed. Other files stay.
pub fn write(out: &Path, files: &Files) -> Result<()> {
    let earlier = index_in(out).unwrap_or_default();
    // A browser that looks meanwhile must not take a half-written site for the new version.
    let (last, first): (Vec<_>, Vec<_>) =
        files.iter().partition(|(path, _)| [INDEX, OFFLINE].contains(&&path[..]));
    first
        .into_iter()
        .chain(last.into_iter().rev())
        .try_for_each(|(path, bytes)| write_file(&out.join(path), bytes))?;
    let is_inside = |path: &&str| {
        Path::new(path).components().all(|part| matches!(part, std::path::Component::Normal(_)))
    };
    let names = earlier["files"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .filter(is_inside);
    names
        .filter(|name| !files.contains_key(*name))
        .for_each(|name| _ = std::fs::remove_file(out.join(name)));
    Ok(())
}
