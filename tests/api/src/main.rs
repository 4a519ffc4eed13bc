//! Checks that the public API still holds all of a released one.
//!
//! `list FOLDER` prints a line for each promise in the folder's rustdoc JSON files. `check FOLDER
//! LIST` fails if a line of an earlier list is gone. A promise is an item with its signature, an
//! implemented trait, or the whole set of fields, variants or required methods where users can
//! depend on there being no more.

mod signature;
mod surface;

use std::collections::BTreeSet;
use std::error::Error;

fn promises(folder: &str) -> Result<BTreeSet<String>, Box<dyn Error>> {
    let mut lines = BTreeSet::new();
    for entry in std::fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "json") {
            lines.extend(surface::of_crate(&serde_json::from_slice(&std::fs::read(path)?)?));
        }
    }
    Ok(lines)
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["list", folder] => promises(folder)?.iter().for_each(|line| println!("{line}")),
        ["check", folder, list] => {
            let (current, released) = (promises(folder)?, std::fs::read_to_string(list)?);
            let broken: Vec<_> = released.lines().filter(|line| !current.contains(*line)).collect();
            broken.iter().for_each(|line| eprintln!("gone or changed: {line}"));
            if !broken.is_empty() {
                return Err(format!("{} released promises are broken", broken.len()).into());
            }
            println!("all {} released promises hold", released.lines().count());
        }
        _ => return Err("write `list FOLDER`, or `check FOLDER LIST`".into()),
    }
    Ok(())
}
