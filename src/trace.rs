//! `cellsim replay` and `cellsim trace`.

use crate::options::{MachineOptions, window};
use crate::outcome::{Account, Form};
use crate::{Exit, print, progress, tell};
use cellsim_core::{Cycle, Machine, Options, Outcome, SpeId};
use cellsim_files::{Output, Result};
use cellsim_reports::sweep::Checked;
use cellsim_traces::{Analysis, Format, Trace};
use serde_json::json;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Instant;

#[derive(clap::Args)]
pub struct Replay {
    /// A recorded trace, or one in the text form
    pub trace: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Only the recorded number can be replayed
    #[arg(long, value_name = "N")]
    spes: Option<usize>,
    #[command(flatten)]
    machine: MachineOptions,
}

impl Replay {
    pub fn inputs(&self) -> Vec<PathBuf> {
        std::iter::once(&*self.trace).chain(self.machine.file()).map(PathBuf::from).collect()
    }

    /// Finds what is wrong with a sweep's point, without running it.
    pub fn check(&self, recorded: &Machine) -> Result<Checked> {
        let mut checked = Checked::default();
        checked.machine = self.machine.load_or(recorded.clone())?;
        Ok(checked)
    }

    pub fn execute(self) -> Result<Exit> {
        let trace = Trace::open(&self.trace)?;
        let (header, machine) =
            (trace.header(), self.machine.load_or(trace.header().machine.clone())?);
        let spes = self.spes.unwrap_or(header.spes.min(machine.spe_count()));
        let (options, began) = (Options::simulated(machine, spes), Instant::now());
        let replay = progress::show(&options.monitor, || cellsim_traces::replay(&trace, &options))?;
        let (host_time, partial, recorded) =
            (began.elapsed(), replay.recorded.partial(), replay.recorded.cycles);
        partial.iter().for_each(|note| tell(format_args!("note: {note}")));
        let summary = match replay.is_estimate {
            true => format!(
                "This is an estimate: the trace was re-timed on another machine. The recorded run took {recorded} cycles."
            ),
            false => {
                format!("Replayed on the recorded machine, where the run took {recorded} cycles.")
            }
        };
        let result = json!({"estimate": replay.is_estimate, "partial": partial.is_some(), "recorded_cycles": recorded});
        let (workload, input, notes) =
            (&header.workload[..], header.input.clone(), Vec::from_iter(partial));
        let account = Account {
            workload,
            input,
            notes,
            options: &options,
            overrides: self.machine.overrides(&options.machine),
            host_time,
            result: Some((result, summary)),
            outcome: replay.outcome,
        };
        account.print(if self.json { Form::Json } else { Form::Text })
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum FormatName {
    /// JSON for Perfetto and chrome://tracing
    Perfetto,
    /// One SPE's pipeline, for Konata; needs --trace-detail
    Kanata,
    /// One SPE's issues and write-backs by cycle, as CSV; needs --trace-detail
    Issues,
    /// A row for each stretch of work, wait, transfer and message
    Csv,
    /// The text form, which can be edited and replayed
    Text,
    /// The recorded form
    Binary,
}

#[derive(clap::Subcommand)]
pub enum TraceCommand {
    /// Utilisation, stalls, load, DMA sizes, the critical path, and what limits the run
    Info {
        /// A trace
        trace: PathBuf,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// What changed between two runs, by phase and cause
    Diff {
        /// A trace
        before: PathBuf,
        /// Another
        after: PathBuf,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Write a page with a timeline and the chip's traffic
    View {
        /// A trace
        trace: PathBuf,
        /// The page [default: the trace's name with .html]
        #[arg(long, short, value_name = "FILE", visible_alias = "out")]
        output: Option<PathBuf>,
        /// Show only these cycles
        #[arg(long, value_name = "FROM:TO", value_parser = window)]
        window: Option<Range<Cycle>>,
    },
    /// Write a trace in another format
    Export {
        /// A trace
        trace: PathBuf,
        /// The format
        #[arg(long, value_enum, ignore_case = true)]
        format: FormatName,
        /// The file to write
        #[arg(long, short, value_name = "FILE")]
        output: PathBuf,
        /// The SPE of a Kanata or issue log
        #[arg(long, value_name = "N", default_value_t = 0)]
        spe: u8,
    },
}

fn analyse(path: &Path) -> Result<Analysis> {
    let analysis = Analysis::of(&Trace::open(path)?)?;
    analysis
        .ending
        .partial()
        .into_iter()
        .for_each(|note| tell(format_args!("note: {}: {note}", path.display())));
    Ok(analysis)
}

fn info(path: &Path, as_json: bool) -> Result<()> {
    let began = Instant::now();
    let analysis = analyse(path)?;
    let (header, mut outcome) = (&analysis.header, Outcome::of_host(Ok(())));
    outcome.stats = Some(analysis.stats.clone());
    let options = Options::simulated(header.machine.clone(), header.spes);
    let (notes, result) = (
        Vec::from_iter(analysis.ending.partial()),
        Some((analysis.json(), format!("{} events", analysis.events))),
    );
    let account = Account {
        workload: &header.workload,
        input: header.input.clone(),
        notes,
        options: &options,
        overrides: json!({}),
        host_time: began.elapsed(),
        result,
        outcome,
    };
    account.print(if as_json { Form::Json } else { Form::Text })?;
    if as_json { Ok(()) } else { print(format_args!("\n{}", analysis.text())) }
}

impl TraceCommand {
    pub fn execute(self) -> Result<Exit> {
        match self {
            TraceCommand::Info { trace, json } => info(&trace, json)?,
            TraceCommand::Diff { before, after, json } => {
                let (text, object) =
                    cellsim_traces::difference(&analyse(&before)?, &analyse(&after)?);
                print(if json { format!("{object:#}\n") } else { text })?;
            }
            TraceCommand::View { trace, output, window } => {
                let page = output.unwrap_or(trace.with_extension("html"));
                cellsim_traces::write_page(
                    &Trace::open(&trace)?,
                    window.unwrap_or(Cycle(0)..Cycle(u64::MAX)),
                    &Output::apart_from(&page, [&trace])?,
                )?;
                tell(format_args!("Wrote {}", page.display()));
            }
            TraceCommand::Export { trace, format, output, spe } => {
                let format = match format {
                    FormatName::Perfetto => Format::Perfetto,
                    FormatName::Kanata => Format::Kanata(SpeId(spe)),
                    FormatName::Issues => Format::Issues(SpeId(spe)),
                    FormatName::Csv => Format::Csv,
                    FormatName::Text => Format::Text,
                    FormatName::Binary => Format::Binary,
                };
                cellsim_traces::export(
                    &Trace::open(&trace)?,
                    format,
                    &Output::apart_from(&output, [&trace])?,
                )?;
            }
        }
        Ok(Exit::Done)
    }
}
