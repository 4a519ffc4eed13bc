//! A debugger's state, and the places in it that a command can name.

use super::expression::{Address, Expression, Scope};
use super::traps::{Cause, Trap};
use super::travel::Timeline;
use cellsim_core::exec::{Image, SourceLine, SourcePlace};
use cellsim_core::isa::Instruction;
use cellsim_core::{LsAddr, Session, SpeId, Spu};
use cellsim_files::excerpt;
use std::path::Path;
use std::sync::Arc;

pub(super) type Answer = Result<String, String>;

/// A program, and the place in its run that is being looked at.
pub(super) struct State<S = Session<'static>> {
    pub timeline: Timeline<S>,
    pub image: Arc<Image>,
    pub local_store_bytes: u32,
    pub traps: Vec<Trap>,
    /// What `print` is given after each move: an expression and a format.
    pub displays: Vec<(String, String)>,
    pub focus: SpeId,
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

    pub fn value(&self, text: &str) -> Result<i64, String> {
        let expression = Expression::parse(text, &self.image)?;
        Ok(self.with_scope(|scope| expression.value(scope)))
    }

    /// As in GDB, a `*` may stand before it.
    pub fn address(&self, text: &str) -> Result<Address, String> {
        let expression = Expression::parse(text.strip_prefix('*').unwrap_or(text), &self.image)?;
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

    /// The file and the number of `LINE` or `FILE:LINE`. A bare number is a line of the main file.
    pub fn line_named<'a>(
        &'a self,
        text: &'a str,
    ) -> Option<(impl Fn(&str) -> bool, &'a str, usize)> {
        let (file, line) = text.rsplit_once(':').unwrap_or((&self.image.name, text));
        let is_file =
            move |name: &str| name == file || text.contains(':') && Path::new(name).ends_with(file);
        Some((is_file, file, line.parse().ok().filter(|_| file != "ea")?))
    }

    /// An address of code, or where each copy of a line starts; never none.
    pub fn places(&self, text: &str) -> Result<Vec<LsAddr>, String> {
        let Some((is_file, file, line)) = self.line_named(text) else {
            return match self.address(text)? {
                Address::Local(address) => Ok(vec![LsAddr(address.0 & !3)]),
                Address::Main(_) => {
                    Err(format!("`{}` is not in the local store, where code is", excerpt(text)))
                }
            };
        };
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
        let line = &self.image.lines
            [self.image.lines.binary_search_by_key(&address, |line| line.address).ok()?];
        line.used.as_ref().or(line.written.as_ref())
    }
}
