//! A report as one HTML file, with its charts also saved beside it.

use crate::Chart;
use cellsim_files::{Result, write_file};
use html_escape::encode_text as escape;
use std::collections::HashSet;
use std::fmt::{self, Write};
use std::path::{Path, PathBuf};

/// Whether a paper's claim holds here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// The measurement agrees with the claim.
    Reproduced,
    /// It does not.
    NotReproduced,
    /// The two are not measurements of the same thing.
    NotComparable,
}

impl Verdict {
    /// The verdict on a claim that can be compared.
    pub fn of(holds: bool) -> Verdict {
        if holds { Verdict::Reproduced } else { Verdict::NotReproduced }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Verdict::Reproduced => "reproduced",
            Verdict::NotReproduced => "not reproduced",
            Verdict::NotComparable => "not comparable",
        })
    }
}

/// A paper's claim beside the measurement.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Finding {
    /// What the paper says.
    pub claim: String,
    /// What was measured, and the test that gives the verdict.
    pub measured: String,
    /// Computed from the data.
    pub verdict: Verdict,
}

/// Rows of text under a header. It prints with aligned columns, the first to the left.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    rows: Vec<Vec<String>>,
}

impl Table {
    /// A table with no rows but its header.
    pub fn new(header: impl IntoIterator<Item = impl ToString>) -> Table {
        let mut table = Table::default();
        table.push(header);
        table
    }

    /// Adds a row.
    pub fn push(&mut self, row: impl IntoIterator<Item = impl ToString>) {
        self.rows.push(row.into_iter().map(|cell| cell.to_string()).collect());
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = |column: usize| {
            self.rows
                .iter()
                .filter_map(|row| row.get(column))
                .map(|cell| cell.chars().count())
                .max()
        };
        let widths: Vec<usize> = (0..).map_while(width).collect();
        for row in &self.rows {
            let pad = |(column, (cell, &width)): (usize, (&String, &usize))| match column {
                0 => format!("{cell:<width$}"),
                _ => format!("  {cell:>width$}"),
            };
            writeln!(
                f,
                "{}",
                row.iter().zip(&widths).enumerate().map(pad).collect::<String>().trim_end()
            )?;
        }
        Ok(())
    }
}

/// A heading with its text, charts and tables.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Section {
    /// The heading.
    pub title: String,
    /// Paragraphs of plain text.
    pub paragraphs: Vec<String>,
    /// A paper's claims.
    pub findings: Vec<Finding>,
    /// The charts.
    pub charts: Vec<Chart>,
    /// The tables.
    pub tables: Vec<Table>,
}

impl Section {
    /// An empty section.
    pub fn new(title: impl Into<String>) -> Section {
        Section { title: title.into(), ..Section::default() }
    }

    /// Adds a paragraph.
    pub fn text(mut self, paragraph: impl Into<String>) -> Section {
        self.paragraphs.push(paragraph.into());
        self
    }

    /// Adds a claim with its measurement and verdict.
    pub fn finding(
        mut self,
        claim: impl Into<String>,
        measured: impl Into<String>,
        verdict: Verdict,
    ) -> Section {
        self.findings.push(Finding { claim: claim.into(), measured: measured.into(), verdict });
        self
    }

    /// Adds a chart.
    pub fn chart(mut self, chart: Chart) -> Section {
        self.charts.push(chart);
        self
    }

    /// Adds a table.
    pub fn table(mut self, table: Table) -> Section {
        self.tables.push(table);
        self
    }
}

/// A whole report.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Page {
    /// The heading.
    pub title: String,
    /// How it was made: the machine, the input, the version and the command.
    pub facts: Vec<(String, String)>,
    /// The content.
    pub sections: Vec<Section>,
}

impl Page {
    /// A page of `sections`.
    pub fn new(title: impl Into<String>, sections: Vec<Section>) -> Page {
        Page { title: title.into(), facts: Vec::new(), sections }
    }

    /// Records something about how the page was made.
    pub fn fact(mut self, name: impl Into<String>, value: impl Into<String>) -> Page {
        self.facts.push((name.into(), value.into()));
        self
    }

    /// Writes `index.html` and each chart's SVG, PNG and CSV, and returns the page's path.
    pub fn save(&self, folder: &Path) -> Result<PathBuf> {
        let title = escape(&self.title);
        let mut html = format!(
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width\">\n<title>{title}</title>\n\
             <style>\n{}</style>\n<h1>{title}</h1>\n",
            include_str!("page.css")
        );
        html +=
            &definitions("about", self.facts.iter().map(|(name, value)| (&name[..], &value[..])));
        let mut names = HashSet::new();
        for section in &self.sections {
            let _ = writeln!(html, "<h2>{}</h2>", escape(&section.title));
            section
                .paragraphs
                .iter()
                .for_each(|text| _ = writeln!(html, "<p>{}</p>", escape(text)));
            for Finding { claim, measured, verdict } in &section.findings {
                let verdict = verdict.to_string();
                let rows = [
                    ("The paper", &claim[..]),
                    ("Measured", &measured[..]),
                    ("Verdict", &verdict[..]),
                ];
                html += &definitions(
                    &format!("finding {}", verdict.replace(' ', "-")),
                    rows.into_iter(),
                );
            }
            for chart in &section.charts {
                let numbered = (2..).map(|number| format!("{}-{number}", chart.slug()));
                let name = std::iter::once(chart.slug())
                    .chain(numbered)
                    .find(|name| names.insert(name.clone()))
                    .unwrap_or_default();
                chart.save(folder, &name)?;
                let links = ["svg", "png", "csv"]
                    .map(|kind| format!("<a href=\"{name}.{kind}\">{}</a>", kind.to_uppercase()));
                let _ = writeln!(
                    html,
                    "<figure>{}<figcaption>{}</figcaption></figure>",
                    chart.svg()?,
                    links.join(" · ")
                );
            }
            section.tables.iter().for_each(|table| html += &table_html(table));
        }
        let path = folder.join("index.html");
        write_file(&path, html + "</html>\n")?;
        Ok(path)
    }
}

fn definitions<'a>(class: &str, rows: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let rows: String = rows
        .map(|(name, value)| format!("<dt>{}</dt><dd>{}</dd>\n", escape(name), escape(value)))
        .collect();
    format!("<dl class=\"{class}\">\n{rows}</dl>\n")
}

fn table_html(table: &Table) -> String {
    let row = |(index, row): (usize, &Vec<String>)| {
        let tag = if index == 0 { "th" } else { "td" };
        format!(
            "<tr>{}</tr>\n",
            row.iter().map(|cell| format!("<{tag}>{}</{tag}>", escape(cell))).collect::<String>()
        )
    };
    format!(
        "<div class=\"table\"><table>\n{}</table></div>\n",
        table.rows.iter().enumerate().map(row).collect::<String>()
    )
}
