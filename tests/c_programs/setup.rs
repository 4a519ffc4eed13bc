//! Finding and installing Clang. These tests have a pip of their own, which fetches nothing.

use crate::common::Scratch;
use crate::{SET_UP, project, within};

/// Leaves no Clang to be found, and only the shell's own commands and a few tools on the path.
const BARE: &str = r#"
mkdir -p bin; for tool in cat chmod mkdir sleep; do ln -sf "$(command -v $tool)" bin; done
[ -z "$CELLSIM_HOME" ] || { mkdir -p cache/cellsim; ln -sf "$CELLSIM_HOME/spu" cache/cellsim; export XDG_CACHE_HOME=$PWD/cache; }
unset CELLSIM_CLANG CELLSIM_HOME; export XDG_DATA_HOME=$PWD/data PATH=$PWD/bin
"#;

/// With `clang.sh`, which runs the Clang that the other tests use, and a `pip.sh` that installs it.
fn machine() -> Scratch {
    let real = SET_UP.trim_end().split_once(", in ").unwrap().1;
    let clang = format!(
        "#!/bin/sh\nexec '{real}' {} \"$@\"\n",
        if real.ends_with("zig") { "clang" } else { "" }
    );
    let pip = r#"#!/bin/sh
case "$*" in *--version) exit 0 ;; esac
echo "$*" >> pip.log
while [ "$1" != --target ]; do shift; done
mkdir -p "$2/ziglang"; sleep 0.2
[ -f offline ] && { echo "ERROR: no matching distribution" >&2; exit 1; }
{ echo '#!/bin/sh'; echo shift; cat clang.sh; } > "$2/ziglang/zig"; chmod +x "$2/ziglang/zig"
"#;
    let files = [
        ("clang.sh", &clang[..]),
        ("pip.sh", pip),
        ("p.c", "int main(void) { return 7; }\n"),
        ("p.s", "stop 0x2001\n"),
    ];
    project(&files)
}

const WITH_PIP: &str = "cat pip.sh > bin/python3; chmod +x bin/python3";

#[test]
fn without_clang_c_names_the_setup_and_assembly_still_works() {
    let folder = machine();
    folder.write("class/a.c", "int main(void) {}\n");
    for command in ["cc p.c", "cellsim exec p.c", "cellsim grade simd class"] {
        within(&folder, &format!("{BARE}{command}")).says(2, &["`cellsim setup`"]);
    }
    within(&folder, &format!("{BARE}cellsim setup")).says(1, &["pip was not found"]);
    let ran =
        within(&folder, &format!("{BARE}cc -c p.s && cc -nostdlib p.o && cellsim exec a.out"));
    assert!(ran.stdout.contains("exit status 1"), "{}", ran.stderr);
}

#[test]
fn two_setups_at_once_install_the_pinned_version_once() {
    let folder = machine();
    let script = "cellsim setup & cellsim setup && wait $! && cellsim setup && cellsim exec p.c";
    let ran = within(&folder, &format!("{BARE}{WITH_PIP}; {script}"));
    assert!(ran.code == 0 && ran.stdout.contains("exit status 7"), "{}", ran.stderr);
    let calls = folder.read("pip.log");
    assert!(calls.lines().count() == 1 && calls.ends_with(" ziglang==0.17.1\n"), "{calls}");
}

#[test]
fn a_failed_setup_shows_pips_reason_and_leaves_no_half() {
    let folder = machine();
    folder.write("offline", "");
    within(&folder, &format!("{BARE}{WITH_PIP}; cellsim setup"))
        .says(1, &["no matching distribution"]);
    let left = std::fs::read_dir(folder.path("data/cellsim")).unwrap();
    assert!(left.map(|entry| entry.unwrap().path()).all(|path| !path.is_dir()));
}

#[test]
fn an_installed_or_a_named_clang_serves_unless_it_is_too_old() {
    let folder = machine();
    let tools = "cat clang.sh > bin/clang-17; printf '#!/bin/sh\\necho clang version 13.0.1\\n' > bin/clang; chmod +x bin/clang*";
    let run = |script: &str| within(&folder, &format!("{BARE}{tools}; {script}"));
    assert!(run("cellsim exec p.c").stdout.contains("exit status 7"));
    assert!(
        run("export CELLSIM_CLANG=bin/clang-17; cellsim setup").stdout.contains("bin/clang-17")
    );
    run("export CELLSIM_CLANG=clang; cc p.c").says(2, &["CELLSIM_CLANG", "version 14"]);
}
