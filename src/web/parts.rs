//! The parts of the site that have to be built. Each is built once, into the user's cache.

use super::tools::{self, Node, TARGET, run};
use crate::c::compiler;
use cellsim_course::parts::Files;
use cellsim_files::{Error, Result, write_file};
use cellsim_sdk::tools::{cached, make_once};
use std::path::{Path, PathBuf};

type Source = (&'static str, &'static [u8]);

/// What `build.rs` has embedded, by path in the repository.
const SOURCES: &[Source] = include!(concat!(env!("OUT_DIR"), "/web_sources.rs"));
const PAGE: [&str; 2] = ["web/site/", "traces/viewer/"];
/// SIMD makes the interpreter several times as fast, and every current browser has it.
const FLAGS: &str = "-Ctarget-feature=+simd128";

fn sources(of_page: bool) -> Vec<Source> {
    // The traces' library embeds the viewer too.
    let is_wanted = |path: &str| match of_page {
        true => PAGE.iter().any(|own| path.starts_with(own)),
        false => !path.starts_with(PAGE[0]),
    };
    SOURCES.iter().copied().filter(|(path, _)| is_wanted(path)).collect()
}

/// A file that is right already keeps its time, so that Cargo builds only what has changed.
fn keep(path: &Path, bytes: &[u8]) -> Result<()> {
    if std::fs::read(path).is_ok_and(|own| own == bytes) { Ok(()) } else { write_file(path, bytes) }
}

/// The repository's manifest, with only the browser's crate as a member.
fn workspace(manifest: &[u8]) -> String {
    let manifest = String::from_utf8_lossy(manifest);
    let shared = manifest.lines().skip_while(|line| *line != "[workspace.package]");
    let lines =
        ["[workspace]", "members = [\"web/engine\"]", "resolver = \"3\""].into_iter().chain(shared);
    lines.map(|line| format!("{line}\n")).collect()
}

/// Lets `build` work on the sources in a folder that is kept, and that one process uses at a time.
fn with_sources(sources: &[Source], build: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    if !sources.iter().any(|(path, _)| path.starts_with("web/")) {
        return Err(Error::host(
            "this cellsim was built without the workbench's sources; install it from its repository, or use a release archive",
        ));
    }
    let (folder, lock) = (cached("web/sources", ())?, cached("web/building", ())?);
    let failed = |error| Error::host(format!("{}: cannot be written: {error}", lock.display()));
    std::fs::create_dir_all(&folder).map_err(failed)?;
    let lock = std::fs::File::create(&lock).map_err(failed)?;
    let _ = lock.lock();
    for (path, bytes) in sources {
        let own = (*path == "Cargo.toml").then(|| workspace(bytes));
        keep(&folder.join(path), own.as_ref().map_or(bytes, |own| own.as_bytes()))?;
    }
    build(&folder)
}

/// As it is: a built file may be packed, and a failure here is the host's.
fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(|error| Error::host(format!("{}: {error}", path.display())))
}

fn copy(from: PathBuf, to: PathBuf) -> Result<()> {
    write_file(&to, read(&from)?)
}

fn build_modules(folder: &Path, out: &Path) -> Result<()> {
    let mut cargo = tools::cargo()?;
    cargo.args([
        "build",
        "--package",
        "cellsim-web",
        "--examples",
        "--profile",
        "browser",
        "--target",
        TARGET,
        "--target-dir",
        "target",
    ]);
    // Panics name their files, and the site must not tell where it was built.
    let home = std::env::home_dir().unwrap_or(folder.into());
    cargo.env(
        "CARGO_ENCODED_RUSTFLAGS",
        format!("{FLAGS}\x1f--remap-path-prefix={}=~", home.display()),
    );
    run(
        cargo.current_dir(folder),
        "Compiling the simulator to WebAssembly, which takes a few minutes, once",
    )?;
    let built = folder.join("target").join(TARGET).join("browser/examples");
    copy(built.join("simulator.wasm"), out.join("simulator.wasm"))?;
    copy(built.join("compiler.wasm"), out.join("compiler/back-end.wasm"))?;
    let compiler = compiler();
    compiler.set_up()?;
    let [start, archive] = compiler.library_parts()?;
    write_file(&out.join("compiler/crt0.o"), start)?;
    write_file(&out.join("compiler/libc.a"), archive)
}

fn build_page(folder: &Path, out: &Path) -> Result<()> {
    let (node, folder) = (Node::find()?, folder.join(PAGE[0]));
    let install =
        ["ci", "--omit=dev", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline"];
    run(
        node.npm().args(install).current_dir(&folder),
        "Fetching the editor and the browser's Clang, 30 MB",
    )?;
    run(node.node().arg("build.mjs").arg(out).current_dir(&folder), "Bundling the page")
}

/// Every file in and below a folder.
fn read_all(top: &Path) -> Result<Files> {
    let mut files = Files::new();
    for entry in walkdir::WalkDir::new(top) {
        let path = entry.map_err(Error::host)?.into_path();
        if let (true, Ok(inner)) = (path.is_file(), path.strip_prefix(top)) {
            files.insert(inner.to_string_lossy().replace('\\', "/"), read(&path)?);
        }
    }
    Ok(files)
}

/// Tells a site that was built from other sources than this binary's.
pub fn fingerprint() -> String {
    use std::hash::{DefaultHasher, Hash, Hasher};
    let mut hasher = DefaultHasher::new();
    SOURCES.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// The modules and the page. A part that the cache lacks is built.
pub fn built() -> Result<Files> {
    let mut files = Files::new();
    for of_page in [true, false] {
        let (sources, name) = (sources(of_page), if of_page { "web/page" } else { "web/modules" });
        let (folder, build) =
            (cached(name, &sources)?, if of_page { build_page } else { build_modules });
        make_once(&folder, |out| with_sources(&sources, |from| build(from, out)))?;
        files.extend(read_all(&folder)?);
    }
    Ok(files)
}
