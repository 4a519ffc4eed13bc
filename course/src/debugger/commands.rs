//! The commands that move the machine, set traps in it, or change it.

use super::expression::{Address, Expression, register};
use super::state::{Answer, State};
use super::traps::{Cause, Goal, Target, Trap, Trigger};
use cellsim_core::isa::{Class, Field, Operand, Quad};
use cellsim_core::{CoreId, EffAddr, Fault, LsAddr, SpeId, Status};

/// `text` before and after a keyword that stands on its own.
fn split_at_word<'a>(text: &'a str, word: &str) -> (&'a str, Option<&'a str>) {
    let stands_alone = |(at, _): &(usize, _)| {
        let (before, after) =
            (text[..*at].chars().next_back(), text[at + word.len()..].chars().next());
        before.is_none_or(char::is_whitespace)
            && after.is_none_or(|c| c.is_whitespace() || c == '(')
    };
    let found = text.match_indices(word).find(stands_alone);
    found.map_or((text, None), |(at, _)| (text[..at].trim(), Some(text[at + word.len()..].trim())))
}

impl State {
    fn spe_named(&self, text: &str) -> Result<SpeId, String> {
        let spes = self.timeline.session.spes();
        let number =
            text.trim_start_matches("spe").parse().ok().filter(|spe| usize::from(*spe) < spes);
        number.map(SpeId).ok_or(format!("name an SPE from 0 to {}", spes - 1))
    }

    pub fn switch(&mut self, argument: &str) -> Answer {
        (self.focus, self.cause, self.listed) = (self.spe_named(argument)?, None, None);
        self.frame = None;
        self.whereabouts()
    }

    fn condition(
        &self,
        text: Option<&str>,
        trigger: &Trigger,
    ) -> Result<Option<(String, Expression)>, String> {
        let at = if let Trigger::Break(places) = trigger { Some(places[0]) } else { None };
        text.map(|text| Ok((text.into(), self.expression(text, at)?))).transpose()
    }

    pub fn add_breakpoint(&mut self, argument: &str) -> Answer {
        let (rest, condition) = split_at_word(argument, "if");
        let (place, spe) = match split_at_word(rest, "spe") {
            (_, None) | ("", Some("")) => split_at_word(rest, "thread"),
            found => found,
        };
        let trigger =
            Trigger::Break(if place.is_empty() { vec![self.pc()] } else { self.places(place)? });
        self.add_trap(trigger, spe.map(|spe| self.spe_named(spe)).transpose()?, condition)
    }

    pub fn add_watchpoint(&mut self, argument: &str) -> Answer {
        let (place, condition) = split_at_word(argument, "if");
        let trigger = match register(place) {
            Ok(number) if place.starts_with('$') => Trigger::Register(number),
            _ if self.formula(place, None).is_some()
                && let Some(own) = self.watched(place)? =>
            {
                Trigger::Variable(own)
            }
            _ => match self.expression(place, None)? {
                own if own.is_fixed_address() || matches!(own, Expression::Contents(_)) => {
                    Trigger::Quadword(self.address(place)?)
                }
                own => Trigger::Value(place.into(), own),
            },
        };
        let is_shared = matches!(trigger, Trigger::Quadword(Address::Main(_)));
        self.add_trap(trigger, (!is_shared).then_some(self.focus), condition)
    }

    fn add_trap(
        &mut self,
        trigger: Trigger,
        spe: Option<SpeId>,
        condition: Option<&str>,
    ) -> Answer {
        self.traps.push(Trap { condition: self.condition(condition, &trigger)?, trigger, spe });
        Ok(self.describe_trap(self.traps.len() - 1))
    }

    pub fn set_condition(&mut self, argument: &str) -> Answer {
        let (number, text) = argument.split_once(char::is_whitespace).unwrap_or((argument, ""));
        let index = index_in(number, self.traps.len())
            .ok_or("give a number from `info breakpoints`, and then the condition")?;
        let text = Some(text.trim()).filter(|text| !text.is_empty());
        self.traps[index].condition = self.condition(text, &self.traps[index].trigger)?;
        Ok(self.describe_trap(index))
    }

    pub fn delete(&mut self, argument: &str) -> Answer {
        remove(&mut self.traps, argument)
            .ok_or("give numbers from `info breakpoints`, or none for all")?;
        self.cause = None;
        Ok(format!("What is left, numbered anew:\n{}", self.info("breakpoints")?))
    }

    pub fn display(&mut self, argument: &str, format: &str) -> Answer {
        if !argument.is_empty() {
            self.print(argument, format)?;
            self.displays.push((argument.into(), format.into()));
        }
        self.info("display")
    }

    pub fn undisplay(&mut self, argument: &str) -> Answer {
        remove(&mut self.displays, argument)
            .ok_or("give numbers from `info display`, or none for all")?;
        self.info("display")
    }

    /// Takes in where a move has ended, and says so with what is new since the last.
    pub fn arrive(&mut self, stop: Option<(SpeId, Cause)>) -> Answer {
        (self.cause, self.has_moved, self.listed) = (stop.map(|(_, cause)| cause), true, None);
        self.frame = None;
        match (stop, self.timeline.session.status()) {
            (Some((spe, _)), _)
            | (_, Status::Faulted(Fault { core: Some(CoreId::Spe(spe)), .. })) => self.focus = spe,
            _ => {}
        }
        self.focus = self.writer().map_or(self.focus, |(spe, _)| spe);
        let displays = Some(self.info("display")?).filter(|_| !self.displays.is_empty());
        let news = self.take_news().into_iter().chain([self.whereabouts()?]).chain(displays);
        if let Some(Cause::Trap(index, _)) = self.cause
            && self.has_expired(index)
        {
            self.traps.remove(index);
            self.cause = None;
        }
        Ok(news.collect::<Vec<_>>().join("\n"))
    }

    /// What has been printed and warned of since the last call.
    fn take_news(&mut self) -> Vec<String> {
        let (session, mut news) = (&self.timeline.session, Vec::new());
        for (spe, shown) in (0..).map(SpeId).zip(&mut self.output_shown) {
            let printed = session.printed(spe, *shown);
            *shown += printed.len();
            news.extend(
                String::from_utf8_lossy(&printed).lines().map(|line| format!("{spe}> {line}")),
            );
        }
        let warnings = session.warnings();
        news.extend(
            warnings.iter().skip(self.warnings_shown).map(|warning| format!("warning: {warning}")),
        );
        self.warnings_shown = self.warnings_shown.max(warnings.len());
        news
    }

    pub fn arrive_earlier(&mut self, stop: Option<(SpeId, Cause)>) -> Answer {
        let session = &self.timeline.session;
        (0..)
            .map(SpeId)
            .zip(&mut self.output_shown)
            .for_each(|(spe, shown)| *shown = session.spu(spe).map_or(0, |spu| spu.printed_bytes));
        self.arrive(stop)
    }

    pub fn go(&mut self, target: Target) -> Answer {
        let stop = self.timeline.forward(target, &self.traps, self.focus);
        self.arrive(stop)
    }

    pub fn run(&mut self) -> Answer {
        if self.has_moved {
            self.timeline.restart();
            self.output_shown.fill(0);
            self.warnings_shown = 0;
        }
        self.go_on()
    }

    pub fn go_on(&mut self) -> Answer {
        // The first instruction has been stopped at, but not yet for a breakpoint.
        let session = &self.timeline.session;
        let mut goal = Goal::new(Target::End, &self.traps, session, self.local_store_bytes);
        match session
            .inspect(SpeId(0), |view| goal.test(view))
            .flatten()
            .filter(|_| !self.has_moved)
        {
            Some(cause) => self.arrive(Some((SpeId(0), cause))),
            None => self.go(Target::End),
        }
    }

    /// The number of the chosen SPE's instruction at `pc`.
    fn position(&self) -> Result<u64, String> {
        self.spu().map(|spu| spu.instructions.saturating_sub((!spu.is_between_instructions).into()))
    }

    /// Steps pass breakpoints by.
    pub fn step(&mut self, count: u64) -> Answer {
        let stop = match count {
            0 => Some((self.focus, Cause::Target)),
            _ => self.timeline.forward(
                Target::Instruction(self.focus, self.position()?.saturating_add(count)),
                &[],
                self.focus,
            ),
        };
        self.arrive(stop)
    }

    pub fn reverse_step(&mut self, count: u64) -> Answer {
        let stop =
            self.timeline.back_to(self.focus, self.spu()?.instructions.saturating_sub(count));
        self.arrive_earlier(stop)
    }

    pub fn reverse_continue(&mut self) -> Answer {
        let stop = self.timeline.back_to_trap(&self.traps, self.focus);
        let note = if matches!(stop, Some((_, Cause::Target))) {
            "This is the start of the run.\n"
        } else {
            ""
        };
        Ok(format!("{note}{}", self.arrive_earlier(stop)?))
    }

    /// Goes to any of `places` in this call or an outer one, or else to the return from this call.
    fn go_within_call(&mut self, places: Vec<LsAddr>) -> Answer {
        let spu = self.spu()?;
        let outside = spu.calls.last().map(|call| (LsAddr(call.0 + 4), spu.call_depth - 1));
        let places = places.into_iter().map(|place| (place, spu.call_depth)).chain(outside);
        self.go(Target::Places(self.focus, places.collect()))
    }

    pub fn next(&mut self, count: u64) -> Answer {
        let mut answers = Vec::new();
        for round in 0..count.max(1) {
            let pc = self.pc();
            let calls = self
                .decoded(pc)
                .is_some_and(|own| own.op.class() == Class::Branch && own.target().is_some());
            answers.push(match calls {
                true => self.go_within_call(vec![LsAddr(pc.0 + 4)])?,
                false => self.go(Target::Instruction(self.focus, self.position()? + 1))?,
            });
            if !matches!(self.cause, Some(Cause::Target)) || round > 0 && self.spu()?.stop.is_some()
            {
                break;
            }
        }
        Ok(answers.join("\n"))
    }

    pub fn finish(&mut self) -> Answer {
        match self.spu()?.calls.is_empty() {
            true => Err("no call is open; `continue` runs to the end".into()),
            false => self.go_within_call(Vec::new()),
        }
    }

    /// With no place it is `next`, except that it runs a loop to its end at the closing branch.
    pub fn until(&mut self, argument: &str) -> Answer {
        let pc = self.pc();
        let may_close_loop = self.decoded(pc).is_some_and(|own| {
            let is_relative =
                matches!(own.op.operands(), [.., Operand::Immediate(Field::Relative)]);
            own.op.class() == Class::Branch && is_relative && own.immediate <= 0
        });
        match argument {
            "" if may_close_loop => self.go_within_call(vec![LsAddr(pc.0 + 4)]),
            "" => self.next(1),
            _ => self.go_within_call(self.places(argument)?),
        }
    }

    pub fn set(&mut self, argument: &str) -> Answer {
        let usage = "write `set $3 = 5`, `set $3[1] = 5`, `set $3 = {1, 2, 3, 4}`, `set $pc = PLACE` or `set *PLACE = 5`";
        let assignment = argument
            .strip_prefix("var ")
            .or(argument.strip_prefix("variable "))
            .unwrap_or(argument);
        let (name, values) = assignment
            .split_once('=')
            .map(|(name, values)| (name.trim(), values.trim()))
            .ok_or(usage)?;
        if self.timeline.session.status() != Status::Paused {
            return Err("the run is over; go back with `reverse-step` first".into());
        }
        if self.formula(name, None).is_some() {
            return self.assign(name, values);
        }
        let list =
            values.strip_prefix('{').and_then(|list| list.strip_suffix('}')).unwrap_or(values);
        let words = list
            .split(',')
            .map(|value| self.word_of(value))
            .collect::<Result<Vec<u32>, String>>()?;
        let (focus, bytes): (_, Vec<u8>) =
            (self.focus, words.iter().flat_map(|word| word.to_be_bytes()).collect());
        let changed = match Expression::parse(name, &self.image)? {
            Expression::Pc => {
                let pc = self.places(values)?[0];
                self.timeline.session.set_pc(focus, pc)
            }
            Expression::Word(number, lane) => {
                let mut all = self.spu()?.registers[usize::from(number)].words();
                all.get_mut(lane..lane + words.len())
                    .ok_or("a register has four words")?
                    .copy_from_slice(&words);
                self.timeline.session.set_register(focus, number, Quad::from_words(all))
            }
            Expression::Contents(_) => match self.address(name)? {
                Address::Local(at) => {
                    self.timeline.session.write_local_store(focus, LsAddr(at.0 & !3), &bytes)
                }
                Address::Main(at) => {
                    self.timeline.session.write_memory(EffAddr(at.0 & !3), &bytes);
                    Ok(())
                }
            },
            _ => return Err(usage.into()),
        };
        changed.map_err(|fault| fault.message)?;
        self.timeline.mark(Some(focus));
        self.print(name.split('[').next().unwrap_or(name), "")
    }

    fn word_of(&self, text: &str) -> Result<u32, String> {
        // A float's sign is a bit of its own.
        let float = text.trim().parse::<f32>().ok().filter(|_| text.contains('.'));
        let value = float.map_or_else(|| self.value(text), |float| Ok(float.to_bits().into()))?;
        let fits = (i64::from(i32::MIN)..=i64::from(u32::MAX)).contains(&value);
        fits.then_some(value as u32).ok_or(format!("{value} does not fit a word of 32 bits"))
    }
}

fn index_in(number: &str, count: usize) -> Option<usize> {
    number.parse::<usize>().ok()?.checked_sub(1).filter(|index| *index < count)
}

/// Removes the items with those numbers, or all if there are none.
fn remove<T>(items: &mut Vec<T>, numbers: &str) -> Option<()> {
    let chosen: Vec<usize> = numbers
        .split_whitespace()
        .map(|number| index_in(number, items.len()))
        .collect::<Option<_>>()?;
    let mut indices = 0..;
    items.retain(|_| {
        indices.next().is_some_and(|index| !chosen.is_empty() && !chosen.contains(&index))
    });
    Some(())
}
