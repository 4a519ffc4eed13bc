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
        let title = self.title.to_lowercase();
        let words: Vec<_> = title
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty())
            .take(12)
            .collect();
        words.join("-")
    }

    /// The data, with a row for each point.
    pub fn csv(&self) -> Result<Vec<u8>> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        let mut row = |fields: [&str; 3]| {
            writer
                .write_record(fields.map(|field| spreadsheet_text(field).into_owned()))
                .map_err(Error::host)
        };
        row(["series", &self.x_label, &self.y_label])?;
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

    /// Writes `NAME.svg`, `NAME.png` and `NAME.csv` into a folder.
    pub fn save(&self, folder: &Path, name: &str) -> Result<()> {
        write_file(&folder.join(format!("{name}.svg")), self.svg()?)?;
        write_file(&folder.join(format!("{name}.png")), crate::draw::png(self)?)?;
        write_file(&folder.join(format!("{name}.csv")), self.csv()?)
    }
}
