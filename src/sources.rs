//! Finds the text of the files that a compiled program's lines name.

use cellsim_core::exec::{Image, SourcePlace};
use cellsim_files::Text;
use std::collections::HashMap;
use std::path::Path;

const MAX_SOURCE_BYTES: u64 = 16 << 20;

/// A name is relative to where the compiler ran: here, in a folder that holds the program, or for
/// an embedded program in one beside or below that.
fn read(name: &str, program: &Path) -> Option<String> {
    let program = std::path::absolute(program).ok()?;
    let above = program.ancestors().skip(1).map(|folder| folder.join(name));
    let beside = Path::new(name).file_name().map(|file| program.with_file_name(file));
    let near = program.ancestors().skip(1).take(2).flat_map(cellsim_course::folders_below);
    let mut paths = std::iter::once(name.into())
        .chain(above)
        .chain(beside)
        .chain(near.map(|folder| folder.join(name)));
    let path = paths.find(|path| path.is_file())?;
    let text = Text::read_up_to(&path, MAX_SOURCE_BYTES).ok()?;
    Some(text.lines().map(|(_, line)| format!("{line}\n")).collect())
}

/// Fills in the text of each file that can be found.
pub fn attach(image: &mut Image, program: &Path) {
    let mut files = HashMap::new();
    let places = image.lines.iter_mut().filter_map(|line| line.written.as_mut());
    for place in places.filter(|place| place.file.text.is_empty()) {
        let file = files.entry(place.file.name.clone()).or_insert_with_key(|name| {
            SourcePlace::start_of(name.clone(), read(name, program).unwrap_or_default())
        });
        *place = file.at_line(place.line);
    }
}
