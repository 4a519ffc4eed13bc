//! Prints how a run went, as text or as JSON, and picks the exit code.

use crate::{Exit, print, tell};
use cellsim_core::{Activity, CoreId, FaultKind, Options, Outcome, ProfileLine, Stats, Work};
use cellsim_files::Result;
use cellsim_reports::{Table, duration, memory_load, percent, significant, thousands};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

/// The version of the JSON object.
const FORMAT: u32 = 1;
/// The text leaves out an activity that never reaches this share of a core's cycles.
const NEGLIGIBLE: f64 = 0.0005;

pub enum Form {
    Text,
    Json,
    /// Text on standard error, because the result itself went to standard output.
    Aside,
}

pub struct Account<'a> {
    pub workload: &'a str,
    pub input: String,
    /// Doubts about the input, which have been shown already.
    pub notes: Vec<String>,
    pub options: &'a Options,
    /// Each path of `--set`, with its value.
    pub overrides: Value,
    pub host_time: Duration,
    /// The result as JSON and as text.
    pub result: Option<(Value, String)>,
    pub outcome: Outcome<()>,
}

fn cores_json(cores: &[Work]) -> Value {
    let core = |(index, work): (usize, &Work)| json!({"name": CoreId::from_index(index).to_string(), "instructions": work.instructions, "breakdown": work});
    cores.iter().enumerate().map(core).collect()
}

fn share(part: u64, whole: u64) -> f64 {
    part as f64 / whole.max(1) as f64
}

impl Account<'_> {
    pub fn print(self, form: Form) -> Result<Exit> {
        self.print_with(form, None)
    }

    /// For a whole program, which has read those files.
    pub fn print_process(self, form: Form, inputs: &[PathBuf]) -> Result<Exit> {
        self.print_with(form, Some(inputs))
    }

    fn print_with(self, form: Form, inputs: Option<&[PathBuf]>) -> Result<Exit> {
        self.outcome.warnings.iter().for_each(|warning| tell(format_args!("warning: {warning}")));
        match form {
            Form::Json => print(format_args!("{:#}\n", self.json(inputs)))?,
            Form::Text => print(self.text(inputs.is_some()))?,
            Form::Aside => tell(self.text(inputs.is_some()).trim_end()),
        }
        if let Err(fault) = &self.outcome.result {
            tell(format_args!("fault: {fault}"));
            return Ok(match fault.kind {
                FaultKind::Deadlock => Exit::Deadlock,
                FaultKind::CycleLimit => Exit::CycleLimit,
                _ => Exit::Fault,
            });
        }
        let objection = self.outcome.audit.and_then(|audit| audit.objection());
        Ok(objection.map_or(Exit::Done, |objection| {
            tell(format_args!("audit: {objection}"));
            Exit::Failed
        }))
    }

    fn json(&self, inputs: Option<&[PathBuf]>) -> Value {
        let (options, outcome) = (self.options, &self.outcome);
        let backend = if options.native { "native" } else { "cell" };
        let mut object = json!({"format": FORMAT, "version": env!("CARGO_PKG_VERSION"), "workload": self.workload, "backend": backend});
        let stats = outcome.stats.as_ref();
        if let Some(stats) = stats {
            object["machine"] = json!(options.machine.name);
            object["overrides"] = self.overrides.clone();
            object["spes"] = json!(options.spes);
            object["cycles"] = json!(stats.cycles);
            object["seconds"] = json!(options.machine.seconds(stats.cycles));
            object["instructions"] = json!(stats.instructions());
        }
        object["result"] = self.result.as_ref().map_or(json!({}), |(result, _)| result.clone());
        if let Some(stats) = stats {
            object["cores"] = cores_json(&stats.cores);
            let phases = stats.phases.iter().map(|phase| {
                json!({"name": phase.name, "cycles": phase.cycles, "dma_bytes": phase.dma_bytes, "cores": cores_json(&phase.cores)})
            });
            object["phases"] = phases.collect();
            object["dma"] = json!({
                "commands": stats.dma_commands,
                "bytes": stats.dma_bytes,
                "memory_busy_cycles": stats.memory_busy,
                "controllers_busy_cycles": stats.controllers_busy,
                "ring_busy_cycles": stats.ring_busy,
            });
        }
        let notes = self.notes.iter().map(|note| json!({"kind": "input", "message": note}));
        object["warnings"] = notes
            .chain(
                outcome
                    .warnings
                    .iter()
                    .map(|warning| json!({"kind": warning.kind, "message": warning.message})),
            )
            .collect();
        if let Err(fault) = &outcome.result {
            object["fault"] = json!({"kind": fault.kind, "message": fault.message});
        }
        if let Some(audit) = &outcome.audit {
            object["audit"] = json!(audit);
        }
        if let Some(stats) = stats.filter(|_| options.profile) {
            object["profile"] = json!(outcome.profile);
            object["advice"] = json!(cellsim_course::advise(stats, &outcome.profile));
        }
        object["host"] =
            json!({"seconds": self.host_time.as_secs_f64(), "threads": options.threads});
        if let Some(inputs) = inputs {
            object["host"]["files_read"] =
                inputs.iter().map(|path| path.to_string_lossy()).collect();
        }
        object
    }

    fn text(&self, is_process: bool) -> String {
        let (options, host) = (self.options, duration(self.host_time.as_secs_f64()));
        let mut text = format!("{} on {}\n", self.workload, self.input);
        if let Some((_, summary)) = self.result.as_ref().filter(|(_, summary)| !summary.is_empty())
        {
            text += &format!("{summary}\n");
        }
        let Some(stats) = &self.outcome.stats else {
            return text
                + &format!("\nHost time: {host}, natively on {} thread(s)\n", options.threads);
        };
        // A whole program starts as many SPEs as it likes.
        let is_shown =
            |&(index, work): &(usize, &Work)| index == 0 || !is_process || work.instructions > 0;
        let shown: Vec<_> = stats.cores.iter().enumerate().filter(is_shown).collect();
        let cores = match options.spes {
            _ if is_process && shown.len() == 1 => "the PPE alone".to_owned(),
            spes if is_process => format!("the PPE and {} of its {spes} SPEs", shown.len() - 1),
            0 => "the PPE alone (a coarser model than the SPEs')".to_owned(),
            1 => "1 SPE".to_owned(),
            spes => format!("{spes} SPEs"),
        };
        text += &format!(
            "\nSimulated time: {} on `{}` with {cores}\n{} cycles, {} instructions; host time {host}\n",
            duration(options.machine.seconds(stats.cycles)),
            options.machine.name,
            thousands(stats.cycles.0),
            thousands(stats.instructions()),
        );
        if stats.dma_commands > 0 {
            text += &format!(
                "DMA: {} commands, {} bytes, {} GB/s; {}\n",
                thousands(stats.dma_commands),
                thousands(stats.dma_bytes),
                significant(stats.dma_bytes as f64 / options.machine.seconds(stats.cycles) / 1e9),
                memory_load(stats, &options.machine),
            );
        }
        if let Some(audit) = &self.outcome.audit {
            text += &format!(
                "Audit: {} bytes of code, of {} declared; {} live registers\n",
                audit.code_bytes, audit.declared_code_bytes, audit.live_registers
            );
        }
        text += &format!("\n{}", breakdown_table(&shown));
        if stats.phases.len() > 1 {
            text += &format!("\n{}", self.phase_table(stats));
        }
        if options.profile {
            for (is_ppe, side) in [(true, "PPE "), (false, "SPE ")] {
                let own = self.outcome.profile.iter().filter(|line| line.is_ppe == is_ppe);
                let lines: Vec<_> = own.collect();
                let [line, function] = match is_process {
                    true => ["line", "function"].map(|heading| format!("{side}{heading}")),
                    false => ["Line", "Function"].map(String::from),
                };
                if !lines.is_empty() || !is_process && !is_ppe {
                    text += &format!("\n{}", profile_table(&line, &lines));
                }
                if lines.iter().any(|line| line.function.is_some()) {
                    text += &format!("\n{}", function_table(&function, &lines));
                }
            }
            for advice in cellsim_course::advise(stats, &self.outcome.profile) {
                text += &format!(
                    "\nUp to {} cycles: {}.\n",
                    thousands(advice.cycles_at_stake),
                    advice.message
                );
            }
        }
        text
    }

    fn phase_table(&self, stats: &Stats) -> Table {
        let mut table = Table::new(["Phase", "time", "share", "PPE busy", "SPEs busy"]);
        let busy = |cores: &[Work]| {
            let work: Work = cores.iter().copied().sum();
            if cores.is_empty() {
                "-".into()
            } else {
                percent(share(work.computing().0, work.cycles().0))
            }
        };
        for phase in &stats.phases {
            let time = duration(self.options.machine.seconds(phase.cycles));
            table.push([
                phase.name.clone(),
                time,
                percent(share(phase.cycles.0, stats.cycles.0)),
                busy(&phase.cores[..1]),
                busy(&phase.cores[1..]),
            ]);
        }
        table
    }
}

fn profile_table(heading: &str, lines: &[&ProfileLine]) -> Table {
    dearest(heading, lines.iter().map(|line| (&line.place[..], line.breakdown)).collect())
}

fn function_table(heading: &str, lines: &[&ProfileLine]) -> Table {
    let mut functions = BTreeMap::<&str, Work>::new();
    for line in lines {
        let unnamed = if line.is_ppe { "(library)" } else { "(assembly)" };
        *functions.entry(line.function.as_deref().unwrap_or(unnamed)).or_default() +=
            line.breakdown;
    }
    dearest(heading, functions.into_iter().collect())
}

fn dearest(heading: &str, mut parts: Vec<(&str, Work)>) -> Table {
    const SHOWN: usize = 15;
    parts.sort_by_key(|(_, work)| std::cmp::Reverse(work.cycles()));
    let total = parts.iter().map(|(_, work)| work.cycles().0).sum();
    let mut table = Table::new([heading, "instructions", "cycles", "share", "mostly"]);
    for (name, work) in parts.into_iter().take(SHOWN) {
        let (cycles, mostly) =
            (work.cycles().0, work.activities().max_by_key(|(_, cycles)| *cycles));
        let mostly = mostly.map_or("", |(activity, _)| {
            if activity == Activity::SingleIssue { "issue" } else { activity.name() }
        });
        table.push([
            name.into(),
            thousands(work.instructions),
            thousands(cycles),
            percent(share(cycles, total)),
            mostly.replace('_', " "),
        ]);
    }
    table
}

/// A column for each core, or for the mean of the SPEs when there are too many for a terminal.
fn breakdown_table(cores: &[(usize, &Work)]) -> Table {
    let mut columns: Vec<_> = cores
        .iter()
        .map(|(index, work)| (CoreId::from_index(*index).to_string(), **work))
        .collect();
    if columns.len() > 9 {
        columns.splice(1.., [("mean SPE".into(), cores[1..].iter().map(|(_, work)| **work).sum())]);
    }
    let mut table =
        Table::new(std::iter::once("Cycles").chain(columns.iter().map(|(name, _)| &name[..])));
    for &activity in Activity::ALL {
        let shares: Vec<f64> =
            columns.iter().map(|(_, work)| share(work[activity], work.cycles().0)).collect();
        if shares.iter().any(|share| *share >= NEGLIGIBLE) {
            table.push(
                std::iter::once(activity.name().replace('_', " "))
                    .chain(shares.into_iter().map(percent)),
            );
        }
    }
    table
}
