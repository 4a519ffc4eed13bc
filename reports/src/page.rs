//! The parts of a report.

use crate::{Chart, Finding, Table, Verdict};
use cellsim_files::Result;
use std::path::{Path, PathBuf};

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
    /// How it was measured: the input, the options and what was not timed.
    pub method: Vec<(String, String)>,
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
        let (claim, measured) = (claim.into(), measured.into());
        self.findings.push(Finding { claim, measured, verdict, rule: String::new() });
        self
    }

    /// States the test that gives the last finding's verdict.
    pub fn rule(mut self, rule: impl Into<String>) -> Section {
        if let Some(finding) = self.findings.last_mut() {
            finding.rule = rule.into();
        }
        self
    }

    /// Records the input and the options of its runs.
    pub fn method(self, input: impl Into<String>, options: impl Into<String>) -> Section {
        self.fact("Input", input).fact("Options", options)
    }

    /// Records something else about how it was measured, unless `value` is empty.
    pub fn fact(mut self, name: impl Into<String>, value: impl Into<String>) -> Section {
        self.method.extend(Some((name.into(), value.into())).filter(|fact| !fact.1.is_empty()));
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
    /// The result in a sentence or two, with which the page opens.
    pub lead: String,
}

impl Page {
    /// A page of `sections`.
    pub fn new(title: impl Into<String>, sections: Vec<Section>) -> Page {
        Page { title: title.into(), sections, ..Page::default() }
    }

    /// Records something about how the page was made.
    pub fn fact(mut self, name: impl Into<String>, value: impl Into<String>) -> Page {
        self.facts.push((name.into(), value.into()));
        self
    }

    /// Writes `index.html`, and returns its path. Beside it go each chart's SVG, PNG, PDF and CSV,
    /// each table's LaTeX, and the captions. Those of an earlier page there are removed.
    pub fn save(&self, folder: &Path) -> Result<PathBuf> {
        crate::html::save(self, folder)
    }
}
