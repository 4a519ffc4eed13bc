//! A chart as data.

use cellsim_files::{Error, Result, spreadsheet_text, write_file};
use std::path::Path;

/// How a series is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Style {
    /// Markers joined by a line.
    Line,
    /// Markers alone.
    Points,
    /// A dashed grey line, for an ideal or a limit.
    Guide,
    /// Bars side by side with those of other series.
    Bars,
    /// Bars on top of those of earlier series.
    Stack,
    /// A row of a heat map. The series's name is its place on the y axis.
    Cells,
}

/// Named points.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Series {
    /// The name in the legend.
    pub name: String,
    /// How it is drawn.
    pub style: Style,
    /// With categories, x is the category's index.
    pub points: Vec<(f64, f64)>,
    /// For each point, the least and greatest y of repeated measurements; or empty.
    pub spread: Vec<(f64, f64)>,
}

/// A chart with labelled axes. Its legend lies beside the plot, so it hides no data.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Chart {
    /// The heading. It also names the chart's files.
    pub title: String,
    /// What x is, with its unit.
    pub x_label: String,
    /// What y is, with its unit.
    pub y_label: String,
    /// Names along the x axis, in place of numbers.
    pub categories: Vec<String>,
    /// Whether x is logarithmic.
    pub log_x: bool,
    /// Whether y is logarithmic.
    pub log_y: bool,
    /// The data.
    pub series: Vec<Series>,
    /// For a heat map: what the cells hold, with its unit. `log_y` then applies to their shades.
    pub value_label: String,
    /// What a reader needs to know besides the labels. It follows them in the caption.
    pub remark: String,
}

impl Chart {
    /// An empty chart.
    pub fn new(
        title: impl Into<String>,
        x_label: impl Into<String>,
        y_label: impl Into<String>,
    ) -> Chart {
        Chart {
            title: title.into(),
            x_label: x_label.into(),
            y_label: y_label.into(),
            ..Chart::default()
        }
    }

    /// Names the places along the x axis.
    pub fn categories(self, names: impl IntoIterator<Item = impl ToString>) -> Chart {
        Chart { categories: names.into_iter().map(|name| name.to_string()).collect(), ..self }
    }

    /// Adds a sentence to the caption.
    pub fn remark(self, remark: impl Into<String>) -> Chart {
        Chart { remark: remark.into(), ..self }
    }

    pub(crate) fn is_heat_map(&self) -> bool {
        self.series.iter().any(|series| series.style == Style::Cells)
    }

    /// What the chart shows, in words.
    pub fn caption(&self) -> String {
        let Chart { title, x_label, y_label, value_label, remark, .. } = self;
        let shown = match self.is_heat_map() {
            true => format!("{value_label} by {x_label} and {y_label}"),
            false => format!("{y_label} against {x_label}"),
        };
        format!("{title}. It shows {shown}. {remark}").trim_end().into()
    }

    /// Makes axes logarithmic.
    pub fn logarithmic(self, log_x: bool, log_y: bool) -> Chart {
        Chart { log_x, log_y, ..self }
    }

    /// Adds a series.
    pub fn with(
        mut self,
        name: impl Into<String>,
        style: Style,
        points: impl IntoIterator<Item = (f64, f64)>,
    ) -> Chart {
        self.series.push(Series {
            name: name.into(),
            style,
            points: points.into_iter().collect(),
            spread: Vec::new(),
        });
        self
    }

    /// Adds a series with a value for each category.
    pub fn with_values(
        self,
        name: impl Into<String>,
        style: Style,
        values: impl IntoIterator<Item = f64>,
    ) -> Chart {
        self.with(name, style, (0..).map(f64::from).zip(values))
    }

    /// Gives the last series a whisker on each point.
    pub fn with_spread(mut self, spread: impl IntoIterator<Item = (f64, f64)>) -> Chart {
        if let Some(series) = self.series.last_mut() {
            series.spread = spread.into_iter().collect();
        }
        self
    }

    /// The title as a file name.
    pub fn slug(&self) -> String {
        crate::format::slug(&self.title)
    }

    /// The data, with a row for each point.
    pub fn csv(&self) -> Result<Vec<u8>> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        let mut row = |fields: [&str; 3]| {
            writer
                .write_record(fields.map(|field| spreadsheet_text(field).into_owned()))
                .map_err(Error::host)
        };
        row(match self.is_heat_map() {
            true => [&self.y_label, &self.x_label, &self.value_label],
            false => ["series", &self.x_label, &self.y_label],
        })?;
        for series in &self.series {
            for (x, y) in &series.points {
                let x = self.categories.get(*x as usize).cloned().unwrap_or(x.to_string());
                row([&series.name, &x, &y.to_string()])?;
            }
        }
        writer.into_inner().map_err(Error::host)
    }

    /// The chart as an SVG document.
    pub fn svg(&self) -> Result<String> {
        crate::draw::svg(self)
    }

    /// The chart as a vector PDF of a journal's column width, for print in grey.
    pub fn pdf(&self) -> Result<Vec<u8>> {
        crate::draw::pdf(self)
    }

    /// The chart in each format, with the format's extension.
    pub(crate) fn files(&self) -> Result<[(&'static str, Vec<u8>); 4]> {
        let (svg, png) = (self.svg()?.into_bytes(), crate::draw::png(self)?);
        Ok([("svg", svg), ("png", png), ("pdf", self.pdf()?), ("csv", self.csv()?)])
    }

    /// Writes `NAME.svg`, `NAME.png`, `NAME.pdf` and `NAME.csv` into a folder.
    pub fn save(&self, folder: &Path, name: &str) -> Result<()> {
        let mut files = self.files()?.into_iter();
        files
            .try_for_each(|(kind, bytes)| write_file(&folder.join(format!("{name}.{kind}")), bytes))
    }
}
