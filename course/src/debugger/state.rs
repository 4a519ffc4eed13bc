//! A debugger's state, and the places in it that a command can name.

use super::cores::{Core, Scope, Standing, standing};
use super::expression::{Address, Expression};
use super::powerpc::{self, Branch};
use super::traps::{Cause, Trap};
use super::travel::Timeline;
use cellsim_core::exec::{Image, SourceLine, SourcePlace};
use cellsim_core::isa::{Class, Field, Instruction, Operand};
use cellsim_core::{LsAddr, Session, Spu};
use cellsim_files::excerpt;
use cellsim_toolchain::dwarf::DebugInfo;
use std::path::Path;
use std::sync::Arc;

pub(super) type Answer = Result<String, String>;

/// A program, and the place in its run that is being looked at.
pub(super) struct State<S = Session<'static>> {
    pub timeline: Timeline<S>,
    /// The program of the chosen core.
    pub image: Arc<Image>,
    pub info: Arc<DebugInfo>,
    /// Every program that is known.
    pub programs: Vec<(Arc<Image>, Arc<DebugInfo>)>,
    pub traps: Vec<Trap>,
    /// What `print` is given after each move: an expression and a format.
    pub displays: Vec<(String, String)>,
    pub focus: Core,
    /// The number of the frame that `up`, `down` or `frame` has chosen since the last move.
    pub frame: Option<usize>,
    /// Whether the last command counted instructions of compiled code, so that it shows them.
    pub counts_instructions: bool,
    /// Why the last move ended.
    pub cause: Option<Cause>,
    pub has_moved: bool,
    /// Where a bare `list` goes on.
    pub listed: Option<SourcePlace>,
    /// How many warnings, and how much of each SPE's output or of the process's two streams, have been shown.
    pub warnings_shown: usize,
    pub output_shown: Vec<usize>,
}

impl<S> State<S> {
    /// The same state, with its session in another form.
    pub fn map<T>(self, change: impl FnOnce(S) -> Option<T>) -> Option<State<T>> {
        Some(State {
            timeline: self.timeline.map(change)?,
            image: self.image,
            info: self.info,
            frame: self.frame,
            counts_instructions: self.counts_instructions,
            programs: self.programs,
            traps: self.traps,
            displays: self.displays,
            focus: self.focus,
            cause: self.cause,
            has_moved: self.has_moved,
            listed: self.listed,
            warnings_shown: self.warnings_shown,
            output_shown: self.output_shown,
        })
    }
}

impl State {
    pub fn spu(&self) -> Result<Spu, String> {
        match self.focus {
            Core::Spe(spe) => self.timeline.session.spu(spe).ok_or(self.no_program()),
            _ => Err(format!("that is for an SPE, not {}; choose one with `spe N`", self.focus)),
        }
    }

    pub fn standing(&self) -> Result<Standing, String> {
        standing(&self.timeline.session, self.focus).ok_or(self.no_program())
    }

    pub fn no_program(&self) -> String {
        format!("{} runs no program", self.focus)
    }

    pub fn image_of(&self, core: Core) -> Option<Arc<Image>> {
        match core {
            Core::Thread(_) => self.timeline.setting.ppe.clone(),
            Core::Spe(spe) => self.timeline.session.image_of(spe),
        }
    }

    /// Has names and lines mean those of `image`.
    pub fn speak_of(&mut self, image: Arc<Image>) {
        let known = self.programs.iter().position(|(own, _)| Arc::ptr_eq(own, &image));
        let index = known.unwrap_or_else(|| {
            self.programs.push((Arc::clone(&image), Arc::new(DebugInfo::of(&image))));
            self.programs.len() - 1
        });
        (self.image, self.info) = self.programs[index].clone();
    }

    /// Does `work` in the terms of another program.
    pub fn within<T>(&mut self, image: &Arc<Image>, work: impl FnOnce(&mut State) -> T) -> T {
        let own = Arc::clone(&self.image);
        self.speak_of(Arc::clone(image));
        let result = work(self);
        self.speak_of(own);
        result
    }

    /// The programs in which a place may lie, the chosen core's first. An address or a bare line
    /// number means only that one.
    pub fn programs_for(&self, place: &str) -> Vec<Arc<Image>> {
        let is_named = place.starts_with(|c: char| c.is_alphabetic() || "_./".contains(c))
            || self.line_named(place).is_some() && place.contains(':');
        let others = self.programs.iter().map(|(image, _)| image);
        let others = others.filter(|own| is_named && !Arc::ptr_eq(own, &self.image));
        std::iter::once(&self.image).chain(others).cloned().collect()
    }

    pub fn choose(&mut self, core: Core) {
        self.focus = core;
        self.image_of(core).into_iter().for_each(|image| self.speak_of(image));
    }

    /// Whether names and lines are those of the PPE's program.
    pub fn is_ppe(&self) -> bool {
        self.timeline.setting.ppe.as_ref().is_some_and(|own| Arc::ptr_eq(own, &self.image))
    }

    /// Looks at the chosen core.
    pub fn with_scope<T: Default>(&self, look: impl FnOnce(Scope) -> T) -> T {
        self.timeline.setting.inspect(&self.timeline.session, self.focus, look).unwrap_or_default()
    }

    pub fn pc(&self) -> LsAddr {
        self.with_scope(|scope| scope.pc)
    }

    pub fn own_word(&self, address: LsAddr) -> u32 {
        self.with_scope(|scope| scope.word(Address::Local(address)))
    }

    /// The branch that a word of this program is, if any.
    pub fn branch(&self, word: u32) -> Option<Branch> {
        if self.is_ppe() {
            return powerpc::branch(word);
        }
        let own = Instruction::decode(word).filter(|own| own.op.class() == Class::Branch)?;
        let is_relative = matches!(own.op.operands(), [.., Operand::Immediate(Field::Relative)]);
        Some(Branch {
            is_call: own.target().is_some(),
            distance: is_relative.then_some(own.immediate),
        })
    }

    /// Names mean what they do at `at`, or else in the chosen frame, where it must have a value.
    pub fn expression(&self, text: &str, at: Option<LsAddr>) -> Result<Expression, String> {
        let effective = text.strip_prefix("ea:");
        let Some(formula) = self.formula(effective.unwrap_or(text), at).transpose()? else {
            return Expression::parse(text, &self.image);
        };
        let flaw = self.with_scope(|scope| formula.number(scope).err()).filter(|_| at.is_none());
        let expression = flaw.map_or(Ok(Expression::C(formula.into())), Err)?;
        Ok(if effective.is_some() { Expression::Effective(expression.into()) } else { expression })
    }

    pub fn value(&self, text: &str) -> Result<i64, String> {
        let expression = self.expression(text, None)?;
        Ok(self.with_scope(|scope| expression.value(scope)))
    }

    /// As in GDB, a `*` may stand before it.
    pub fn address(&self, text: &str) -> Result<Address, String> {
        let expression = self.expression(text.strip_prefix('*').unwrap_or(text), None)?;
        let size = self.timeline.session.memory().bytes();
        match self.with_scope(|scope| Some(expression.address(scope))) {
            _ if self.with_scope(|scope| expression.value(scope)) > u32::MAX.into() => {
                Err("an address has 32 bits".into())
            }
            Some(Address::Main(address)) if address.0 >= size => {
                Err(format!("{address} lies outside main memory, which ends at {size:#x}"))
            }
            address => address.ok_or(self.no_program()),
        }
    }

    /// The file and the number of `LINE` or `FILE:LINE`. A bare number is a line of the main file or,
    /// in compiled code, of the one that is shown.
    pub fn line_named<'a>(
        &'a self,
        text: &'a str,
    ) -> Option<(impl Fn(&str) -> bool, &'a str, usize)> {
        let shown = self.shown_place().filter(|_| self.image.is_compiled());
        let usual = shown.map_or(&self.image.name, |place| &place.file.name);
        let (file, line) = text.rsplit_once(':').unwrap_or((usual, text));
        let is_file =
            move |name: &str| name == file || text.contains(':') && Path::new(name).ends_with(file);
        Some((is_file, file, line.parse().ok().filter(|_| file != "ea")?))
    }

    /// An address of code, or where each copy of a line starts; never none.
    pub fn places(&self, text: &str) -> Result<Vec<LsAddr>, String> {
        let Some((is_file, file, line)) = self.line_named(text) else {
            if let Some(starts) = self.function_starts(text) {
                return Ok(starts);
            } else if self.info.functions.iter().any(|function| function.name == text) {
                return Err(format!("no code is left of `{text}`; call it, or compile with -O0"));
            }
            if let Some(label) = self.image.symbol(text).filter(|_| self.programs.len() > 1) {
                return Ok(vec![LsAddr(label.0 & !3)]);
            }
            let is_name = text.chars().all(|c| c.is_alphabetic() || c == '_');
            let address =
                self.address(text).map_err(|why| match self.image.is_compiled() && is_name {
                    true => format!("there is no function `{}` in the program", excerpt(text)),
                    false => why,
                });
            return match address? {
                Address::Local(address) => Ok(vec![LsAddr(address.0 & !3)]),
                Address::Main(_) => {
                    Err(format!("`{}` is not in the local store, where code is", excerpt(text)))
                }
            };
        };
        if self.image.is_compiled() {
            return self.line_starts(is_file, file, line);
        }
        let is_named = |place: &Option<SourcePlace>| {
            place.as_ref().is_some_and(|own| own.line == line && is_file(&own.file.name))
        };
        let (mut starts, mut previous, whole) = (Vec::new(), (false, ""), format!("{file}:{line}"));
        for SourceLine { address, place, written, used, .. } in &self.image.lines {
            if is_named(used) && !previous.0
                || (is_named(written) || *place == whole) && previous.1 != place
            {
                starts.push(*address);
            }
            previous = (is_named(used), place);
        }
        match starts.is_empty() {
            true => Err(format!(
                "line {line} of {} has no instruction, or that is no file of the program",
                excerpt(file)
            )),
            false => Ok(starts),
        }
    }

    /// The line that an instruction came from; for a macro's, the line that uses the macro.
    pub fn source_of(&self, address: LsAddr) -> Option<&SourcePlace> {
        let line = self.image.line_at(address)?;
        line.used.as_ref().or(line.written.as_ref())
    }
}
