//! The `--draw` option of the partitioners.

use cellsim_files::{Error, Output, OutputPath, Result};

/// Where the drawing goes. Under another format's name, no viewer would open it.
pub(crate) fn output(path: &OutputPath) -> Result<Output> {
    match path.extension().filter(|extension| !extension.eq_ignore_ascii_case("svg")) {
        Some(_) => Err(Error::input(format!(
            "{}: --draw writes SVG; end the name with .svg",
            path.display()
        ))),
        None => Output::new(path),
    }
}
