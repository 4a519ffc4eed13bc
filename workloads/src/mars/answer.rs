//! An application's result, as JSON, for the terminal and as a file.

use super::command::Application;
use super::corpus::Origin;
use super::matrix::Matrix;
use super::problem::{Data, Problem};
use super::{Summary, number};
use crate::Answer;
use cellsim_core::{Cycles, Machine};
use cellsim_files::excerpt;
use cellsim_reports::{duration, percent, significant, thousands};
use serde_json::{Value, json};
use std::io::{self, Write};

/// How many rows of a result the terminal shows.
const SHOWN: usize = 10;
/// A multiply-add on each of four lanes.
pub(super) const FLOPS_PER_CYCLE: f64 = 8.0;

/// Keys and values, packed.
#[derive(Default)]
pub(super) struct Pairs {
    bytes: Vec<u8>,
    lengths: Vec<(u32, u32)>,
}

impl Pairs {
    pub fn push(&mut self, key: &[u8], value: &[u8]) {
        self.bytes.extend_from_slice(key);
        self.bytes.extend_from_slice(value);
        self.lengths.push((key.len() as u32, value.len() as u32));
    }

    fn iter(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.lengths.iter().scan(&self.bytes[..], |rest, &(key, value)| {
            Some(rest.split_off(..(key + value) as usize)?.split_at(key as usize))
        })
    }
}

pub(super) enum Found {
    Pairs(Pairs),
    Matrix(Matrix),
}

pub(super) struct Solution<'a> {
    pub problem: &'a Problem,
    pub found: Found,
    pub summary: Summary,
    /// The machine and its SPEs in use, unless the run was native.
    pub simulated: Option<(Machine, usize)>,
}

/// A key with a count.
type Row<'a> = (&'a [u8], u64);

/// What the pairs of each kind of application mean.
enum View<'a> {
    /// A run that stopped early.
    Unreduced(&'a Pairs),
    Counts {
        rows: Vec<Row<'a>>,
        short_lines: u64,
    },
    Offsets(&'a Pairs),
    /// A link, a file and the number of times, by link and file.
    Postings(Vec<(&'a [u8], u32, u64)>),
    Matrix(&'a Matrix),
}

fn total(rows: &[Row]) -> u64 {
    rows.iter().map(|(_, count)| count).sum()
}

/// A tab or a line end would break the table, so it is written as in a URL.
fn write_key(file: &mut dyn Write, key: &[u8]) -> io::Result<()> {
    for part in key.split_inclusive(|byte| b"\t\n\r".contains(byte)) {
        match part {
            [text @ .., last @ (b'\t' | b'\n' | b'\r')] => {
                file.write_all(text)?;
                write!(file, "%{last:02X}")?;
            }
            _ => file.write_all(part)?,
        }
    }
    Ok(())
}

fn write_row(file: &mut dyn Write, (key, count): Row) -> io::Result<()> {
    write_key(file, key)?;
    writeln!(file, "\t{count}")
}

impl Solution<'_> {
    fn view(&self) -> View<'_> {
        let Problem { application, settings, top, .. } = *self.problem;
        let pairs = match &self.found {
            Found::Matrix(matrix) => return View::Matrix(matrix),
            Found::Pairs(pairs) => pairs,
        };
        match application {
            Application::StringMatch => View::Offsets(pairs),
            _ if settings.no_sort || settings.no_reduce => View::Unreduced(pairs),
            Application::InvertedIndex => {
                let posting = |(link, value): (_, &[u8])| {
                    (link, number(&value[..4]), number(&value[4..]).into())
                };
                let mut postings: Vec<_> = pairs.iter().map(posting).collect();
                postings.sort_unstable();
                View::Postings(postings)
            }
            _ => {
                let is_ranked = application == Application::PageViewRank;
                let count_bytes = if is_ranked { 4 } else { 0 };
                let (short, mut rows): (Vec<Row>, Vec<Row>) = pairs
                    .iter()
                    .map(|(key, value)| (&key[count_bytes..], number(value).into()))
                    .partition(|(key, _)| key.is_empty());
                rows.truncate(if is_ranked { top } else { usize::MAX });
                View::Counts { rows, short_lines: total(&short) }
            }
        }
    }

    fn origins(&self) -> &[Origin] {
        if let Data::Text(corpus) = &self.problem.data { &corpus.origins } else { &[] }
    }

    /// The rate of a simulated matrix multiplication.
    fn speed(&self) -> Option<String> {
        let (Data::Factors { left, right, .. }, Some((machine, spes @ 1..))) =
            (&self.problem.data, &self.simulated)
        else {
            return None;
        };
        let flops = 2.0 * (left.entries.len() * right.columns) as f64;
        let rate = |cycles: u64| {
            let gflops = significant(flops / machine.seconds(Cycles(cycles)) / 1e9);
            let share = percent(flops / cycles as f64 / (FLOPS_PER_CYCLE * *spes as f64));
            format!("{gflops} GFLOPS ({share} of the SPEs' peak)")
        };
        let (_, map) = self.summary.phases.iter().find(|(name, _)| *name == "map")?;
        let whole = self.summary.phases.iter().map(|(_, cycles)| cycles).sum();
        Some(format!("{} in the map stage, {} in all", rate(*map), rate(whole)))
    }
}

impl Answer for Solution<'_> {
    fn json(&self) -> Value {
        let mut result = match self.view() {
            View::Unreduced(pairs) => json!({"pairs": pairs.lengths.len()}),
            View::Offsets(pairs) => json!({"matches": pairs.lengths.len()}),
            View::Postings(postings) => json!({
                "links": postings.iter().map(|(.., count)| count).sum::<u64>(),
                "distinct": postings.chunk_by(|a, b| a.0 == b.0).count(),
                "files": self.origins().len(),
            }),
            View::Matrix(matrix) => json!({
                "rows": matrix.rows,
                "columns": matrix.columns,
                "checksum": matrix.entries.iter().map(|entry| f64::from(*entry)).sum::<f64>(),
            }),
            View::Counts { rows, short_lines } => match self.problem.application {
                Application::PageViewCount => {
                    json!({"urls": rows.len(), "views": total(&rows), "short_lines": short_lines})
                }
                Application::PageViewRank => {
                    let entry = |(url, count): &Row| json!({"url": String::from_utf8_lossy(url), "count": count});
                    json!({"top": rows.iter().map(entry).collect::<Value>(), "short_lines": short_lines})
                }
                _ => json!({"words": total(&rows), "distinct": rows.len()}),
            },
        };
        if let Some(share) = self.summary.ppe_share {
            result["ppe_share"] = share.into();
        }
        result
    }

    fn summary(&self) -> String {
        let result = self.json();
        let count = |field: &str| thousands(result[field].as_u64().unwrap_or(0));
        let mut lines = vec![match self.problem.application {
            _ if result.get("pairs").is_some() => format!("{} pairs, not reduced", count("pairs")),
            Application::WordCount => {
                format!("{} words, {} distinct", count("words"), count("distinct"))
            }
            Application::StringMatch => format!("{} matches", count("matches")),
            Application::InvertedIndex => {
                format!("{} links, {} distinct", count("links"), count("distinct"))
            }
            Application::PageViewCount => {
                format!("{} distinct views of {} URLs", count("views"), count("urls"))
            }
            Application::PageViewRank => "The most requested URLs".into(),
            Application::Similarity | Application::Matmul => {
                format!(
                    "{} × {} entries that sum to {}",
                    count("rows"),
                    count("columns"),
                    result["checksum"]
                )
            }
        }];
        if let View::Counts { mut rows, short_lines } = self.view() {
            let shown = if result.get("top").is_some() { rows.len() } else { SHOWN };
            let rank = |&(key, count): &Row<'_>| (std::cmp::Reverse(count), key.to_vec());
            if rows.len() > shown {
                rows.select_nth_unstable_by(shown, |a, b| b.1.cmp(&a.1).then(a.0.cmp(b.0)));
                rows.truncate(shown);
            }
            rows.sort_by_cached_key(rank);
            lines.extend(rows.iter().map(|(key, count)| {
                format!("{:>11}  {}", thousands(*count), excerpt(&String::from_utf8_lossy(key)))
            }));
            if short_lines > 0 {
                lines.push(format!(
                    "{} line(s) have fewer than seven fields or no proper request, and so no URL",
                    count("short_lines")
                ));
            }
        }
        lines.extend(self.speed());
        lines.extend(
            self.summary
                .ppe_share
                .map(|share| format!("The PPE's share of the map: {}", percent(share))),
        );
        if self.simulated.is_none() && !self.summary.phases.is_empty() {
            let time = |(name, nanoseconds): &(&str, u64)| {
                format!("{name} {}", duration(*nanoseconds as f64 / 1e9))
            };
            let times: Vec<_> = self.summary.phases.iter().map(time).collect();
            lines.push(format!("Host time: {}", times.join(", ")));
        }
        lines.join("\n")
    }

    fn write(&self, file: &mut dyn Write) -> io::Result<()> {
        let origins = self.origins();
        match self.view() {
            View::Matrix(matrix) => matrix.write(file),
            View::Unreduced(pairs) => pairs
                .iter()
                .try_for_each(|(key, value)| write_row(file, (key, number(value).into()))),
            View::Counts { mut rows, .. } => {
                if self.problem.application != Application::PageViewRank {
                    rows.sort_unstable();
                }
                rows.into_iter().try_for_each(|row| write_row(file, row))
            }
            View::Offsets(pairs) => pairs.iter().try_for_each(|(source, offset)| {
                let origin = &origins[number(source) as usize];
                if origins.len() > 1 {
                    write_key(file, origin.name.as_bytes())?;
                    file.write_all(b"\t")?;
                }
                writeln!(file, "{}", number(offset) + origin.skipped)
            }),
            View::Postings(postings) => {
                postings.chunk_by(|a, b| a.0 == b.0).try_for_each(|of_link| {
                    write_key(file, of_link[0].0)?;
                    for (_, source, _) in of_link {
                        file.write_all(b"\t")?;
                        write_key(file, origins[*source as usize].name.as_bytes())?;
                    }
                    writeln!(file)
                })
            }
        }
    }
}
