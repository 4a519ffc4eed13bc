//! The commands that show, change and watch variables.

use super::formula::{Formula, Term};
use super::frames::Call;
use super::parse::{Names, visible};
use super::show::Printer;
use super::value::{Held, Reader, Value};
use crate::debugger::cores::Scope;
use crate::debugger::display::lines;
use crate::debugger::expression::Address;
use crate::debugger::state::{Answer, State};
use cellsim_core::LsAddr;
use cellsim_toolchain::dwarf::{DebugInfo, Function, Kind, Variable};
use std::sync::Arc;

/// A variable, or a part of one, that a watchpoint looks at.
#[derive(Clone)]
pub struct Watched {
    pub text: String,
    value: Value,
    info: Arc<DebugInfo>,
    /// With fewer calls open than this, it no longer exists.
    pub depth: u64,
}

impl Watched {
    pub fn bits(&self, scope: Scope) -> u128 {
        Reader { types: &self.info.types, scope }.bits(&self.value)
    }
}

impl State {
    fn names_at(&self, pc: LsAddr) -> Names<'_> {
        Names { info: &self.info, image: &self.image, pc: pc.0 }
    }

    fn with_reader<T>(&self, work: impl FnOnce(Reader) -> Result<T, String>) -> Result<T, String> {
        self.with_scope(|scope| Some(work(Reader { types: &self.info.types, scope })))
            .ok_or(self.no_program())?
    }

    fn in_frame(&self, term: Term, (number, call): (usize, Call)) -> Formula {
        Formula { term, info: Arc::clone(&self.info), call: (number > 0).then_some(call) }
    }

    /// The text as C, unless it is just numbers, registers and labels. Its names are those of the
    /// chosen frame, or those of whichever call comes to `at`.
    pub fn formula(&self, text: &str, at: Option<LsAddr>) -> Option<Result<Formula, String>> {
        let is_register_view = text.starts_with('$') && text.contains(".v");
        (self.image.is_compiled() && !is_register_view && !text.contains("ea:")).then_some(())?;
        let frame =
            at.map_or_else(|| self.chosen_frame(), |pc| (0, Call { pc, ..Call::default() }));
        let names = self.names_at(frame.1.pc);
        names.speak_c(text).then(|| Ok(self.in_frame(names.parse(text)?, frame)))
    }

    fn evaluate(&self, text: &str) -> Result<Value, String> {
        let frame = self.chosen_frame();
        let formula = self.in_frame(self.names_at(frame.1.pc).parse(text)?, frame);
        self.with_reader(|reader| formula.evaluate(reader.scope))
    }

    fn show(&self, value: &Value, format: Option<char>) -> Answer {
        self.with_reader(|reader| Ok(Printer::new(reader, &self.image, format).show(value)))
    }

    /// `print`, for an expression of C. `first@count` shows that many values from `first` on.
    pub fn print_c(&self, argument: &str, format: &str) -> Answer {
        let format = match format {
            "" | "x" | "d" | "u" | "f" | "c" | "t" => format.chars().next(),
            _ => return Err("the format is /x, /d, /u, /f, /c or /t".into()),
        };
        let shown = match argument.rsplit_once('@').filter(|(_, count)| !count.starts_with('\'')) {
            None => self.show(&self.evaluate(argument)?, format)?,
            Some((first, count)) => {
                let (first, count) = (self.evaluate(first)?, self.evaluate(count)?);
                self.with_reader(|reader| {
                    let count = reader.scalar(&count)?.whole().try_into().unwrap_or(0);
                    Ok(Printer::new(reader, &self.image, format).elements(&first, count))
                })?
            }
        };
        Ok(format!("{argument} = {shown}"))
    }

    /// `whatis`, or with the members `ptype`.
    pub fn describe_type(&self, argument: &str, with_members: bool) -> Answer {
        let types = &self.info.types;
        let id = match self.names_at(self.chosen_frame().1.pc).type_named(argument) {
            Some(id) => id,
            None => self.evaluate(argument)?.type_id,
        };
        let target = if let Kind::Pointer(target) = types.kind(id) { target } else { id };
        let mut text = format!("type = {}", types.name(id));
        if let (Kind::Record(members), true) = (types.kind(target), with_members) {
            text += &format!(", of {} bytes:", types.bytes(target));
            for own in members {
                let width = own.bits.map(|bits| format!(" : {bits}")).unwrap_or_default();
                text += &format!(
                    "\n{:>6}  {}: {}{width}",
                    own.offset / 8,
                    own.name,
                    types.name(own.type_id)
                );
            }
        }
        Ok(text)
    }

    /// The variables that a frame can see, innermost last, each with its value if it has one.
    fn variables(&self, frame: (usize, Call)) -> impl Iterator<Item = (&Variable, Option<Value>)> {
        let pc = frame.1.pc.0;
        self.info.function_at(pc).into_iter().flat_map(move |function| {
            visible(function, pc).map(move |variable| {
                let term = Term::Variable(variable.clone(), function.frame_base.clone());
                let formula = self.in_frame(term, frame);
                (variable, self.with_reader(|reader| formula.evaluate(reader.scope)).ok())
            })
        })
    }

    fn shown_or_lost(&self, value: Option<Value>) -> String {
        value.and_then(|value| self.show(&value, None).ok()).unwrap_or("<optimised out>".into())
    }

    /// For a backtrace, in which a structure would take too much room.
    pub(super) fn arguments(&self, number: usize, call: Call) -> String {
        let shown = |(own, value): (&Variable, _)| match self.info.types.kind(own.type_id) {
            Kind::Record(_) => format!("{}=...", own.name),
            _ => format!("{}={}", own.name, self.shown_or_lost(value)),
        };
        let parameters = self.variables((number, call)).filter(|(own, _)| own.is_parameter);
        parameters.map(shown).collect::<Vec<_>>().join(", ")
    }

    /// The chosen frame's parameters, or its other variables.
    pub fn frame_variables(&self, parameters: bool) -> impl Iterator<Item = String> {
        let wanted = self
            .variables(self.chosen_frame())
            .filter(move |(own, _)| own.is_parameter == parameters);
        wanted.map(|(own, value)| format!("{} = {}", own.name, self.shown_or_lost(value)))
    }

    pub fn list_variables(&self, parameters: bool) -> String {
        let function = self.info.function_at(self.chosen_frame().1.pc.0);
        let if_none = match function.is_some_and(|own| self.is_unoptimised(own)) {
            true => "None.",
            false => "None are known here; they are in C that is compiled with -g -O0.",
        };
        lines(self.frame_variables(parameters), if_none)
    }

    /// What a function has just returned, as a further line.
    pub(super) fn result_of(&self, function: &Function) -> Option<String> {
        (!matches!(self.info.types.kind(function.returns), Kind::Void)).then_some(())?;
        let value = self.with_reader(|reader| Ok(reader.returned(function.returns))).ok()??;
        Some(format!("\n{} returned {}", function.name, self.show(&value, None).ok()?))
    }

    /// `name = source`.
    pub fn assign(&mut self, name: &str, source: &str) -> Answer {
        let (target, source) = (self.evaluate(name)?, self.evaluate(source)?);
        let Held::At(address) = target.held else {
            return Err(format!("`{name}` is not in memory, so it cannot be set"));
        };
        let bytes = self.with_reader(|reader| {
            let types = reader.types;
            if let Kind::Record(_) | Kind::Array(..) | Kind::Vector(..) = types.kind(target.type_id)
            {
                return Err(format!("set one member or element of `{name}` at a time"));
            }
            let new = reader.bits(&Value::new(types, target.type_id, reader.scalar(&source)?));
            let (before, width) = reader.extent(&target);
            let placed = |bits: u128| bits << (128 - width) >> before;
            let window = reader.window(&target) & !placed(u128::MAX) | placed(new);
            Ok(window.to_be_bytes()[..(before + width).div_ceil(8) as usize].to_vec())
        })?;
        self.write(Address::Local(LsAddr(address)), &bytes).map_err(|fault| fault.message)?;
        self.timeline.mark(Some(self.focus));
        self.print_c(name, "")
    }

    /// What `text` names now, if that is in memory.
    pub fn watched(&self, text: &str) -> Result<Option<Watched>, String> {
        let value = self.evaluate(text)?;
        let Held::At(address) = value.held else { return Ok(None) };
        if self.info.types.bytes(value.type_id) > 16 {
            return Err(format!("`{text}` has over 16 bytes; watch a member or an element"));
        }
        // Above a thread's outermost frame lie other stacks, and the heap's larger blocks.
        let frames = self.frames();
        let is_own = !self.is_ppe() || frames.last().is_some_and(|call| address < call.stack.0);
        let owner = frames.into_iter().rfind(|call| is_own && call.stack.0 <= address);
        let depth = owner.map_or(0, |call| call.depth);
        Ok(Some(Watched { text: text.into(), value, info: Arc::clone(&self.info), depth }))
    }

    /// What a watchpoint's variable is with those bits.
    pub fn show_watched(&self, watched: &Watched, bits: u128) -> String {
        let Value { type_id, field, .. } = watched.value;
        let shown = self.with_reader(|reader| {
            let (before, width) = reader.extent(&watched.value);
            let bytes = (bits << (128 - width) >> before).to_be_bytes();
            self.show(&Value { field, ..Value::copy(type_id, bytes.into()) }, None)
        });
        shown.unwrap_or_default()
    }
}
