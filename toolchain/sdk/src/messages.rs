//! Clang's messages, as the user should see them.

use std::collections::BTreeSet;

/// Clang is given `main` under this name, since it would refuse an SPU's parameters.
const HIDDEN_MAIN: &str = "__spu_main";
const NO_RETURN: &str = ": warning: non-void function does not return a value";

/// The lines from the start of `main` to that of the next function in its file.
fn lines_of_main(ir: &str) -> Option<std::ops::Range<usize>> {
    fn field<'a>(node: &'a str, name: &str) -> Option<&'a str> {
        node.split_once(name)?.1.split([',', ')']).next()
    }
    let start = |node| field(node, " line: ")?.parse::<usize>().ok();
    let functions = || ir.lines().filter(|line| line.contains("= distinct !DISubprogram("));
    let main = functions().find(|node| node.contains(&format!("(name: \"{HIDDEN_MAIN}\"")))?;
    let neighbours = functions().filter(|node| field(node, " file: ") == field(main, " file: "));
    let first = start(main)?;
    Some(first..neighbours.filter_map(start).filter(|own| *own > first).min().unwrap_or(usize::MAX))
}

/// Gives `main` its name back, and lets it end without a `return`. Without `ir` there were errors.
pub(crate) fn tidy(messages: &str, ir: Option<&str>) -> String {
    let main = match ir {
        Some(ir) if messages.contains(NO_RETURN) => lines_of_main(ir).unwrap_or_default(),
        _ => 0..usize::MAX,
    };
    let is_about_main = |line: &str| {
        let number = line
            .split_once(NO_RETURN)
            .and_then(|(place, _)| place.rsplit(':').nth(1)?.parse().ok());
        number.is_some_and(|number| main.contains(&number))
    };
    let (mut kept, mut hides) = (String::new(), false);
    for line in messages.lines() {
        let starts_message = [": warning: ", " error: "].iter().any(|word| line.contains(word));
        if starts_message || line.starts_with("In file included from ") {
            hides = is_about_main(line);
        } else if line.contains(": note: expanded from ")
            && line.starts_with("<command line>")
            && line.ends_with("'main'")
        {
            hides = true;
        }
        let is_count =
            line.ends_with(" generated.") && line.starts_with(|c: char| c.is_ascii_digit());
        if !hides && !is_count {
            kept += &line
                .replace(HIDDEN_MAIN, "main")
                .replace(|c: char| c.is_control() && c != '\t', "?");
            kept.push('\n');
        }
    }
    kept.trim_end().into()
}

/// What a note on one form of an intrinsic says of the call.
fn misfit(note: &str) -> Option<String> {
    let Some((_, conversion)) = note.split_once("no known conversion from '") else {
        return Some(format!("{} given", note.split_once(", but ")?.1.strip_suffix(" provided")?));
    };
    let (ty, which) = (conversion.split_once('\'')?.0, conversion.rsplit_once(" for ")?.1);
    Some(format!("the {} is '{ty}'", which.split(';').next()?))
}

/// Leaves out the notes on the macros in `sdk`, and sums up those on an intrinsic's many forms.
pub(crate) fn without_inner_notes(messages: &str, sdk: &str) -> String {
    let (mut kept, mut hides, mut misfits) = (String::new(), false, BTreeSet::new());
    for line in messages.lines().chain([""]) {
        if !line.starts_with(' ') && !line.trim_start_matches(char::is_numeric).starts_with(" |") {
            let note = line.split_once(": note: ").filter(|(place, _)| place.starts_with(sdk));
            let inner = note.map(|(_, note)| note).filter(|note| {
                note.starts_with("candidate ") || note.starts_with("expanded from macro ")
            });
            hides = inner.is_some();
            misfits.extend(inner.and_then(misfit));
            if !hides && !misfits.is_empty() {
                let all = Vec::from_iter(std::mem::take(&mut misfits)).join(", ");
                kept += &format!(
                    "note: no form of it takes these arguments: {all}; cast a vector, or make one with spu_splats\n"
                );
            }
        }
        if !hides {
            kept += line;
            kept.push('\n');
        }
    }
    kept.trim_end().into()
}
