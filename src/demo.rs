//! `cellsim demo`.

use crate::options::host_threads;
use crate::{Exit, print, progress, report};
use cellsim_core::Machine;
use cellsim_files::Result;
use cellsim_reports::{Section, Table, duration};
use cellsim_workloads::Study;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Demo {
    /// The folder for index.html and the charts
    #[arg(long, value_name = "DIR", default_value = "cellsim-demo")]
    out: PathBuf,
}

impl Demo {
    pub fn execute(self) -> Result<Exit> {
        report::prepare_folder(&self.out)?;
        let study = Study::new(Machine::default());
        let job = study.load("apriori", &[])?;
        let curve = progress::show(&study.monitor, || study.curve(&*job))?;

        let (mut native, mut itemsets) =
            (Table::new(["Native threads", "host time"]), String::new());
        for threads in [1, 2, 4, 8].into_iter().filter(|threads| *threads <= host_threads()) {
            let measured = study.time_natively(&*job, threads)?;
            native.push([threads.to_string(), duration(measured.seconds)]);
            itemsets = measured.result["itemsets"].to_string();
        }
        let found = format!("DDCapriori finds {itemsets} frequent itemsets in {}.", job.input());
        print(format_args!("{found}\n\n{}\n{}\n\n{native}\n", curve.table(), curve.explanation()))?;

        let mut sections = curve.sections();
        sections[0].paragraphs.insert(0, found);
        let caution = "The same source on this host's threads. These are host times, the median of three runs; all others on this page are simulated.";
        sections.push(Section::new("Natively").text(caution).table(native));
        let path =
            report::page("DDCapriori on a simulated Cell", &study.machine, &job.input(), sections)
                .save(&self.out)?;
        print(format_args!("Charts: {}\n", path.display()))?;
        Ok(Exit::Done)
    }
}
