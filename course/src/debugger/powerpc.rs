//! The PPE's threads, registers and instructions.

use super::cores::{Core, Unit, cores, thread};
use super::display::{lanes, lines};
use super::state::{Answer, State};
use cellsim_core::isa::Quad;
use cellsim_core::isa::ppc::Registers;
use cellsim_core::{LsAddr, Status, ThreadId};

/// A branch of either processor.
#[derive(Clone, Copy)]
pub(super) struct Branch {
    pub is_call: bool,
    /// How far it goes, if it says.
    pub distance: Option<i32>,
}

/// The branch that a word of PowerPC code is, if any.
pub(super) fn branch(word: u32) -> Option<Branch> {
    let (is_call, is_relative) = (word & 1 != 0, word & 2 == 0);
    let distance = match (word >> 26, word >> 1 & 0x3ff) {
        (16, _) => Some(i32::from(word as i16 & !3)),
        (18, _) => Some((word << 6) as i32 >> 6 & !3),
        (19, 16 | 528) => None,
        _ => return None,
    };
    let distance = distance.filter(|_| is_relative);
    // A call of the next instruction only finds out its address.
    Some(Branch { is_call: is_call && distance != Some(4), distance })
}

/// A register's contents, by their kind.
enum Contents {
    Whole(u64),
    Real(f64),
    Vector(Quad),
}

fn named(registers: &Registers) -> impl Iterator<Item = (String, Contents)> {
    let whole = (0..).zip(registers.gpr).map(|(n, own)| (format!("r{n}"), Contents::Whole(own)));
    let special = [("lr", registers.lr), ("ctr", registers.ctr), ("cr", registers.cr.into())];
    let special = special.map(|(name, own)| (name.into(), Contents::Whole(own)));
    let real = |(n, bits)| (format!("f{n}"), Contents::Real(f64::from_bits(bits)));
    let vectors = (0..).zip(registers.vr).map(|(n, own)| (format!("v{n}"), Contents::Vector(own)));
    whole.chain(special).chain((0..).zip(registers.fpr).map(real)).chain(vectors)
}

impl State {
    /// The chosen thread's registers, of which `is_wanted` sees the name and whether it is zero.
    fn shown_registers(&self, style: char, is_wanted: impl Fn(&str, bool) -> bool) -> Vec<String> {
        self.with_scope(|scope| {
            let Unit::Ppe(registers) = scope.unit else { return Vec::new() };
            let shown = |(name, contents): (String, Contents)| {
                let (is_zero, text) = match (contents, style) {
                    (Contents::Whole(own), 'd') if scope.is_64_bit => {
                        (own == 0, (own as i64).to_string())
                    }
                    (Contents::Whole(own), 'd') => (own == 0, (own as i32).to_string()),
                    (Contents::Whole(own), 'u') => (own == 0, scope.cut(own).to_string()),
                    (Contents::Whole(own), _) => (own == 0, format!("{:#x}", scope.cut(own))),
                    (Contents::Real(own), _) => (own == 0.0, format!("{own:?}")),
                    (Contents::Vector(own), _) => (own == Quad::ZERO, lanes(own, 32, style)),
                };
                is_wanted(&name, is_zero).then(|| format!("${name} = {text}"))
            };
            named(registers).filter_map(shown).collect()
        })
    }

    pub fn used_ppe_registers(&self) -> Vec<String> {
        self.shown_registers('x', |_, is_zero| !is_zero)
    }

    /// `print`, if it is of a register of a thread.
    pub fn print_ppe_register(&self, argument: &str, format: &str) -> Option<String> {
        let name = match argument.strip_prefix('$')? {
            "sp" => "r1".into(),
            digits if digits.parse::<u8>().is_ok() => format!("r{digits}"),
            name => name.to_owned(),
        };
        let style = format.chars().next().unwrap_or('x');
        let line = self.shown_registers(style, |own, _| own == name).pop()?;
        Some(format!("{argument} = {}", line.split_once(" = ")?.1))
    }

    pub fn ppe_instruction(&self, address: LsAddr) -> String {
        let word = self.own_word(address);
        let text = cellsim_core::isa::ppc::disassemble(word, address.0);
        let distance = branch(word).and_then(|own| own.distance);
        let label =
            distance.and_then(|own| self.image.name_of(LsAddr(address.0.wrapping_add_signed(own))));
        text + &label.map(|label| format!(" <{label}>")).unwrap_or_default()
    }

    /// What keeps a thread from running, as a further line.
    pub fn wait_of(&self, id: ThreadId) -> String {
        let session = &self.timeline.session;
        let own = thread(session, id).filter(|_| session.status() == Status::Paused);
        own.filter(|own| own.doing != "runs")
            .map(|own| format!("\n  {} {}", Core::Thread(id), own.doing))
            .unwrap_or_default()
    }

    /// `thread N`, which without a process means an SPE.
    pub fn thread_named(&self, text: &str) -> Result<Core, String> {
        if self.timeline.setting.ppe.is_none() {
            return self.spe_named(text);
        }
        let thread = text.parse().map(|number| Core::Thread(ThreadId(number)));
        thread.map_err(|_| "name a thread by its number; `info threads` lists them".into())
    }

    /// Where each core is.
    pub fn list_cores(&self, with_threads: bool) -> Answer {
        let (is_process, all) =
            (self.timeline.setting.ppe.is_some(), cores(&self.timeline.session));
        let row = |core: Core| match (is_process, core == self.focus) {
            (false, _) => self.position_of(core),
            (true, is_chosen) => {
                format!("{} {}", if is_chosen { '*' } else { ' ' }, self.position_of(core))
            }
        };
        let shown = all.into_iter().filter(|core| with_threads || !core.is_thread());
        Ok(lines(shown.map(row), "No SPE has a program."))
    }
}
