//! Machine files: presets, RON text, overrides and their checks.

mod fields;

pub use fields::{Bus, Chips, Clock, FORMAT, Machine, Memory, Mfc, Os, Pipeline, Ppe, Spe};

use crate::isa::Class;
use fields::FIELDS;
use std::fmt::Write;

/// The name and a description of each preset.
pub const PRESETS: &[(&str, &str)] = &[
    ("cell", "a full Cell: 8 SPEs at 3.2 GHz, with XDR memory"),
    ("ps3", "PlayStation 3: 6 usable SPEs at 3.192 GHz, 256 MiB"),
    ("qs20", "IBM QS20 blade: two chips of 8 SPEs, 512 MiB each"),
    ("qs22", "IBM QS22 blade: two PowerXCell 8i chips, with pipelined double precision"),
];

/// Why a machine file or an override was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct MachineError {
    /// The line of the file, when one is at fault.
    pub line: Option<usize>,
    /// The cause and the remedy.
    pub message: String,
}

fn refuse<T>(message: String) -> Result<T, MachineError> {
    Err(MachineError { line: None, message })
}

/// The entry of `known` that is spelt most like `word`.
#[doc(hidden)]
pub fn nearest<S: AsRef<str>>(word: &str, known: impl IntoIterator<Item = S>) -> Option<S> {
    let word = word.to_lowercase();
    let likeness = |other: &S| {
        strsim::sorensen_dice(&word, other.as_ref())
            + strsim::normalized_damerau_levenshtein(&word, other.as_ref())
    };
    known.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

/// What each of [`Machine::fields`] means, in the same order.
#[doc(hidden)]
pub fn meanings() -> impl Iterator<Item = &'static str> {
    FIELDS.iter().map(|field| field.meaning.trim())
}

impl Pipeline {
    /// The cycles from an instruction's issue until its result is ready; 0 if it has none.
    pub fn latency(&self, class: Class) -> u32 {
        match class {
            Class::Fixed => self.fixed_cycles,
            Class::Shift => self.shift_cycles,
            Class::Byte => self.byte_cycles,
            Class::Float => self.float_cycles,
            Class::Multiply => self.multiply_cycles,
            Class::Double => self.double_cycles,
            Class::Shuffle | Class::Branch => self.shuffle_cycles,
            Class::Load => self.load_cycles,
            Class::Channel => self.channel_cycles,
            Class::EvenControl | Class::Store | Class::Hint | Class::OddControl => 0,
        }
    }
}

impl Machine {
    /// The preset of that name, in any letter case.
    pub fn preset(name: &str) -> Option<Machine> {
        let mut machine = Machine { name: name.to_lowercase(), ..Machine::default() };
        match machine.name.as_str() {
            "cell" => {}
            "ps3" => {
                machine.clock.core_ghz = 3.192;
                machine.spe.per_chip = 6;
                machine.memory.size_mib = 256;
            }
            "qs20" => {
                machine.chips.count = 2;
                machine.clock.timebase_cycles = 223.5;
            }
            "qs22" => {
                machine.chips.count = 2;
                machine.clock.timebase_cycles = 120.0;
                machine.memory.size_mib = 3840;
                machine.memory.interleave_kib = 1920 * 1024;
                machine.os.first_context_cycles = 48_000_000;
                machine.spe.double_compares = 1;
                machine.pipeline.double_cycles = 9;
                machine.pipeline.double_block_cycles = 0;
            }
            _ => return None,
        }
        Some(machine)
    }

    /// Reads and checks a machine file.
    pub fn from_ron(text: &str) -> Result<Machine, MachineError> {
        // A newer file may hold fields that are unknown here; its version is the better message.
        #[derive(serde::Deserialize)]
        #[serde(rename = "Machine")]
        struct Version {
            format: u32,
        }
        if let Ok(Version { format }) = ron::from_str(text) {
            check_format(format)?;
        }
        let machine: Machine = ron::from_str(text).map_err(|error| MachineError {
            line: Some(error.span.start.line),
            message: match error.code {
                ron::Error::NoSuchStructField { expected, found, .. } => {
                    // A field that exists may just be in the wrong section.
 let elsewhere = FIELDS.iter().find(|field| field.name == found).map(|field| format!("{}: ({found}: …)", field.section));
 let hint = elsewhere.unwrap_or_else(|| nearest(&found, expected).unwrap_or(&"name").to_string());
                    format!("unknown field `{found}`; did you mean `{hint}`?")
                }
                other => format!("{other}; counts are whole numbers, others have a decimal point, and `cellsim machine show cell` prints a valid file"),
            },
        })?;
        machine.check()?;
        Ok(machine)
    }

    /// The machine as a commented file that [`Machine::from_ron`] accepts.
    pub fn to_ron(&self) -> String {
        let name = ron::to_string(&self.name).unwrap_or_default();
        let mut text = format!("(\n    format: {},\n    name: {name},\n", self.format);
        let rows: Vec<_> = FIELDS.iter().zip(self.values()).collect();
        for section in rows.chunk_by(|a, b| a.0.section == b.0.section) {
            let _ = writeln!(text, "    {}: (", section[0].0.section);
            for (field, value) in section {
                let _ = writeln!(text, "        //{}", field.meaning);
                let _ = writeln!(text, "        {}: {value},", field.name);
            }
            text.push_str("    ),\n");
        }
        text + ")\n"
    }

    /// The path of every field that [`Machine::set`] accepts, with its value.
    pub fn fields(&self) -> impl Iterator<Item = (String, f64)> {
        FIELDS.iter().map(|field| format!("{}.{}", field.section, field.name)).zip(self.values())
    }

    /// The fields in which this machine differs from `other`, with its own values.
    pub fn changes_from(&self, other: &Machine) -> impl Iterator<Item = (String, f64)> {
        self.fields()
            .zip(other.values())
            .filter(|((_, own), other)| own != other)
            .map(|(field, _)| field)
    }

    /// Overrides one field, such as `memory.bandwidth_gb_s`. Call [`Machine::check`] after the last.
    pub fn set(&mut self, path: &str, value: &str) -> Result<(), MachineError> {
        let path = path.trim();
        let Some(field) = FIELDS.iter().find(|f| path.split_once('.') == Some((f.section, f.name)))
        else {
            let hint = nearest(path, self.fields().map(|(path, _)| path)).unwrap_or_default();
            return refuse(format!("unknown machine field `{path}`; did you mean `{hint}`?"));
        };
        let Some(number) =
            value.trim().replace('_', "").parse().ok().filter(|n| f64::is_finite(*n))
        else {
            return refuse(format!("`{path}` needs a plain number, not `{value}`"));
        };
        check_range(field, number)?;
        let mut tree = serde_json::json!(self);
        tree[field.section][field.name] =
            if number.fract() == 0.0 { (number as u64).into() } else { number.into() };
        *self = serde_json::from_value(tree).or_else(|_| {
            refuse(format!("`{path}` needs a whole number; the nearest is {}", number.round()))
        })?;
        Ok(())
    }

    /// Refuses values that no machine could have.
    pub fn check(&self) -> Result<(), MachineError> {
        check_format(self.format)?;
        for (field, value) in FIELDS.iter().zip(self.values()) {
            check_range(field, value)?;
        }
        if self.spe_count() > crate::SpeId::MAX_COUNT {
            return refuse(format!(
                "`chips.count` of {} with `spe.per_chip` of {} gives {} SPEs, and the most is {}; \
                 lower either",
                self.chips.count,
                self.spe.per_chip,
                self.spe_count(),
                crate::SpeId::MAX_COUNT
            ));
        }
        let size = self.spe.local_store_kib;
        if !size.is_power_of_two() {
            let closest = 1u32 << f64::from(size).log2().round() as u32;
            return refuse(format!(
                "`spe.local_store_kib` is {size}, but addresses wrap, so it must be a power of \
                 two; the nearest is {closest}"
            ));
        }
        let ppe = &self.ppe;
        for (level, kib, ways) in [
            ("1", ppe.l1_kib, ppe.l1_ways),
            ("1i", ppe.l1i_kib, ppe.l1i_ways),
            ("2", ppe.l2_kib, ppe.l2_ways),
        ] {
            let lines = kib * 8;
            if lines % ways != 0 || !(lines / ways).is_power_of_two() {
                return refuse(format!(
                    "`ppe.l{level}_kib` of {kib} with `ppe.l{level}_ways` of {ways} does not give \
                     a power-of-two number of sets of 128-byte lines; use powers of two for both"
                ));
            }
        }
        Ok(())
    }

    /// Usable SPEs, over all chips.
    pub fn spe_count(&self) -> usize {
        (self.chips.count * self.spe.per_chip) as usize
    }

    /// Size of one local store.
    pub fn local_store_bytes(&self) -> u32 {
        self.spe.local_store_kib * 1024
    }

    /// Size of main memory.
    pub fn memory_bytes(&self) -> u64 {
        u64::from(self.memory.size_mib) << 20
    }

    /// A simulated duration in seconds.
    pub fn seconds(&self, cycles: crate::Cycles) -> f64 {
        cycles.0 as f64 / (self.clock.core_ghz * 1e9)
    }
}

fn check_format(format: u32) -> Result<(), MachineError> {
    if (1..=FORMAT).contains(&format) {
        return Ok(());
    }
    refuse(format!(
        "the machine file has format {format}, and this release reads format {FORMAT}; \
         use the release that wrote it"
    ))
}

fn check_range(field: &fields::Field, value: f64) -> Result<(), MachineError> {
    let fields::Field { section, name, least, most, .. } = *field;
    if (least..=most).contains(&value) {
        return Ok(());
    }
    let closest = if value > most { most } else { least };
    refuse(format!(
        "`{section}.{name}` is {value}, outside {least} to {most}; the nearest valid value is {closest}"
    ))
}
