//! The model against the hardware. Every row is a real program on the ordinary simulator.

mod bench;
mod dma;
mod documented;
mod experiment;
mod loops;
mod ppe;
mod recognise;
mod streams;
mod summary;
mod tables;

pub use summary::{Check, Family, Validation};

use bench::Bench;
use cellsim_core::Machine;
use cellsim_files::{Error, Result, Text};
use std::path::Path;

/// One figure of the hardware, and the model's.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Row {
    /// The id in its table.
    pub id: String,
    /// The group that it is judged with.
    pub family: String,
    /// The unit of both figures.
    pub unit: String,
    /// The measurement, less the empty tag wait if it included one.
    pub hardware: f64,
    /// The same from the model, unless it does not cover the row.
    pub model: Option<f64>,
    /// How far the model is from the hardware, with its sign, in percent.
    pub error_percent: Option<f64>,
    /// The most that it may be, either way. Only the measuring programs' own overhead has none.
    pub limit_percent: Option<f64>,
    /// Why the row is not covered, or how it was compared.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub note: String,
}

/// A figure from the model, or why there is none.
type Modelled = std::result::Result<f64, String>;

impl Row {
    fn new(id: &str, family: &str, unit: &str, hardware: f64, model: Modelled) -> Row {
        let error_percent = model.as_ref().ok().map(|model| 100.0 * (model - hardware) / hardware);
        let (model, note) =
            model.map_or_else(|why| (None, why), |model| (Some(model), String::new()));
        Row {
            id: id.into(),
            family: family.into(),
            unit: unit.into(),
            hardware,
            model,
            error_percent,
            limit_percent: None,
            note,
        }
    }
}

/// Checks `machine` against `loops.tsv` and `measurements.tsv` in a folder.
pub fn against_hardware(machine: &Machine, folder: &Path) -> Result<Validation> {
    let read = |name: &str| {
        Some(folder.join(name))
            .filter(|path| path.exists())
            .map(|path| Text::read_settings(&path))
            .transpose()
    };
    let (loops, measurements) = (read("loops.tsv")?, read("measurements.tsv")?);
    if loops.is_none() && measurements.is_none() {
        return Err(Error::input(format!(
            "{}: has neither loops.tsv nor measurements.tsv; name the folder of hardware tables",
            folder.display()
        )));
    }
    let bench = Bench::new(machine);
    let mut rows = loops.map_or(Ok(Vec::new()), |text| tables::loops(&bench, &text))?;
    rows.extend(measurements.map_or(Ok(Vec::new()), |text| tables::measurements(&bench, &text))?);
    Ok(Validation::new(rows))
}

/// Checks `machine` against the figures that IBM and others documented.
pub fn against_documents(machine: &Machine) -> Validation {
    Validation::new(documented::rows(&Bench::new(machine)))
}
