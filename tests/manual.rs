//! The manual's commands, their output and its links.
//!
//! In a `console` block, `…` stands for the rest of a line or of the output. With `CELLSIM_REPIN=1`,
//! each output is written anew, with as many lines as it had.
#![cfg(unix)]

pub mod common;

use common::{Ran, Scratch, has_tool, in_shell};
use std::path::{Path, PathBuf};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn pages() -> impl Iterator<Item = (PathBuf, String)> {
    let docs =
        std::fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = docs
        .filter(|path| path.extension() == Some("md".as_ref()))
        .chain([Path::new(ROOT).join("README.md")]);
    paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap()))
}

fn type_in(folder: &str, command: &str) -> Ran {
    in_shell(&format!(
        "cellsim() {{ \"$CELLSIM\" \"$@\"; }}; cd '{folder}' && {{ {command}; }} 2>&1"
    ))
}

/// `printed` as a page shows it in place of `shown`.
fn as_shown(printed: &str, shown: &[&str]) -> Vec<String> {
    let is_cut = shown.last() == Some(&"…");
    let lines = printed.lines().take(if is_cut { shown.len() - 1 } else { usize::MAX });
    let steady = |line: &str| {
        line.split_once("host time ")
            .map_or(line.trim_end().into(), |(start, _)| format!("{start}host time …"))
    };
    lines.map(steady).chain(is_cut.then(|| "…".into())).collect()
}

/// The page with what its commands print now.
fn rerun(page: &str) -> String {
    let scratch = Scratch::default();
    let (mut folder, mut lines, mut fresh) =
        (scratch.path(""), page.lines().peekable(), String::new());
    type_in(&folder, &format!("cp -R '{ROOT}/examples' .")).says(0, &[]);
    while let Some(line) = lines.next() {
        fresh += &format!("{line}\n");
        let Some(command) = line.strip_prefix("$ ") else { continue };
        if let Some(inner) = command.strip_prefix("cd ") {
            folder += &format!("/{inner}");
            continue;
        }
        let shown = Vec::from_iter(std::iter::from_fn(|| {
            lines.next_if(|own| *own != "```" && !own.starts_with("$ "))
        }));
        let ran = type_in(&folder, command);
        // A failure must be one that the page shows.
        assert!(ran.code == 0 || shown.len() > 1 && ran.code != 2, "{command}: {}", ran.stdout);
        fresh.extend(as_shown(&ran.stdout, &shown).into_iter().map(|line| line + "\n"));
    }
    fresh
}

#[test]
fn each_command_prints_what_its_page_shows() {
    common::cellsim(&["setup", "--spu"]).says(0, &[]);
    for (path, page) in pages().filter(|(_, page)| page.contains("```console")) {
        if page.contains("$ cellsim make") && !has_tool("make") {
            continue;
        }
        let fresh = rerun(&page);
        match std::env::var_os("CELLSIM_REPIN") {
            Some(_) => std::fs::write(path, fresh).unwrap(),
            None => {
                assert_eq!(fresh.lines().zip(page.lines()).find(|(a, b)| a != b), None, "{path:?}")
            }
        }
    }
}

#[test]
fn the_commands_on_a_readers_own_files_have_real_options() {
    let scratch = Scratch::default();
    for (path, page) in pages() {
        for line in page
            .lines()
            .filter(|line| line.starts_with("    cellsim ") || line.starts_with("cellsim generate"))
        {
            let command = line.split(['>', '#']).next().unwrap().split(" -- ").next().unwrap();
            // These hand their options on to GCC's parser, and to make.
            if !["cc", "make"].contains(&command.split_whitespace().nth(1).unwrap()) {
                assert_eq!(
                    type_in(&scratch.path(""), &format!("{command} --help")).code,
                    0,
                    "{path:?}: {line}"
                );
            }
        }
    }
}

#[test]
fn the_examples_of_assignments_are_valid() {
    let scratch = Scratch::default();
    for block in include_str!("../docs/assignments.md").split("```ron").skip(1) {
        let file = scratch.write("assignment.ron", block.split("```").next().unwrap());
        cellsim_course::Assignment::read(file.as_ref()).unwrap();
    }
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        heading
            .trim_start_matches('#')
            .trim()
            .to_lowercase()
            .replace(' ', "-")
            .replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    };
    for (path, page) in pages() {
        let prose: String = page.split("```").step_by(2).collect();
        for link in prose
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next())
            .filter(|link| !link.contains("://"))
        {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target =
                if file.is_empty() { path.clone() } else { path.parent().unwrap().join(file) };
            let has_heading = || {
                std::fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            assert!(target.exists() && (heading.is_empty() || has_heading()), "{path:?}: {link}");
        }
    }
}
