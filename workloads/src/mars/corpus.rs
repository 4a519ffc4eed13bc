//! Reading the text files of an application.

use super::{Input, baseline};
use cellsim_files::{Error, MAX_INPUT_BYTES, Result, Text, composed, read_bytes};
use std::borrow::Cow;
use std::fmt::Display;
use std::path::{Path, PathBuf};

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
const PAGE_EXTENSIONS: [&str; 5] = ["html", "htm", "xhtml", "xht", "shtml"];

/// Where one of the input's files came from.
pub(super) struct Origin {
    pub name: String,
    /// The bytes of a byte-order mark, which the text lacks but offsets in the file count.
    pub skipped: u32,
    /// Whether it was saved in another encoding than UTF-8.
    pub converted: bool,
}

/// UTF-8 texts.
#[derive(Default)]
pub(super) struct Corpus {
    pub input: Input,
    pub origins: Vec<Origin>,
}

impl Corpus {
    pub fn synthetic(files: Vec<(String, Vec<u8>)>) -> Corpus {
        let (names, contents): (Vec<_>, Vec<_>) = files.into_iter().unzip();
        let origin = |name| Origin { name, skipped: 0, converted: false };
        Corpus { input: Input::files(contents), origins: names.into_iter().map(origin).collect() }
    }

    pub fn read(paths: &[PathBuf], notes: &mut Vec<String>) -> Result<Corpus> {
        let check = |name: &dyn Display, total: u64| match total > MAX_INPUT_BYTES {
            true => Err(Error::input(format!(
                "{name}: takes the input past the limit of {} MiB; use fewer or smaller files",
                MAX_INPUT_BYTES >> 20
            ))),
            false => Ok(total),
        };
        paths.iter().try_fold(0, |total, path| {
            check(&path.display(), total + path.metadata().map_or(0, |about| about.len()))
        })?;
        let (mut corpus, mut total) = (Corpus::default(), 0);
        for path in paths {
            let (name, bytes) = read_bytes(path)?;
            let skipped =
                if bytes.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
            let saved_bytes = bytes.len() - skipped - usize::from(bytes.ends_with(b"\x1a"));
            let Text { name, content, .. } = Text::decode(name, bytes)?;
            total = check(&name, total + content.len() as u64)?;
            if content.is_empty() {
                notes.push(format!("{name}: is empty"));
            }
            let converted = content.len() != saved_bytes;
            corpus.origins.push(Origin { name, skipped: skipped as u32, converted });
            corpus.input.files.push(content.into_bytes());
        }
        Ok(corpus)
    }

    /// Makes `é` the same letter however it was saved.
    pub fn compose_accents(&mut self) {
        for file in &mut self.input.files {
            if let Ok(Cow::Owned(text)) = str::from_utf8(file).map(composed) {
                *file = text.into_bytes();
            }
        }
    }

    /// A note for each file that has one. Pasting a log can turn its spaces into them.
    pub fn no_break_spaces(&self) -> impl Iterator<Item = String> {
        self.input.files.iter().enumerate().filter_map(|(file, text)| {
            let offset = memchr::memmem::find(text, "\u{a0}".as_bytes())?;
            let doubt = "has a no-break space, which separates no fields; replace it if it should";
            Some(self.error_at(file, offset, doubt)?.message)
        })
    }

    /// A note for each log whose first lines have no URL.
    pub fn other_log_formats(&self) -> impl Iterator<Item = String> {
        self.input.files.iter().zip(&self.origins).filter_map(|(text, origin)| {
            let lines = text[..text.len().min(1 << 16)].split(|byte| b"\n\r".contains(byte));
            let has_url = lines.filter_map(baseline::logs::url).map(|url| !url.is_empty()).max()?;
            let remedy = "give Apache's or nginx's common or combined format";
            (!has_url).then(|| {
                format!(
                    "{}: its first lines have no request such as \"GET / HTTP/1.1\"; {remedy}",
                    origin.name
                )
            })
        })
    }

    /// A note for each log that starts with two addresses, of which either could be the client.
    pub fn doubtful_clients(&self) -> impl Iterator<Item = String> {
        self.input.files.iter().enumerate().filter_map(|(file, text)| {
            let start = String::from_utf8_lossy(&text[..text.len().min(256)]);
            let addresses = start.split_whitespace().take_while(|own| own.parse::<std::net::IpAddr>().is_ok());
            let doubt = "starts with two addresses, and the first is read as the client; remove it if it is the server's";
            (addresses.count() > 1).then(|| format!("{}:1: {doubt}", self.origins[file].name))
        })
    }

    /// For each file, whether it is XHTML. As in a browser, its name decides.
    pub fn xml_flags(&self) -> Vec<bool> {
        let is_xml =
            |own: &Origin| matches!(Text::new(&own.name, "").extension().as_str(), "xhtml" | "xht");
        self.origins.iter().map(is_xml).collect()
    }

    /// A refusal of the line that holds a byte.
    pub fn error_at(&self, file: usize, offset: usize, message: &str) -> Option<Error> {
        let content = String::from_utf8_lossy(self.input.files.get(file)?);
        let text = Text::new(&self.origins[file].name, content);
        Some(text.error(text.line_at(offset), message))
    }
}

fn is_page(path: &Path) -> bool {
    let extension = Text::new(path.to_string_lossy(), "").extension();
    PAGE_EXTENSIONS.contains(&extension.as_str())
}

/// `paths`, with each folder replaced by the web pages at any depth in it, in the order of their names.
pub(super) fn pages_among(paths: &[PathBuf], notes: &mut Vec<String>) -> Result<Vec<PathBuf>> {
    let (mut pages, extensions) = (Vec::new(), PAGE_EXTENSIONS.join(", ."));
    for path in paths {
        if !path.is_dir() {
            pages.push(path.clone());
            continue;
        }
        let (name, mut files) = (path.display(), Vec::new());
        for entry in walkdir::WalkDir::new(path).sort_by_file_name() {
            let unreadable = |error| Error::input(format!("{name}: cannot be listed: {error}"));
            files.push(entry.map_err(unreadable)?.into_path());
        }
        // macOS leaves a binary `._` twin beside each file on other file systems.
        let is_twin = |file: &Path| {
            file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"))
        };
        let (found, others): (Vec<_>, Vec<_>) = files
            .into_iter()
            .filter(|file| file.is_file())
            .partition(|file| is_page(file) && !is_twin(file));
        if found.is_empty() {
            return Err(Error::input(format!("{name}: has no .{extensions} file; name the files")));
        }
        if !others.is_empty() {
            notes.push(format!(
                "{name}: left out {} file(s) that are not .{extensions}",
                others.len()
            ));
        }
        pages.extend(found);
    }
    Ok(pages)
}
