//! A debugger's state, and the places in it that a command can name.

use super::expression::{Address, Expression, Scope};
use super::traps::{Cause, Trap};
use super::travel::Timeline;
use cellsim_core::exec::{Image, SourceLine, SourcePlace};
use cellsim_core::isa::Instruction;
use cellsim_core::{LsAddr, Session, SpeId, Spu};
use cellsim_files::excerpt;
use cellsim_toolchain::dwarf::DebugInfo;
use std::path::Path;
use std::sync::Arc;

pub(super) type Answer = Result<String, String>;

/// A program, and the place in its run that is being looked at.
pub(super) struct State<S = Session<'static>> {
    pub timeline: Timeline<S>,
    pub image: Arc<Image>,
    pub info: Arc<DebugInfo>,
    pub local_store_bytes: u32,
    pub traps: Vec<Trap>,
    /// What `print` is given after each move: an expression and a format.
    pub displays: Vec<(String, String)>,
    pub focus: SpeId,
    /// The number of the frame that `up`, `down` or `frame` has chosen since the last move.
    pub frame: Option<usize>,
    /// Whether the last command counted instructions of compiled code, so that it shows them.
    pub counts_instructions: bool,
    /// Why the last move ended.
    pub cause: Option<Cause>,
    pub has_moved: bool,
    /// Where a bare `list` goes on.
    pub listed: Option<SourcePlace>,
    /// How many warnings, and how much of each SPE's output, have been shown.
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
            local_store_bytes: self.local_store_bytes,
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
        self.timeline.session.spu(self.focus).ok_or(format!("{} runs no program", self.focus))
    }

    /// Looks at the chosen SPE.
    pub fn with_scope<T: Default>(&self, look: impl FnOnce(Scope) -> T) -> T {
        let (session, local_store_bytes) = (&self.timeline.session, self.local_store_bytes);
        let memory = &session.memory();
        session
            .inspect(self.focus, |view| look(Scope { view, memory, local_store_bytes }))
            .unwrap_or_default()
    }

    pub fn pc(&self) -> LsAddr {
        self.with_scope(|scope| scope.view.pc)
    }

    pub fn decoded(&self, address: LsAddr) -> Option<Instruction> {
        Instruction::decode(self.with_scope(|scope| scope.view.word(address)))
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
            address => address.ok_or(format!("{} runs no program", self.focus)),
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
