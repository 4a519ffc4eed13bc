//! The trained network and its file.

use cellsim_files::{Error, Result, Text};
use serde::{Deserialize, Serialize};

/// The version of the file. It changes with the network's shape or the meaning of an input.
const FORMAT: u32 = 2;
const RETRAIN: &str = "make one with `cellsim generate partition-model`";

pub(super) const HIDDEN: usize = 32;
pub(super) const INPUTS: [&str; 20] = [
    "nodes",
    "edges",
    "greatest in-degree",
    "greatest out-degree",
    "mean node cost",
    "greatest node cost",
    "deviation of node costs",
    "unfused critical path",
    "mean edge cost",
    "greatest edge cost",
    "deviation of edge costs",
    "current critical path",
    "unexamined share",
    "intra share",
    "inter share",
    "mean degree",
    "greatest forced growth",
    "total forced growth",
    "total growth if cut",
    "total growth if fused",
];
/// A model of format 1 has only the first inputs.
const FORMAT_1_INPUTS: usize = 16;
pub(super) const UNEXAMINED_SHARE: usize = 12;
/// Outputs are raised to this, since the search divides by them.
pub(super) const LEAST_SHARE: f32 = 0.05;

pub(super) type Inputs = [f32; INPUTS.len()];

/// One layer of rectified units and a linear output. It predicts Girkar's bound as a share of the
/// best critical path that a partial solution can still reach.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Network {
    pub hidden_weights: [[f32; HIDDEN]; INPUTS.len()],
    pub hidden_biases: [f32; HIDDEN],
    pub output_weights: [f32; HIDDEN],
    pub output_bias: f32,
}

impl Network {
    /// The non-neural rival, 1 − `slope` × the unexamined share, in a form that the SPEs can run.
    pub fn straight_line(slope: f32) -> Network {
        let mut line = Network { output_bias: 1.0, ..Network::default() };
        (line.hidden_weights[UNEXAMINED_SHARE][0], line.output_weights[0]) = (1.0, -slope);
        line
    }

    pub fn activations(&self, inputs: &Inputs) -> [f32; HIDDEN] {
        let mut sums = self.hidden_biases;
        for (input, weights) in inputs.iter().zip(&self.hidden_weights) {
            sums.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += input * weight);
        }
        sums.map(|sum| sum.max(0.0))
    }

    pub fn output(&self, activations: &[f32; HIDDEN]) -> f32 {
        let terms = activations.iter().zip(&self.output_weights);
        self.output_bias + terms.map(|(unit, weight)| unit * weight).sum::<f32>()
    }

    /// The parameters as the SPEs read them.
    pub fn words(&self) -> impl Iterator<Item = u32> {
        let rows = self.hidden_weights.iter().chain([&self.hidden_biases, &self.output_weights]);
        rows.flatten().chain([&self.output_bias]).map(|value| value.to_bits())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Model {
    format: u32,
    /// How it was made and how it did, for the reader.
    #[serde(default)]
    pub about: serde_json::Value,
    /// The slope of [`Network::straight_line`], fitted to the same examples.
    pub simple_slope: f32,
    /// The margins that were chosen for the network and for that line, on training graphs.
    #[serde(default)]
    pub margin: f64,
    #[serde(default)]
    pub simple_margin: f64,
    pub network: Network,
}

impl Model {
    pub fn new(network: Network, simple_slope: f32) -> Model {
        let (about, margin, simple_margin) = Default::default();
        Model { format: FORMAT, about, simple_slope, margin, simple_margin, network }
    }

    pub fn shipped() -> Result<Model> {
        Model::read(&Text::new("the built-in model", include_str!("model.json")))
    }

    pub fn read(text: &Text) -> Result<Model> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        let damaged = |error: serde_json::Error| {
            text.error(error.line(), format!("is not a partition model ({error}); {RETRAIN}"))
        };
        let Header { format } = serde_json::from_str(&text.content).map_err(damaged)?;
        let refuse =
            |cause: String| Err(Error::input(format!("{}: {cause}; {RETRAIN}", text.name)));
        if !(1..=FORMAT).contains(&format) {
            return refuse(format!(
                "the model has format {format}, and this version reads 1 to {FORMAT}"
            ));
        }
        let mut tree: serde_json::Value = serde_json::from_str(&text.content).map_err(damaged)?;
        // With weights of zero for the later inputs, an old network predicts what it always did.
        if let Some(rows) =
            tree.pointer_mut("/network/hidden_weights").and_then(|rows| rows.as_array_mut())
            && (format, rows.len()) == (1, FORMAT_1_INPUTS)
        {
            rows.resize(INPUTS.len(), [0.0; HIDDEN].into());
        }
        let model: Model = match serde_json::from_value(tree) {
            Ok(model) => model,
            Err(error) => return refuse(format!("is not a partition model ({error})")),
        };
        if model.margin.abs().max(model.simple_margin.abs()) > 1.0 {
            return refuse("a margin must be from -1 to 1".into());
        }
        if !model
            .network
            .words()
            .map(f32::from_bits)
            .chain([model.simple_slope])
            .all(f32::is_finite)
        {
            return refuse("a weight is too large for single precision".into());
        }
        Ok(model)
    }
}
