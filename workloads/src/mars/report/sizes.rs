//! The experiments that the paper shows at three sizes.

use super::rules::{extremes, gains_most_on_computing, io_dominates};
use super::{APPLICATIONS, Application, PHASES, chart, cycles, load, method, size, times};
use crate::Study;
use cellsim_files::Result;
use cellsim_reports::{Chart, Section, Style, Table, Verdict, duration, percent, significant};

const CLASSES: [&str; 3] = ["S", "M", "L"];

/// One application at one size.
struct Run {
    application: Application,
    class: usize,
    input: String,
    phases: [f64; 4],
    seconds: f64,
    ppe_seconds: f64,
}

impl Run {
    /// The paper calls only these two memory-intensive.
    fn is_memory_intensive(&self) -> bool {
        matches!(self.application, Application::StringMatch | Application::InvertedIndex)
    }

    fn gain(&self) -> f64 {
        self.ppe_seconds / self.seconds
    }

    fn share(&self, phase: usize) -> f64 {
        self.phases[phase] / self.phases.iter().sum::<f64>()
    }
}

pub(super) fn sections(study: &Study) -> Result<[Section; 2]> {
    let mut runs = Vec::new();
    for application in APPLICATIONS {
        let cases = [0, 1, 2];
        // The papers' sizes fit the host's memory only one at a time.
        for classes in cases.chunks(if study.full { 1 } else { 3 }) {
            let job = |class: &usize| {
                load(study, application, &["--size", size(study, application, *class)], &[])
            };
            let jobs = classes.iter().map(job).collect::<Result<Vec<_>>>()?;
            let pairs =
                jobs.iter().flat_map(|job| [(&**job, study.machine.spe_count()), (&**job, 0)]);
            let measured = study.simulate_all(&pairs.collect::<Vec<_>>())?;
            for ((&class, job), [spes, ppe]) in
                classes.iter().zip(&jobs).zip(measured.as_chunks().0)
            {
                let (input, phases) = (job.input(), PHASES.map(|phase| cycles(spes, &[phase])));
                runs.push(Run {
                    application,
                    class,
                    input,
                    phases,
                    seconds: spes.seconds,
                    ppe_seconds: ppe.seconds,
                });
            }
        }
    }
    let input = match study.full {
        true => "synthetic data of the paper's sizes S, M and L",
        false => {
            "synthetic data of three sizes in the proportions of the paper's S, M and L, but smaller"
        }
    };
    let not_timed = "transposing the second matrix; putting results in order for their files";
    let with = |section: Section, more| {
        section.method(input, method(study, more)).fact("Not timed", not_timed)
    };
    Ok([with(against_ppe(&runs), "against --spes 0"), with(phases(&runs), "each --size")])
}

fn against_ppe(runs: &[Run]) -> Section {
    let computing =
        extremes(runs.iter().filter(|run| run.application.reads_matrices()).map(Run::gain));
    let memory = extremes(runs.iter().filter(|run| run.is_memory_intensive()).map(Run::gain));
    let mut bars = chart("SPEs against the PPE alone", "Speed-up in simulated time (times)");
    for (class, name) in CLASSES.iter().enumerate() {
        bars = bars.with_values(
            *name,
            Style::Bars,
            runs.iter().filter(|run| run.class == class).map(Run::gain),
        );
    }
    let mut table = Table::new(["Application", "size", "input", "SPEs", "PPE alone", "speed-up"]);
    for run in runs {
        let names = [run.application.name(), CLASSES[run.class].into(), run.input.clone()];
        table.push(
            names
                .into_iter()
                .chain([run.seconds, run.ppe_seconds].map(duration))
                .chain([significant(run.gain())]),
        );
    }
    let measured = format!(
        "Over the same pipeline on the PPE, the SPEs gain {} on the two compute-bound jobs, and {} on string match and the inverted index.",
        times(computing),
        times(memory)
    );
    Section::new("Against the PPE")
        .text("The paper compares two frameworks. This compares one with itself, within the simulated machine, whose CPU is the PPE. The PPE's vector kernels are timed as if scheduled by hand. Compiled C takes twice as long on string match, which would raise that gain.")
        .finding("The accelerator gains on every job, and most on the compute-bound ones.", measured, Verdict::of_extension(gains_most_on_computing(computing, memory)))
        .rule("At every size, each compute-bound job gains more than each memory-intensive one, and those gain too.")
        .chart(bars)
        .table(table)
}

fn phases(runs: &[Run]) -> Section {
    let names = runs.iter().map(|run| format!("{} {}", run.application.name(), CLASSES[run.class]));
    let mut stacked =
        Chart::new("Time in each phase", "Application and size", "Share of simulated time (%)")
            .categories(names);
    for (phase, label) in ["I/O", "Map", "Sort", "Reduce"].into_iter().enumerate() {
        stacked = stacked.with_values(
            label,
            Style::Stack,
            runs.iter().map(|run| 100.0 * run.share(phase)),
        );
    }
    let bound: Vec<_> = runs.iter().filter(|run| run.is_memory_intensive()).collect();
    let describe = |sizes: &[&Run]| {
        let shares: Vec<_> = sizes.iter().map(|run| percent(run.share(0))).collect();
        format!("{} of {}", shares.join(", "), sizes[0].application.name())
    };
    let shares: Vec<_> = bound.chunks(CLASSES.len()).map(describe).collect();
    let lengths: Vec<_> = bound.iter().map(|run| run.phases).collect();
    Section::new("Phases")
        .text(
            "I/O is the PPE copying the input from the file cache, and the result to it. No disk is \
             simulated, and a Cell has no bus to a graphics card to cross.",
        )
        .finding("I/O dominates the two memory-intensive jobs.", format!("At S, M and L, I/O takes {}.", shares.join(", and ")), Verdict::of(io_dominates(&lengths)))
        .rule("I/O is the longest phase of string match and of the inverted index, at every size.")
        .chart(stacked)
}
