//! Lists the sources of the workbench for embedding, so that `cellsim web` can build it wherever the binary is.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// The page, the browser's modules, and the crates that those use.
const SOURCES: &[&str] = &[
    "Cargo.lock",
    "Cargo.toml",
    "cellsim",
    "course",
    "files",
    "reports",
    "toolchain",
    "traces",
    "web",
];
const LEFT_OUT: &[&str] = &["node_modules", "target", "tests"];

fn is_wanted(entry: &walkdir::DirEntry) -> bool {
    entry
        .file_name()
        .to_str()
        .is_some_and(|name| !name.starts_with('.') && !LEFT_OUT.contains(&name))
}

fn main() -> io::Result<()> {
    let folder = |name| PathBuf::from(env::var_os(name).expect("Cargo sets it"));
    let (root, mut code) = (folder("CARGO_MANIFEST_DIR"), String::new());
    // A published crate has no neighbours. There, `web` says that it needs a clone or an archive.
    for top in SOURCES.iter().map(|own| root.join(own)).filter(|own| own.exists()) {
        for entry in
            walkdir::WalkDir::new(top).sort_by_file_name().into_iter().filter_entry(is_wanted)
        {
            let entry = entry?;
            let path: &Path = entry.path();
            // Cargo watches all that is below a folder, so only those with nothing left out are named.
            let holds_others = LEFT_OUT.iter().any(|name| path.join(name).exists())
                || path.ends_with("web")
                || path.ends_with("site");
            if !holds_others {
                println!("cargo::rerun-if-changed={}", path.display());
            }
            if path.is_file() {
                let name = path
                    .strip_prefix(&root)
                    .expect("it is inside")
                    .to_string_lossy()
                    .replace('\\', "/");
                code += &format!("({name:?}, include_bytes!({path:?})),\n");
            }
        }
    }
    fs::write(folder("OUT_DIR").join("web_sources.rs"), format!("&[\n{code}]"))
}
