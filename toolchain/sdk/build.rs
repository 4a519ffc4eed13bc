//! Lists the files of `spu/` and `ppu/` for embedding, and fingerprints the code that compiles the library.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// The SPU's files that the PPE has too.
const BORROWED: &[&str] = &[
    "flags-c.txt",
    "include/bits/spu_compare_doubles.h",
    "include/bits/spu_constants.h",
    "include/bits/spu_generic.h",
    "include/bits/sync_algorithms.h",
    "include/sim_printf.h",
];

fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        if entry.path().is_dir() {
            files.extend(files_in(&entry.path())?);
        } else if !entry.file_name().as_encoded_bytes().starts_with(b".") {
            files.push(entry.path());
        }
    }
    files.sort();
    Ok(files)
}

/// Rust for a list of each file's path within `folder`, and its text.
fn listing(folder: &Path) -> io::Result<String> {
    let mut code = String::new();
    for path in files_in(folder)? {
        let name = path.strip_prefix(folder).expect("it is in the folder");
        let name = name.to_string_lossy().replace('\\', "/");
        code += &format!("({name:?}, include_str!({path:?})),\n");
    }
    for name in BORROWED.iter().filter(|_| folder.ends_with("ppu")) {
        code +=
            &format!("({name:?}, include_str!({:?})),\n", folder.with_file_name("spu").join(name));
    }
    let forwarding = fs::read_to_string(folder.join("forwarding.txt"))?;
    for mut words in
        forwarding.lines().filter(|line| !line.starts_with('#')).map(str::split_whitespace)
    {
        let text = format!("#include <{}>\n", words.next().unwrap_or_default());
        code.extend(words.map(|name| format!("(\"include/{name}\", {text:?}),\n")));
    }
    Ok(format!("&[\n{code}]"))
}

fn main() -> io::Result<()> {
    let folder = |name| PathBuf::from(env::var_os(name).expect("Cargo sets it"));
    let root = folder("CARGO_MANIFEST_DIR");
    for side in ["spu", "ppu"] {
        println!("cargo::rerun-if-changed={side}");
        fs::write(folder("OUT_DIR").join(format!("{side}.rs")), listing(&root.join(side))?)?;
    }
    // A published crate has no neighbours, and there the version tells builds apart.
    let mut hasher = DefaultHasher::new();
    env!("CARGO_PKG_VERSION").hash(&mut hasher);
    for neighbour in ["../cc/src", "../src"].into_iter().filter(|own| root.join(own).is_dir()) {
        println!("cargo::rerun-if-changed={neighbour}");
        for path in files_in(&root.join(neighbour))? {
            fs::read(path)?.hash(&mut hasher);
        }
    }
    println!("cargo::rustc-env=BACK_END_FINGERPRINT={:016x}", hasher.finish());
    Ok(())
}
