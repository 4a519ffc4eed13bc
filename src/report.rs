//! `cellsim report`.

use crate::options::{MachineOptions, host_threads};
use crate::{Exit, print, progress};
use cellsim_core::Machine;
use cellsim_files::{Error, Output, Result, shell_word};
use cellsim_reports::sweep::build_of;
use cellsim_reports::{Page, Section};
use cellsim_workloads::Study;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Report {
    /// A workload, or `all`
    name: String,
    /// The folder for index.html and the charts
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// A folder of the real data sets, in place of synthetic data
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// Use the papers' sizes
    #[arg(long)]
    full: bool,
    /// DDCapriori's minimum support, as for `run apriori` [default: 1%, or 0.1% with --full]
    #[arg(long, value_name = "N|SHARE|N%")]
    min_support: Option<String>,
    #[command(flatten)]
    machine: MachineOptions,
}

/// Finds out before a long run whether its page can be written.
pub fn prepare_folder(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder).map_err(|error| {
        Error::host(format!(
            "{}: cannot make the folder: {error}; choose another --out",
            folder.display()
        ))
    })?;
    Output::new(&folder.join("index.html")).map(drop)
}

/// The host's name and size.
pub fn host() -> String {
    format!(
        "{}, {} {}, {} core(s)",
        gethostname::gethostname().to_string_lossy(),
        std::env::consts::OS,
        std::env::consts::ARCH,
        host_threads()
    )
}

/// A page that says how it was made.
pub fn page(title: &str, machine: &Machine, input: &str, sections: Vec<Section>) -> Page {
    let preset = Machine::preset(&machine.name).unwrap_or_default();
    let changes: String =
        machine.changes_from(&preset).map(|(path, value)| format!(", {path} = {value}")).collect();
    let arguments: Vec<_> = crate::options::arguments().map(|word| shell_word(&word)).collect();
    let program = crate::sweep::own_path().unwrap_or_default();
    let (name, build) =
        (program.file_stem().unwrap_or_default().to_string_lossy(), build_of(&program));
    Page::new(title, sections)
        .fact(
            "Machine",
            format!(
                "{}: {} SPEs at {} GHz{changes}",
                machine.name,
                machine.spe_count(),
                machine.clock.core_ghz
            ),
        )
        .fact("Input", input)
        .fact("Host", host())
        .fact("Version", format!("cellsim {}, build {build}", env!("CARGO_PKG_VERSION")))
        .fact("Command", format!("{} {}", shell_word(&name), arguments.join(" ")))
}

impl Report {
    pub fn execute(self) -> Result<Exit> {
        let entries = match self.name.as_str() {
            "all" => crate::workloads::all(),
            name => std::slice::from_ref(crate::workloads::find(name)?),
        };
        if let Some(data) = self.data.as_ref().filter(|data| !data.is_dir()) {
            return Err(Error::input(format!(
                "{}: is not a folder; --data names the folder of data sets",
                data.display()
            )));
        }
        let mut study = Study::new(self.machine.load()?);
        (study.data, study.full) = (self.data, self.full);
        if self.min_support.is_some() && entries.iter().all(|entry| entry.name != "apriori") {
            return Err(Error::input(
                "--min-support is for DDCapriori; leave it out, or report `apriori`",
            ));
        }
        study.min_support = self.min_support;
        prepare_folder(&self.out)?;
        let mut sections = Vec::new();
        for entry in entries {
            for mut section in progress::show(&study.monitor, || (entry.report)(&study))? {
                section.title = format!("{}: {}", entry.name, section.title);
                for chart in &mut section.charts {
                    chart.title = format!("{}: {}", entry.name, chart.title);
                }
                section.findings.iter().try_for_each(|finding| {
                    print(format_args!("{}: {}\n", section.title, finding.verdict))
                })?;
                sections.push(section);
            }
        }
        let input = study.data.as_ref().map_or("embedded synthetic data".into(), |data| {
            format!("real data from {}", data.display())
        });
        let path =
            page(&format!("cellsim report: {}", self.name), &study.machine, &input, sections)
                .save(&self.out)?;
        print(format_args!("Wrote {}\n", path.display()))?;
        Ok(Exit::Done)
    }
}
