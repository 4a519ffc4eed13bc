//! Reads the hardware tables, and finds the program for each row.

use crate::bench::Bench;
use crate::{Modelled, Row, dma, loops, ppe, streams};
use cellsim_files::{Result, Text, excerpt};
use regex_lite::Regex;

/// The fields of `columns` in each row, with the row's line.
fn read<'t, const N: usize>(
    text: &'t Text,
    columns: [&str; N],
) -> Result<Vec<(usize, [&'t str; N])>> {
    let split = |(number, line): (usize, &'t str)| {
        (number, line.split('\t').map(|field| field.trim().trim_matches('"')).collect::<Vec<_>>())
    };
    let mut lines =
        text.lines().map(split).filter(|(_, fields)| fields.iter().any(|field| !field.is_empty()));
    let find = |header: &[&str], name: &str| {
        header.iter().position(|field| field.eq_ignore_ascii_case(name))
    };
    let Some(places) = lines.find_map(|(_, header)| {
        columns.iter().map(|name| find(&header, name)).collect::<Option<Vec<_>>>()
    }) else {
        return Err(text.error(
            1,
            format!("needs a header with the columns {}, separated by tabs", columns.join(", ")),
        ));
    };
    let pick = |(line, fields): (usize, Vec<&'t str>)| match places
        .iter()
        .all(|place| *place < fields.len())
    {
        true => Ok((line, std::array::from_fn(|column| fields[places[column]]))),
        false => Err(text.error(line, "has fewer fields than the header; separate them by tabs")),
    };
    lines.map(pick).collect()
}

fn figure(text: &Text, line: usize, field: &str) -> Result<f64> {
    let number = field.parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0);
    number.ok_or_else(|| {
        text.error(line, format!("`{}` is not a number such as 12.5", excerpt(field)))
    })
}

pub(crate) fn loops(bench: &Bench, text: &Text) -> Result<Vec<Row>> {
    let rows = read(
        text,
        ["id", "family", "top_mod_128", "hinted_before_entry", "loop_body", "cycles_per_iteration"],
    )?;
    let row = |(line, [id, family, top, hinted, body, cycles]): (usize, [&str; 6])| {
        let model = loops::time(
            bench,
            body,
            figure(text, line, top)? as u32,
            figure(text, line, hinted)? != 0.0,
        );
        Ok(Row::new(id, &format!("loop_{family}"), "cycles", figure(text, line, cycles)?, model))
    };
    rows.into_iter().map(row).collect()
}

/// A row's description, from which its program takes its parameters.
#[derive(Clone, Copy)]
pub(crate) struct Experiment<'a> {
    pub id: &'a str,
    pub text: &'a str,
}

impl<'a> Experiment<'a> {
    pub fn says(&self, phrase: &str) -> bool {
        self.text.contains(phrase)
    }

    /// What the first group of `pattern` matches.
    pub fn find(&self, pattern: &str) -> std::result::Result<&'a str, String> {
        let found =
            Regex::new(pattern).ok().and_then(|pattern| pattern.captures(self.text)?.get(1));
        found
            .map(|group| group.as_str())
            .ok_or_else(|| "its description is of no known experiment".into())
    }

    /// The same as a number, in digits or as a word.
    pub fn number(&self, pattern: &str) -> std::result::Result<u32, String> {
        const WORDS: [&str; 17] = [
            "no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten",
            "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen",
        ];
        let word = self.find(pattern)?.to_lowercase();
        let number = word
            .parse()
            .ok()
            .or(WORDS.iter().position(|own| *own == word).map(|number| number as u32));
        number
            .filter(|number| *number <= 1 << 20)
            .ok_or_else(|| format!("`{word}` is no usable count"))
    }

    /// The first size that is given in bytes or in KB.
    pub fn bytes(&self) -> std::result::Result<u32, String> {
        Ok(self.number(r"(\d+)[ -](?:byte|KB)")?
            * if self.find(r"\d+[ -](byte|KB)")? == "KB" { 1024 } else { 1 })
    }
}

fn model(bench: &Bench, family: &str, experiment: Experiment) -> Modelled {
    match family {
        "overhead" => dma::empty_wait(bench),
        "get" | "put" | "get_offset" | "put_offset" | "queue_get" | "queue_put" | "list_get"
        | "list_put" | "contention" => dma::Transfer::described(family, experiment)?.time(bench),
        "atomic" => dma::atomic(bench, experiment),
        "memory_bw" => streams::memory(bench, experiment),
        "ls_bw" => streams::between_stores(bench, experiment),
        "ls_port" => streams::port(bench, experiment),
        "spu_branch" => loops::described(bench, experiment),
        "static" => loops::straight(bench, experiment.find("\"(.*)\"")?),
        _ if family.starts_with("ppe_") => ppe::time(bench, experiment),
        _ => Err("its family is unknown".into()),
    }
}

pub(crate) fn measurements(bench: &Bench, text: &Text) -> Result<Vec<Row>> {
    let own_overhead = dma::empty_wait(bench).unwrap_or(0.0);
    let row = |(line, [id, description, value, unit]): (usize, [&str; 4])| {
        let (family, experiment) =
            (id.split('.').next().unwrap_or(id), Experiment { id, text: description });
        let (hardware, model) = (figure(text, line, value)?, model(bench, family, experiment));
        // The atomic rows come from the program whose empty wait takes 80 cycles.
        let overhead = experiment
            .number(r"includes about (\d+) cycles")
            .ok()
            .or(experiment.says("two decrementer reads").then_some(80));
        let Some(overhead) = overhead else {
            return Ok(Row::new(id, family, unit, hardware, model));
        };
        Ok(Row::new(
            id,
            family,
            "net cycles",
            hardware - f64::from(overhead),
            model.map(|model| model - own_overhead),
        ))
    };
    read(text, ["id", "experiment", "value", "unit"])?.into_iter().map(row).collect()
}
