//! What outside scripts rely on: JSON fields with their types, options, and exit codes.
//!
//! A later release may add to the lists in `fixtures/contract.txt`, and may never take from them.

pub mod common;

use common::{Scratch, cellsim};
use serde_json::Value;
use std::collections::BTreeSet;

fn fields(path: &str, value: &Value, found: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Object(members) => {
            // A breakdown's classes are the same wherever it stands.
            let path = if path.ends_with(".breakdown") { "breakdown" } else { path };
            return members
                .iter()
                .for_each(|(name, value)| fields(&format!("{path}.{name}"), value, found));
        }
        Value::Array(items) if !items.is_empty() => {
            return items.iter().for_each(|item| fields(&format!("{path}[]"), item, found));
        }
        Value::Array(_) | Value::Null => return,
        Value::Bool(_) => "bool",
        Value::Number(_) => "number",
        Value::String(_) => "string",
    };
    found.insert(format!("{path}: {kind}"));
}

/// Every long option of every command, from its help.
fn options() -> BTreeSet<String> {
    fn below(words: &[&str], found: &mut BTreeSet<String>) {
        let help = cellsim(&[words, &["-h"]].concat()).stdout;
        let commands = help.split("Commands:\n").nth(1).unwrap_or_default().lines();
        for line in
            commands.take_while(|line| !line.is_empty()).filter(|line| !line.starts_with("   "))
        {
            let name = line.split_whitespace().next().filter(|name| *name != "help");
            name.into_iter().for_each(|name| below(&[words, &[name]].concat(), found));
        }
        let starts =
            help.lines().filter(|line| line.starts_with("  -") || line.starts_with("      --"));
        let long =
            starts.filter_map(|line| line.split_whitespace().find(|word| word.starts_with("--")));
        found.extend(
            long.filter(|option| *option != "--help")
                .map(|option| format!("{} {option}", words.join(" "))),
        );
    }
    let mut found = BTreeSet::new();
    below(&[], &mut found);
    found
}

#[test]
fn no_field_option_or_exit_code_is_lost() {
    let folder = Scratch::default();
    let program = |name: &str, text: &str| folder.write(name, text);
    let (trace, graph) = (
        folder.path("t"),
        program("g.dot", "digraph{node[Weight=2] a->b[Weight=9] a->b[Weight=1]}"),
    );
    let sums = program(
        "class/sum.s",
        "rdch $3,$ch29; rdch $4,$ch29; a $3,$3,$4; wrch $ch28,$3; stop 0x2000",
    );
    let assignment = program("a.ron", include_str!("fixtures/assignment-1.ron"));
    let mut found = options();
    for (name, code, command) in [
        ("run", 0, format!("run task-partition {graph} --audit --profile --trace {trace}")),
        ("apriori", 0, "run apriori --native --min-confidence 50%".into()),
        ("euler-parker", 0, "run euler-parker --native --limit 1".into()),
        ("word-count", 0, "run mars word-count --native --size 9KB".into()),
        ("string-match", 0, "run mars string-match --native --size 9KB".into()),
        ("inverted-index", 0, "run mars inverted-index --native --size 9KB".into()),
        ("page-view-count", 0, "run mars page-view-count --native --size 9KB".into()),
        ("page-view-rank", 0, "run mars page-view-rank --native --size 9KB".into()),
        ("similarity", 0, "run mars similarity --native --size 4".into()),
        ("matmul", 0, "run mars matmul --native --size 4".into()),
        ("task-partition", 0, "run task-partition --method girkar --max-expanded 1".into()),
        ("array-partition", 0, "run array-partition --queries 1".into()),
        ("exec", 0, format!("exec {sums} --mailbox 1 --mailbox 2")),
        ("run", 3, format!("exec {}", program("halt.s", "heq $0, $0"))),
        ("run", 4, format!("exec {sums}")),
        ("run", 5, format!("exec {} --max-cycles 999", program("loop.s", "l: ai $3,$3,1; br l"))),
        ("replay", 0, format!("replay {trace}")),
        ("trace info", 0, format!("trace info {trace}")),
        ("trace diff", 0, format!("trace diff {trace} {trace}")),
        ("validate", 0, "validate".into()),
        ("validate", 1, "validate --set pipeline.fixed_cycles=9".into()),
        ("lab list", 0, "lab list".into()),
    ] {
        let words: Vec<_> = command.split(' ').chain(["--json"]).collect();
        let mut object = cellsim(&words).json_after(code);
        let result = object.as_object_mut().and_then(|object| object.remove("result"));
        let shared = if result.is_some() { "run" } else { name };
        fields(shared, &object, &mut found);
        let own = if words[1] == "task-partition" {
            words[1]
        } else if words[0] == "exec" {
            "exec"
        } else {
            name
        };
        fields(&format!("{own} result"), &result.unwrap_or_default(), &mut found);
        found.extend(
            object["fault"]["kind"].as_str().map(|kind| format!("exit code {code}: {kind}")),
        );
    }
    cellsim(&["grade", &assignment, &folder.path("class"), "--out", &folder.path("marks")])
        .says(0, &[]);
    fields(
        "marks.json",
        &serde_json::from_str(&folder.read("marks/marks.json")).unwrap(),
        &mut found,
    );
    for wrong in [
        &["run", "nothing"][..],
        &["run", "apriori", "missing"],
        &["exec", &graph],
        &["run", "apriori", "--spes=9"],
    ] {
        let ran = cellsim(&[wrong, &["--json"]].concat());
        assert_eq!((ran.code, &ran.stdout[..]), (2, ""), "{wrong:?}");
    }

    let pinned: BTreeSet<String> =
        include_str!("fixtures/contract.txt").lines().map(String::from).collect();
    let listed =
        |lines: Vec<&String>| lines.iter().map(|line| format!("\n{line}")).collect::<String>();
    assert!(
        pinned.is_subset(&found),
        "these are lost:{}",
        listed(pinned.difference(&found).collect())
    );
    assert!(
        found.is_subset(&pinned),
        "pin these too:{}",
        listed(found.difference(&pinned).collect())
    );
}
