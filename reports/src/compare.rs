//! Which cycles moved between two runs, or two sweeps.

use crate::{Table, duration, run, thousands};
use cellsim_core::Stats;
use cellsim_files::{Error, Result, Row, Text, separator_of};
use serde_json::{Value, json};
use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::rc::Rc;

/// The most points of two sweeps that the text lists.
const MOST_ROWS: usize = 200;

/// The points of a sweep share these names.
type Parts = Vec<(Rc<str>, f64)>;

/// One run, or one point of a sweep.
#[derive(Clone, Default)]
pub struct Account {
    /// A point's value on each axis.
    place: BTreeMap<String, String>,
    cycles: u64,
    seconds: f64,
    /// The cycles of each class and each phase, by the names of their columns in `results.csv`.
    parts: Parts,
    /// The build that made a point. The first release recorded none.
    build: Option<String>,
    workload: Option<String>,
    /// Why the run did not finish.
    fault: Option<String>,
}

impl Account {
    /// That of a run's statistics.
    pub fn of(stats: &Stats, seconds: f64) -> Account {
        let phases = stats
            .phases
            .iter()
            .map(|own| (format!("phase.{}", own.name.to_lowercase()), own.cycles.0 as f64));
        // An SPE that a program never started would only thin the mean.
        let used = stats
            .cores
            .iter()
            .enumerate()
            .filter(|(index, own)| *index == 0 || own.instructions > 0);
        let parts = run::classes(&Vec::from_iter(used.map(|(_, own)| *own)))
            .chain(phases)
            .map(|(name, cycles)| (name.into(), cycles))
            .collect();
        Account { cycles: stats.cycles.0, seconds, parts, ..Account::default() }
    }

    fn of_json(run: &Value) -> Option<Account> {
        run["cycles"].as_u64()?;
        let [workload, fault] =
            [&run["workload"], &run["fault"]["kind"]].map(|own| own.as_str().map(Into::into));
        Some(Account { workload, fault, ..Account::of(&run::stats(run), run["seconds"].as_f64()?) })
    }

    /// Reads what `--json` printed.
    pub fn read(text: &Text) -> Result<Account> {
        let run: Value = serde_json::from_str(&text.content).map_err(|error| {
            text.error(error.line(), format!("is not whole JSON ({error}); save the run again"))
        })?;
        let name = &text.name;
        if run["format"].as_u64() > Some(1) {
            return Err(Error::input(format!(
                "{name}: is from a later cellsim; use that to compare it"
            )));
        }
        Account::of_json(&run).ok_or(Error::input(format!(
            "{name}: has no cycles; give the `--json` output of a simulated run, a trace or a sweep's folder"
        )))
    }

    /// Reads the simulated points of a sweep, from its `results.csv`.
    pub fn read_sweep(path: &Path) -> Result<Vec<Account>> {
        let text = Text::read(path)?;
        let refuse = |why: &dyn std::fmt::Display| {
            Error::input(format!(
                "{}: {why}; give the results.csv of a sweep, as cellsim wrote it",
                text.name
            ))
        };
        let mut rows = text.rows(separator_of(&text).unwrap_or(b','));
        let is_header = |row: &Result<Row>| {
            row.as_ref()
                .map_or(true, |row| row.fields().any(|own| own.eq_ignore_ascii_case("cycles")))
        };
        let header = rows.find(is_header).transpose()?;
        let names: Vec<Rc<str>> =
            header.iter().flat_map(Row::fields).map(|name| name.to_lowercase().into()).collect();
        // An axis may be called `cycles` too.
        let axes =
            names.windows(2).rposition(|pair| (&*pair[0], &*pair[1]) == ("cycles", "seconds"));
        let axes = axes.ok_or(refuse(&"has no columns `cycles` and `seconds`"))?;
        let is_part =
            |name: &str| ["ppe.", "spe.", "phase."].iter().any(|start| name.starts_with(start));
        let has = |wanted: &str| names.iter().any(|name| &**name == wanted);
        let is_old = !has("build") && !names.iter().skip(axes).any(|name| is_part(name));
        if let Some((lost, _)) = run::classes(&[]).find(|class| !is_old && !has(&class.0)) {
            return Err(refuse(&format_args!("has no column `{lost}`")));
        }
        let stored =
            if is_old { stored_points(&path.with_file_name("points")) } else { HashMap::new() };
        let mut accounts = Vec::new();
        for row in rows {
            let row = row?;
            let fields = || names.iter().zip(row.fields());
            let field = |wanted: &str| {
                fields().skip(axes).find(|own| &**own.0 == wanted).map_or("", |own| own.1)
            };
            if field("cycles").is_empty() {
                continue;
            }
            let unreadable = |name: &str| {
                refuse(&format_args!("line {} has no plain number for `{name}`", row.line))
            };
            let cycles = field("cycles").parse().map_err(|_| unreadable("cycles"))?;
            let seconds = field("seconds").parse().map_err(|_| unreadable("seconds"))?;
            let parts = fields().skip(axes).filter(|(name, _)| is_part(name));
            let parts = parts.map(|(name, value)| {
                Ok((name.clone(), value.parse().map_err(|_| unreadable(name))?))
            });
            let parts = parts.collect::<Result<Parts>>()?;
            accounts.push(Account {
                place: fields()
                    .take(axes)
                    .map(|(name, value)| (name.to_string(), value.into()))
                    .collect(),
                cycles,
                seconds,
                parts: stored
                    .get(&(cycles, field("instructions").into()))
                    .cloned()
                    .unwrap_or(parts),
                build: Some(field("build").into()),
                ..Account::default()
            });
        }
        Ok(accounts)
    }

    fn label(&self) -> String {
        self.place
            .iter()
            .map(|(axis, value)| format!("{axis} = {value}"))
            .collect::<Vec<_>>()
            .join(", ")
    }
}

/// The first release's table has no classes, so they come from its points, by cycles and instructions.
fn stored_points(folder: &Path) -> HashMap<(u64, String), Parts> {
    let point = |entry: std::fs::DirEntry| {
        let stored: Value = serde_json::from_slice(&std::fs::read(entry.path()).ok()?).ok()?;
        let account = Account::of_json(&stored["run"])?;
        Some(((account.cycles, stored["run"]["instructions"].to_string()), account.parts))
    };
    folder.read_dir().into_iter().flatten().flatten().filter_map(point).collect()
}

/// The parts that differ, with the greatest change first.
fn moved(both: [&Account; 2]) -> Vec<(&str, [f64; 2])> {
    let mut parts = BTreeMap::<&str, [f64; 2]>::new();
    for (side, account) in
        both.iter().enumerate().filter(|_| both.iter().all(|own| !own.parts.is_empty()))
    {
        account
            .parts
            .iter()
            .for_each(|(name, cycles)| parts.entry(name).or_default()[side] = *cycles);
    }
    let mut parts: Vec<_> =
        parts.into_iter().filter(|(_, [old, new])| (new - old).abs() >= 0.5).collect();
    parts.sort_by_key(|(_, [old, new])| std::cmp::Reverse((new - old).abs() as u64));
    parts
}

fn change([old, new]: [f64; 2]) -> String {
    format!("{}{}", if new < old { "-" } else { "+" }, thousands((new - old).abs().round() as u64))
}

fn figures(cycles: [f64; 2]) -> [String; 3] {
    [thousands(cycles[0].round() as u64), thousands(cycles[1].round() as u64), change(cycles)]
}

fn relative([before, after]: [&Account; 2]) -> String {
    format!("{:+.1}%", 100.0 * (after.seconds / before.seconds.max(f64::MIN_POSITIVE) - 1.0))
}

/// The class that moved most: on the SPEs if any did there, as the PPE mostly waits for them.
fn main_cause(both: [&Account; 2]) -> Option<String> {
    let parts = moved(both);
    let on = |side| parts.iter().find(|(name, _)| name.starts_with(side));
    on("spe.").or(on("ppe.")).map(|(name, cycles)| format!("{name} {}", change(*cycles)))
}

fn one_pair(both: [&Account; 2]) -> String {
    let mut table = Table::new(["Cycles", "first", "second", "change"]);
    let (whole, mut parts) = (("whole run", both.map(|own| own.cycles as f64)), moved(both));
    parts.sort_by_key(|(name, _)| name.split('.').next());
    for (name, cycles) in std::iter::once(whole).chain(parts) {
        table.push(std::iter::once(name.to_owned()).chain(figures(cycles)));
    }
    let cause = main_cause(both).map_or("No class of cycles moved.".into(), |cause| {
        format!(
            "The greatest move is {cause}. The figures of `spe` are the mean of the SPEs that ran."
        )
    });
    let [old, new] = both.map(|own| duration(own.seconds));
    format!("The first took {old} and the second {new} ({}). {cause}\n\n{table}", relative(both))
}

fn many_pairs(pairs: &[[&Account; 2]]) -> String {
    let mut table = Table::new(["Point", "first", "second", "change", "time", "greatest move"]);
    let changed = pairs
        .iter()
        .filter(|both| both[0].cycles != both[1].cycles || main_cause(**both).is_some());
    for both in changed.clone().take(MOST_ROWS) {
        let cycles = figures(both.map(|own| own.cycles as f64));
        let rest = [relative(*both), main_cause(*both).unwrap_or_default()];
        table.push(std::iter::once(both[0].label()).chain(cycles).chain(rest));
    }
    match changed.count() {
        0 => format!("No cycle moved in the {} points that both have.\n", pairs.len()),
        count => format!(
            "Cycles moved in {count} of the {} points that both have.{}\n\n{table}",
            pairs.len(),
            if count > MOST_ROWS { " --json lists them all." } else { "" }
        ),
    }
}

/// What changed, as text or as JSON. Points are paired by their values on the axes.
pub fn compare(
    first: &[Account],
    second: &[Account],
    this_build: &str,
    as_json: bool,
) -> Result<String> {
    let places: HashMap<_, _> = second.iter().map(|own| (&own.place, own)).collect();
    let pairs: Vec<[&Account; 2]> = match (first, second) {
        ([only], [other]) => vec![[only, other]],
        _ => first.iter().filter_map(|own| Some([own, *places.get(&own.place)?])).collect(),
    };
    let mut text = match &pairs[..] {
        [] => {
            return Err(Error::input(
                "the two have no simulated point in common; compare two runs, or two sweeps with the same axes",
            ));
        }
        [both] => one_pair(*both),
        _ => many_pairs(&pairs),
    };
    let mut notes = Vec::new();
    if let [Some(one), Some(other)] = pairs[0].map(|own| own.workload.as_ref())
        && one != other
    {
        notes.push(format!("These are different workloads, {one} and {other}."));
    }
    for (name, side) in [("first", first), ("second", second)] {
        let faults = side.iter().filter_map(|own| own.fault.as_ref());
        notes.extend(faults.map(|kind| {
            format!("The {name} did not finish ({kind}), so its time is not that of the whole job.")
        }));
        let foreign =
            side.iter().filter(|own| own.build.as_ref().is_some_and(|build| build != this_build));
        let counts = [
            (foreign.count(), "from another build of cellsim"),
            (side.len().saturating_sub(pairs.len()), "that the other lacks"),
        ];
        let counts = counts.into_iter().filter(|own| own.0 > 0);
        notes
            .extend(counts.map(|(count, what)| format!("The {name} has {count} point(s) {what}.")));
    }
    text.insert_str(0, &notes.iter().map(|note| format!("{note}\n")).collect::<String>());
    let point = |both: &[&Account; 2]| {
        let parts: Value =
            moved(*both).into_iter().map(|(name, cycles)| (name, json!(cycles))).collect();
        let (cycles, seconds) = (both.map(|own| own.cycles), both.map(|own| own.seconds));
        json!({"axes": both[0].place, "cycles": cycles, "seconds": seconds, "moved": parts})
    };
    let object = || json!({"format": 1, "points": pairs.iter().map(point).collect::<Value>(), "notes": notes});
    Ok(if as_json { format!("{:#}\n", object()) } else { text })
}
