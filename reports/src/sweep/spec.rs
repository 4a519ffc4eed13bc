//! Sweep files.

use super::CommandLine;
use cellsim_files::{Error, Result, Text};
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;
use std::path::{Path, PathBuf};

const FORMAT: u32 = 1;
const MAX_POINTS: usize = 100_000;

/// The axes in the order of the file, with any repeats.
#[derive(Default)]
struct Axes(Vec<(String, Vec<Value>)>);

impl<'de> Deserialize<'de> for Axes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Axes, D::Error> {
        deserializer.deserialize_map(Axes::default())
    }
}

impl<'de> Visitor<'de> for Axes {
    type Value = Axes;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a map such as { \"spes\": [1, 2, 4] }")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> std::result::Result<Axes, A::Error> {
        while let Some((name, values)) = map.next_entry::<String, _>()? {
            self.0.push((name.trim_start_matches("--").into(), values));
        }
        Ok(self)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename = "Sweep")]
struct File {
    #[serde(default)]
    format: u32,
    command: Vec<String>,
    #[serde(default)]
    axes: Axes,
    #[serde(default = "usual_repeats")]
    repeats: u32,
    #[serde(default)]
    log: Vec<String>,
}

fn usual_repeats() -> u32 {
    3
}

/// A command, and the values that it is to be run with.
pub struct Spec {
    /// Its file, for messages.
    pub name: String,
    /// Its contents.
    pub text: String,
    pub(super) repeats: u32,
    pub(super) logarithmic: Vec<String>,
    command: Vec<String>,
    axes: Vec<(String, Vec<Value>)>,
}

fn spell(value: &Value) -> String {
    value.as_str().map_or(value.to_string(), String::from)
}

/// Where cellsim's own arguments end, and those of the program that it runs begin.
pub(super) fn options_end(words: &[String]) -> usize {
    words.iter().position(|word| word == "--").unwrap_or(words.len())
}

impl Spec {
    /// Reads a sweep file and checks its shape.
    pub fn read(path: &Path) -> Result<Spec> {
        let text = Text::read_settings(path)?;
        let remedy = r#"write (command: ["run", "apriori"], axes: { "spes": [1, 2] })"#;
        let file = text.parse_ron(FORMAT, |file: &File| file.format, remedy)?;
        let spec = Spec {
            name: text.name,
            text: text.content,
            repeats: file.repeats,
            logarithmic: file.log,
            command: file.command,
            axes: file.axes.0,
        };
        let refuse = |why: String| Err(Error::input(format!("{}: {why}", spec.name)));
        for (index, (name, values)) in spec.axes.iter().enumerate() {
            if values.is_empty()
                || values
                    .iter()
                    .any(|value| !(value.is_number() || value.is_string() || value.is_boolean()))
            {
                return refuse(format!(
                    "axis `{name}` needs a list of numbers, quoted strings, or true and false"
                ));
            }
            if spec.axes[..index].iter().any(|(earlier, _)| earlier == name) {
                return refuse(format!("axis `{name}` is given twice; join its lists"));
            }
        }
        let is_known = |name: &&String| *name == "time" || spec.axis_names().contains(name);
        if let Some(name) = spec.logarithmic.iter().find(|name| !is_known(name)) {
            return refuse(format!(
                "`log` names `{name}`; it takes the names of axes, and \"time\""
            ));
        }
        let blanks = spec.command[options_end(&spec.command)..]
            .iter()
            .flat_map(|word| word.split('{').skip(1));
        let mut blanks = blanks.filter_map(|rest| Some(rest.split_once('}')?.0));
        let is_name = |name: &str| {
            !name.is_empty() && name.chars().all(|own| own.is_alphanumeric() || "_-.".contains(own))
        };
        if let Some(name) =
            blanks.find(|name| is_name(name) && spec.axes.iter().all(|own| own.0 != *name))
        {
            return refuse(format!(
                "`{{{name}}}` names no axis; the axes are: {}",
                spec.axis_names().join(", ")
            ));
        }
        if spec.command[..options_end(&spec.command)].iter().any(|word| word == "-") {
            return refuse("standard input cannot be shared by many runs; name a file".into());
        }
        match spec.axes.iter().fold(1usize, |size, (_, values)| size.saturating_mul(values.len())) {
            _ if !(1..=1000).contains(&spec.repeats) => {
                refuse("`repeats` must be from 1 to 1000".into())
            }
            size if size > MAX_POINTS => {
                refuse(format!("has more than the limit of {MAX_POINTS} points; use fewer values"))
            }
            _ => Ok(spec),
        }
    }

    pub(super) fn axis_names(&self) -> Vec<String> {
        self.axes.iter().map(|(name, _)| name.clone()).collect()
    }

    /// Gives a point's inputs. One that is not in the current folder is looked for beside the sweep
    /// file, and its argument is changed.
    pub(super) fn locate_inputs(
        &self,
        arguments: &mut [String],
        command_line: &impl CommandLine,
    ) -> Vec<PathBuf> {
        let mut inputs = command_line.inputs(arguments);
        for missing in inputs.clone().into_iter().filter(|path| !path.exists()) {
            let (name, beside) =
                (missing.to_string_lossy(), Path::new(&self.name).with_file_name(&missing));
            for index in (0..options_end(arguments)).filter(|_| beside.exists()) {
                let Some(start) = arguments[index]
                    .strip_suffix(&*name)
                    .filter(|start| start.is_empty() || start.ends_with('='))
                else {
                    continue;
                };
                // The same word may be a pattern or a workload's name, which must stay.
                let moved = format!("{start}{}", beside.display());
                let original = std::mem::replace(&mut arguments[index], moved);
                match command_line.inputs(arguments) {
                    changed if !changed.is_empty() && changed != inputs => inputs = changed,
                    _ => arguments[index] = original,
                }
            }
        }
        inputs
    }

    /// Each point's values and arguments. The last axis changes fastest.
    pub(super) fn points(&self) -> impl Iterator<Item = (Vec<String>, Vec<String>)> {
        (0..self.axes.iter().map(|(_, values)| values.len()).product()).map(|mut number: usize| {
            let (mut values, mut options) = (Vec::new(), Vec::new());
            let (own, rest) = self.command.split_at(options_end(&self.command));
            let mut filled = rest.to_vec();
            for (name, choices) in self.axes.iter().rev() {
                let value = &choices[number % choices.len()];
                number /= choices.len();
                values.insert(0, spell(value));
                let blank = format!("{{{name}}}");
                filled.iter_mut().for_each(|word| *word = word.replace(&blank, &spell(value)));
                // The program that is told how many SPEs to use also gets just that many.
                let is_argument = name != "spes" && rest.iter().any(|word| word.contains(&blank));
                options.extend(match value {
                    _ if is_argument => None,
                    Value::Bool(set) => set.then(|| format!("--{name}")),
                    _ if name == "file" => Some(spell(value)),
                    _ if name.contains('.') => Some(format!("--set={name}={}", spell(value))),
                    _ => Some(format!("--{name}={}", spell(value))),
                });
            }
            // The order of the axes changes no point.
            options.sort();
            let own = own.iter().filter(|word| *word != "--json").cloned();
            (values, own.chain(options).chain(filled).collect())
        })
    }
}
