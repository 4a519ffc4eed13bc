//! A layout as the user sees it.

use super::cells::Bounds;
use super::program::{Layout, QueryRun};
use super::{Chunking, Method, draw};
use crate::Answer;
use cellsim_core::{Cycles, Machine};
use cellsim_files::Result;
use cellsim_reports::{duration, significant, thousands};
use serde_json::{Value, json};
use std::fmt;
use std::io::{self, Write};

const REPLIES_SHOWN: usize = 5;

pub(super) struct Chunks<'a> {
    pub chunking: &'a Chunking,
    pub layout: Layout,
    pub runs: Vec<QueryRun>,
    /// The simulated machine, or none in a native run.
    pub machine: Option<Machine>,
}

/// A number in JSON, exact and without a needless fraction.
struct Number(f64);

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            whole if whole == whole as i64 as f64 && whole.abs() < 1e18 => {
                write!(f, "{}", whole as i64)
            }
            value => write!(f, "{value:?}"),
        }
    }
}

/// Writes `[a,b,…]`.
fn write_list<T>(
    file: &mut dyn Write,
    items: impl IntoIterator<Item = T>,
    mut write_item: impl FnMut(&mut dyn Write, T) -> io::Result<()>,
) -> io::Result<()> {
    file.write_all(b"[")?;
    for (index, item) in items.into_iter().enumerate() {
        file.write_all(if index == 0 { b"" } else { b"," })?;
        write_item(file, item)?;
    }
    file.write_all(b"]")
}

fn write_numbers(file: &mut dyn Write, numbers: impl IntoIterator<Item = f64>) -> io::Result<()> {
    write_list(file, numbers, |file, number| write!(file, "{}", Number(number)))
}

impl Chunks<'_> {
    /// The numbers of the cells in each chunk.
    pub fn members(&self) -> impl Iterator<Item = &[u32]> {
        let mut rest = &self.layout.members[..];
        self.layout.sizes.iter().filter_map(move |&size| rest.split_off(..size as usize))
    }

    /// Each chunk's box. A k-d chunk's is the least that holds its cells; a grid's fill the array.
    pub fn boxes(&self) -> Box<dyn Iterator<Item = Bounds> + '_> {
        let Chunking { cells, keys, method, .. } = self.chunking;
        match method {
            Method::Kd => Box::new(
                self.members().map(|chunk| cells.bounds(chunk.iter().map(|&cell| cell as usize))),
            ),
            _ => Box::new(self.layout.tree.regions(keys)),
        }
    }

    pub fn largest(&self) -> u32 {
        self.layout.sizes.iter().copied().max().unwrap_or(0)
    }

    pub fn smallest(&self) -> u32 {
        self.layout.sizes.iter().copied().min().unwrap_or(0)
    }

    fn mean(&self) -> f64 {
        self.layout.members.len() as f64 / self.layout.sizes.len() as f64
    }

    fn empty(&self) -> usize {
        self.layout.sizes.iter().filter(|size| **size == 0).count()
    }

    fn run_json(&self, run: &QueryRun) -> Value {
        let mut object =
            json!({"cells": run.replies.iter().map(|reply| reply.cells).collect::<Value>()});
        if run.kind == super::program::QueryKind::Aggregate {
            object["sums"] = run.replies.iter().map(|reply| reply.sum).collect();
        }
        object["chunks_read"] = json!(run.chunks_read);
        object["cells_read"] = json!(run.cells_read);
        if self.machine.is_some() {
            object["cycles"] = json!(run.time);
        }
        object
    }

    fn run_summary(&self, run: &QueryRun) -> String {
        let time = match &self.machine {
            Some(machine) => format!("{} simulated", duration(machine.seconds(Cycles(run.time)))),
            None => format!("{} on the host", duration(run.time as f64 / 1e9)),
        };
        let loads: Vec<_> = run.cells_read.iter().map(|&cells| thousands(cells)).collect();
        format!(
            "\n{} {} queries: {} cells from {} chunks in {time}\n  cells read by each worker: {}",
            run.replies.len(),
            run.kind.name(),
            thousands(run.replies.iter().map(|reply| reply.cells).sum()),
            thousands(run.chunks_read),
            loads.join("  "),
        )
    }
}

impl Answer for Chunks<'_> {
    fn json(&self) -> Value {
        let mut result = json!({
            "cells": self.layout.members.len(),
            "dimensions": self.chunking.cells.dimensions(),
            "chunk_size": self.chunking.chunk_size,
            "chunks": self.layout.sizes.len(),
            "largest": self.largest(),
            "smallest": self.smallest(),
            "mean": self.mean(),
            "empty": self.empty(),
        });
        for run in &self.runs {
            result["queries"][run.kind.name()] = self.run_json(run);
        }
        result
    }

    fn summary(&self) -> String {
        let mut text = format!(
            "{} cells in {} chunks ({} empty): largest {}, smallest {}, mean {}",
            thousands(self.layout.members.len() as u64),
            thousands(self.layout.sizes.len() as u64),
            thousands(self.empty() as u64),
            thousands(self.largest().into()),
            thousands(self.smallest().into()),
            significant(self.mean()),
        );
        text.extend(self.runs.iter().map(|run| self.run_summary(run)));
        let replies = self.runs.last().map_or(&[][..], |run| &run.replies);
        for (number, reply) in (1..).zip(replies).take(REPLIES_SHOWN) {
            text += &format!(
                "\n  query {number}: {} cells, sum {}",
                thousands(reply.cells),
                Number(reply.sum)
            );
        }
        text
    }

    fn write(&self, file: &mut dyn Write) -> io::Result<()> {
        let cells = &self.chunking.cells;
        for (bounds, members) in self.boxes().zip(self.members()) {
            file.write_all(b"{\"low\":")?;
            write_numbers(file, bounds.iter().map(|side| side.0))?;
            file.write_all(b",\"high\":")?;
            write_numbers(file, bounds.iter().map(|side| side.1))?;
            file.write_all(b",\"cells\":")?;
            write_list(file, members.iter().map(|&cell| cell as usize), |file, cell| {
                file.write_all(b"[")?;
                cells.point(cell).iter().try_for_each(|&at| write!(file, "{},", Number(at)))?;
                match cells.imaginary.get(cell) {
                    Some(&imaginary) => write_numbers(file, [cells.values[cell], imaginary])?,
                    None => write!(file, "{}", Number(cells.values[cell]))?,
                }
                file.write_all(b"]")
            })?;
            file.write_all(b"}\n")?;
        }
        Ok(())
    }

    fn write_extras(&self) -> Result<()> {
        if let Some(output) = &self.chunking.drawing {
            output.write(|file| draw::write_svg(self, file))?;
        }
        let (Some(output), Some(range)) = (&self.chunking.matches, self.runs.first()) else {
            return Ok(());
        };
        output.write(|file| {
            range.replies.iter().try_for_each(|reply| {
                write_list(file, &reply.matches, |file, cell| {
                    write_numbers(file, cell.iter().copied())
                })?;
                writeln!(file)
            })
        })
    }
}
