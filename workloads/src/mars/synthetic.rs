//! Seeded synthetic inputs, in the paper's sizes or any other.

use super::matrix::{MAX_SIDE, Matrix};
use crate::Generator;
use crate::registry::Generate;
use cellsim_files::{MAX_INPUT_BYTES, write_file};
use fastrand::Rng;
use std::io::{self, Write};
use std::path::PathBuf;
use std::str::FromStr;

const MIB: usize = 1 << 20;
const PAGE_BYTES: usize = 16 * 1024;
/// The paper's documents have this many features.
pub(super) const FEATURES: usize = 128;
/// What string match looks for by default. It is one of the rarer words of the text.
pub(super) const PATTERN: &str = "whale";

pub(super) const GENERATORS: &[Generator] = &[
    Generator::of::<Prose>("text", "Text, for mars word-count and string-match"),
    Generator::of::<Pages>("html", "Web pages, for mars inverted-index"),
    Generator::of::<Log>(
        "web-log",
        "A web server's log, for mars page-view-count and page-view-rank",
    ),
    Generator::of::<Dense<false>>("documents", "Feature vectors, for mars similarity"),
    Generator::of::<Dense<true>>("matrix", "A square matrix, for mars matmul"),
];

/// One of the paper's three sizes, or a number of bytes or rows.
#[derive(Clone, Copy, Debug)]
pub(super) enum Size {
    Paper(usize),
    Exact(usize),
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Size, String> {
        let text = text.trim().to_uppercase();
        if let Some(index) = ["S", "M", "L"].iter().position(|name| *name == text) {
            return Ok(Size::Paper(index));
        }
        let (digits, unit) =
            text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
        let unit = match unit.trim() {
            "" => Some(1),
            "K" | "KB" | "KIB" => Some(1024),
            "M" | "MB" | "MIB" => Some(MIB),
            _ => None,
        };
        let size = digits.parse::<usize>().ok().zip(unit).and_then(|(n, unit)| n.checked_mul(unit));
        size.filter(|size| (1..=MAX_INPUT_BYTES as usize).contains(size)).map(Size::Exact).ok_or(
            "expected the paper's S, M or L, or a number such as 512, 64KB or 8MB, up to 1024MB"
                .into(),
        )
    }
}

impl Size {
    fn or_of(self, paper: [usize; 3]) -> usize {
        match self {
            Size::Paper(index) => paper[index],
            Size::Exact(size) => size,
        }
    }

    /// The rows of a matrix.
    pub fn side(self) -> Result<usize, String> {
        Some(self.or_of([512, 1024, 2048]))
            .filter(|side| *side <= MAX_SIDE)
            .ok_or(format!("a matrix has at most {MAX_SIDE} rows; give a smaller --size"))
    }
}

/// A rank below 2 to the power `bits`, each about as likely as its reciprocal (Zipf's law). It uses
/// integers only, so that every host draws the same.
fn zipf(random: &mut Rng, bits: u32) -> u32 {
    let octave = 1 << random.u32(..bits);
    octave + random.u32(..octave)
}

/// Words whose lengths grow with their rank, so that running text has English's mean of 4.5 letters.
struct Vocabulary(Vec<String>);

impl Vocabulary {
    const BITS: u32 = 15;

    fn new(random: &mut Rng) -> Vocabulary {
        const LETTERS: &[u8] = b"eeeeeetttttaaaaooooiiiinnnnssshhhrrrddllcumwfgypbvk";
        let mut word = |rank: u32| -> String {
            let length = 2 + rank.max(1).ilog2() / 4 + random.u32(..=rank.max(1).ilog2() / 3 + 1);
            (0..length)
                .map(|_| char::from(LETTERS[random.u32(..LETTERS.len() as u32) as usize]))
                .collect()
        };
        let mut words: Vec<_> = (0..1 << Self::BITS).map(&mut word).collect();
        words[300] = PATTERN.into();
        Vocabulary(words)
    }

    fn draw(&self, random: &mut Rng) -> &str {
        &self.0[zipf(random, Self::BITS) as usize]
    }

    fn push_sentence(&self, random: &mut Rng, text: &mut Vec<u8>) {
        let start = text.len();
        for _ in 0..random.u32(4..20) {
            text.extend(self.draw(random).as_bytes());
            text.extend(if random.u8(..12) == 0 { &b", "[..] } else { b" " });
        }
        text[start].make_ascii_uppercase();
        text.extend(self.draw(random).as_bytes());
        text.extend(b".\n");
    }

    /// The same rank gives the same path.
    fn path(&self, rank: u32) -> String {
        format!(
            "/{}/{}-{rank}.html",
            self.0[rank as usize % 40],
            self.0[rank as usize % self.0.len()]
        )
    }
}

/// Whole lines, until there are at least `bytes`.
fn lines(bytes: usize, mut push_line: impl FnMut(&mut Vec<u8>)) -> Vec<u8> {
    let mut text = Vec::with_capacity(bytes + 1024);
    while text.len() < bytes {
        push_line(&mut text);
    }
    text
}

pub(super) fn prose(size: Size, seed: u64) -> Vec<u8> {
    let mut random = Rng::with_seed(seed);
    let words = Vocabulary::new(&mut random);
    lines(size.or_of([32 * MIB, 64 * MIB, 128 * MIB]), |text| {
        words.push_sentence(&mut random, text)
    })
}

pub(super) fn log(size: Size, seed: u64) -> Vec<u8> {
    let mut random = Rng::with_seed(seed);
    let words = Vocabulary::new(&mut random);
    lines(size.or_of([32 * MIB, 64 * MIB, 96 * MIB]), |text| {
        let [_, _, high, low] = zipf(&mut random, 14).to_be_bytes();
        let [url, referrer] = [(); 2].map(|()| words.path(zipf(&mut random, 14)));
        let (minute, bytes) = (random.u32(..60), random.u32(200..90_000));
        let line = format!(
            "10.0.{high}.{low} - - [01/Jan/2008:12:{minute:02}:00 +0000] \"GET {url} HTTP/1.1\" 200 \
             {bytes} \"http://example.com{referrer}\" \"Synthetic/1.0 (cellsim generate)\"\n"
        );
        text.extend(line.as_bytes());
    })
}

/// Pages with their names.
pub(super) fn pages(size: Size, seed: u64) -> Vec<(String, Vec<u8>)> {
    let mut random = Rng::with_seed(seed);
    let (words, bytes) = (Vocabulary::new(&mut random), size.or_of([16 * MIB, 32 * MIB, 64 * MIB]));
    let page = |number: usize| {
        let page = lines((bytes - number * PAGE_BYTES).min(PAGE_BYTES), |text| {
            if text.is_empty() {
                text.extend(b"<!DOCTYPE html>\n<title>Synthetic page</title>\n");
            }
            text.extend(b"<p class=\"text\">");
            (0..2).for_each(|_| words.push_sentence(&mut random, text));
            let (link, label) = (words.path(zipf(&mut random, 14)), words.draw(&mut random));
            text.extend(format!("<a href=\"{link}\">{label}</a></p>\n").as_bytes());
        });
        (format!("page-{number:05}.html"), page)
    };
    (0..bytes.div_ceil(PAGE_BYTES)).map(page).collect()
}

#[derive(clap::Args)]
struct Prose {
    /// The paper's S, M or L (32, 64 or 128 MB), or a size such as 4MB
    #[arg(long, default_value = "S")]
    size: Size,
}

impl Generate for Prose {
    fn write(self, seed: u64, file: &mut dyn Write) -> io::Result<()> {
        file.write_all(&prose(self.size, seed))
    }
}

#[derive(clap::Args)]
struct Log {
    /// The paper's S, M or L (32, 64 or 96 MB), or a size such as 4MB
    #[arg(long, default_value = "S")]
    size: Size,
}

impl Generate for Log {
    fn write(self, seed: u64, file: &mut dyn Write) -> io::Result<()> {
        file.write_all(&log(self.size, seed))
    }
}

#[derive(clap::Args)]
struct Pages {
    /// The paper's S, M or L (16, 32 or 64 MB), or a size such as 4MB
    #[arg(long, default_value = "S")]
    size: Size,
    /// Write pages of 16 KB into this folder and list them [default: all as one page]
    #[arg(long, value_name = "DIR")]
    folder: Option<PathBuf>,
}

impl Generate for Pages {
    fn write(self, seed: u64, file: &mut dyn Write) -> io::Result<()> {
        for (name, page) in pages(self.size, seed) {
            match self.folder.as_ref().map(|folder| folder.join(name)) {
                Some(path) => {
                    write_file(&path, page).map_err(io::Error::other)?;
                    writeln!(file, "{}", path.display())?;
                }
                None => file.write_all(&page)?,
            }
        }
        Ok(())
    }
}

#[derive(clap::Args)]
struct Dense<const SQUARE: bool> {
    /// The rows: the paper's S, M or L (512, 1024 or 2048), or a number
    #[arg(long, default_value = "S", value_parser = |text: &str| text.parse::<Size>()?.side())]
    size: usize,
}

impl<const SQUARE: bool> Generate for Dense<SQUARE> {
    fn write(self, seed: u64, file: &mut dyn Write) -> io::Result<()> {
        Matrix::seeded(self.size, if SQUARE { self.size } else { FEATURES }, seed).write(file)
    }
}
