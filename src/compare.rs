//! `cellsim compare`.

use crate::sweep::own_path;
use crate::{Exit, print, tell};
use cellsim_files::{Error, Result, Text};
use cellsim_reports::compare::{Account, compare};
use cellsim_reports::sweep::build_of;
use cellsim_traces::{Analysis, Trace};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Compare {
    /// What `--json` printed, a trace, or a sweep's folder
    first: PathBuf,
    /// Another
    second: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

fn read(path: &Path) -> Result<Vec<Account>> {
    if path.is_dir() {
        return Account::read_sweep(&path.join("results.csv"));
    }
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv")) {
        return Account::read_sweep(path);
    }
    let opened = (path != Path::new("-")).then(|| Trace::open(path));
    if let Some(Ok(trace)) = &opened {
        let Analysis { stats, header, ending, .. } = Analysis::of(trace)?;
        ending
            .partial()
            .iter()
            .for_each(|note| tell(format_args!("note: {}: {note}", path.display())));
        return Ok(vec![Account::of(&stats, header.machine.seconds(stats.cycles))]);
    }
    let text = Text::read(path);
    match opened {
        Some(Err(error))
            if !text.as_ref().is_ok_and(|text| text.content.trim_start().starts_with('{')) =>
        {
            Err(Error::input(format!(
                "{error}\ncompare takes what `--json` printed, a trace, or a sweep's folder"
            )))
        }
        _ => Ok(vec![Account::read(&text?)?]),
    }
}

impl Compare {
    pub fn execute(self) -> Result<Exit> {
        let (first, second) = (read(&self.first)?, read(&self.second)?);
        print(compare(&first, &second, &build_of(&own_path()?), self.json)?).map(|()| Exit::Done)
    }
}
