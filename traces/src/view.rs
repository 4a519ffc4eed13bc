//! A trace as one HTML page that needs no network.

use crate::Trace;
use base64::Engine;
use cellsim_core::Cycle;
use cellsim_files::{Output, Result};
use std::ops::Range;

macro_rules! modules {
    ($($name:literal),*) => { [$(include_str!(concat!("../viewer/", $name, ".js"))),*] };
}

/// Each needs only those before it, so that they work as one script once their imports are gone.
const MODULES: [&str; 10] = modules![
    "dom", "words", "track", "scene", "painter", "timeline", "chip", "tables", "viewer", "page"
];

/// Writes the page for the part of `trace` that lies in `window`.
pub fn write_page(trace: &Trace, window: Range<Cycle>, output: &Output) -> Result<()> {
    let scene = base64::engine::general_purpose::STANDARD.encode(crate::scene(trace, window)?.0);
    let (page, style) = (include_str!("../viewer/page.html"), include_str!("../viewer/viewer.css"));
    let lines = MODULES.iter().flat_map(|module| module.split_inclusive('\n'));
    let script: String = lines.filter(|line| !line.starts_with("import ")).collect();
    output.write(|file| {
        writeln!(file, "{page}<style>\n{style}</style>")?;
        writeln!(file, "<script id=\"scene\" type=\"text/plain\">{scene}</script>")?;
        writeln!(file, "<script type=\"module\">\n{script}</script>\n</html>")
    })
}
