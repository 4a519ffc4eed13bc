//! The commands that move the machine, set traps in it, or change it.

use super::cores::{Core, cores, has_ended};
use super::expression::{Address, Expression, register};
use super::state::{Answer, State};
use super::traps::{Cause, Goal, Site, Target, Trap, Trigger};
use super::travel::Timeline;
use cellsim_core::isa::Quad;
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
    pub fn spe_named(&self, text: &str) -> Result<Core, String> {
        let spes = self.timeline.session.spes();
        let number =
            text.trim_start_matches("spe").parse().ok().filter(|spe| usize::from(*spe) < spes);
        let named = number.map(|number| Core::Spe(SpeId(number)));
        named.ok_or(format!("name an SPE from 0 to {}", spes.saturating_sub(1)))
    }

    pub fn switch(&mut self, core: Core) -> Answer {
        if !cores(&self.timeline.session).contains(&core) {
            return Err(format!("{core} runs no program now; `info threads` lists those that do"));
        }
        self.choose(core);
        (self.cause, self.listed, self.frame) = (None, None, None);
        self.whereabouts()
    }

    /// A condition is false in a program that lacks its names, and must suit one.
    fn with_condition(&mut self, mut trap: Trap, text: Option<&str>) -> Result<Trap, String> {
        let mut flaws = Vec::new();
        for site in &mut trap.sites {
            let at = site.addresses.first().copied();
            let parsed = text.map(|text| self.within(&site.image, |own| own.expression(text, at)));
            site.condition = parsed.transpose().unwrap_or_else(|flaw| {
                flaws.push(flaw);
                Some(Expression::Number(0))
            });
        }
        match flaws.len() == trap.sites.len() {
            true => Err(flaws.swap_remove(0)),
            false => Ok(Trap { condition: text.map(String::from), ..trap }),
        }
    }

    /// Where a place lies in the programs that `core`, or any, can run.
    fn sites(&mut self, place: &str, core: Option<Core>) -> Result<Vec<Site>, String> {
        let (mut sites, mut flaw) = (Vec::new(), None);
        for image in self.programs_for(place) {
            self.within(&image, |own| match own.places(place) {
                _ if core.is_some_and(|core| core.is_thread() != own.is_ppe()) => {}
                Ok(addresses) => sites.push(Site::new(&image, addresses)),
                Err(why) => _ = flaw.get_or_insert(why),
            });
        }
        match sites.is_empty() {
            true => {
                Err(flaw.unwrap_or("that is a place of the other side; write FILE:LINE".into()))
            }
            false => Ok(sites),
        }
    }

    pub fn add_breakpoint(&mut self, argument: &str) -> Answer {
        let (rest, condition) = split_at_word(argument, "if");
        let (place, core) = match (split_at_word(rest, "spe"), split_at_word(rest, "thread")) {
            ((place, Some(spe)), _) if rest != "spe" => (place, Some(self.spe_named(spe)?)),
            (_, (place, thread)) => (place, thread.map(|own| self.thread_named(own)).transpose()?),
        };
        let sites = match place {
            "" => vec![Site::new(&self.image, vec![self.pc()])],
            _ => self.sites(place, core)?,
        };
        self.add_trap(Trap { trigger: Trigger::Break, sites, core, condition: None }, condition)
    }

    pub fn add_watchpoint(&mut self, argument: &str) -> Answer {
        let (place, condition) = split_at_word(argument, "if");
        let trigger = match register(place) {
            Ok(number) if place.starts_with('$') && !self.is_ppe() => Trigger::Register(number),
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
        let is_shared = match &trigger {
            Trigger::Quadword(address) => self.is_ppe() || matches!(address, Address::Main(_)),
            Trigger::Variable(own) => self.is_ppe() && own.depth == 0,
            _ => false,
        };
        let (sites, core) = (vec![Site::new(&self.image, Vec::new())], Some(self.focus));
        let trap = Trap { trigger, sites, core: core.filter(|_| !is_shared), condition: None };
        self.add_trap(trap, condition)
    }

    fn add_trap(&mut self, trap: Trap, condition: Option<&str>) -> Answer {
        let trap = self.with_condition(trap, condition)?;
        self.traps.push(trap);
        Ok(self.describe_trap(self.traps.len() - 1))
    }

    pub fn set_condition(&mut self, argument: &str) -> Answer {
        let (number, text) = argument.split_once(char::is_whitespace).unwrap_or((argument, ""));
        let index = index_in(number, self.traps.len())
            .ok_or("give a number from `info breakpoints`, and then the condition")?;
        let text = Some(text.trim()).filter(|text| !text.is_empty());
        self.traps[index] = self.with_condition(self.traps[index].clone(), text)?;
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
    pub fn arrive(&mut self, stop: Option<(Core, Cause)>) -> Answer {
        (self.cause, self.has_moved, self.listed) = (stop.map(|(_, cause)| cause), true, None);
        self.frame = None;
        let wanted = stop.map(|(core, _)| core).or(self.culprit()).unwrap_or(self.focus);
        let all = cores(&self.timeline.session);
        let left = Some(wanted).filter(|own| all.contains(own)).or(all.first().copied());
        self.choose(self.writer().map(|(spe, _)| Core::Spe(spe)).or(left).unwrap_or(wanted));
        let gone =
            (!all.contains(&wanted) && stop.is_some()).then(|| format!("{wanted} has ended."));
        let displays = Some(self.info("display")?).filter(|_| !self.displays.is_empty());
        let news =
            self.take_news().into_iter().chain(gone).chain([self.whereabouts()?]).chain(displays);
        if let Some(Cause::Trap(index, _)) = self.cause
            && self.has_expired(index)
        {
            self.traps.remove(index);
            self.cause = None;
        }
        Ok(news.collect::<Vec<_>>().join("\n"))
    }

    /// The core that a fault has ended the run on.
    fn culprit(&self) -> Option<Core> {
        let session = &self.timeline.session;
        let Status::Faulted(fault) = session.status() else { return None };
        match fault.core? {
            CoreId::Spe(spe) => Some(Core::Spe(spe)),
            CoreId::Ppe => Some(Core::Thread(session.process()?.last_thread())),
        }
    }

    /// What an SPE, or one of a process's streams, has printed from byte `from` on.
    fn printed(&self, source: usize, from: usize) -> Vec<u8> {
        match self.timeline.session.process() {
            Some(process) if source == 0 => process.stdout_since(from),
            Some(process) => process.stderr_since(from),
            None => self.timeline.session.printed(SpeId(source as u8), from),
        }
    }

    /// What has been printed and warned of since the last call.
    fn take_news(&mut self) -> Vec<String> {
        let (session, mut news) = (&self.timeline.session, Vec::new());
        for source in 0..self.output_shown.len() {
            let printed = self.printed(source, self.output_shown[source]);
            self.output_shown[source] += printed.len();
            let name = match self.timeline.setting.ppe {
                Some(_) => ["out", "err"][source].into(),
                None => SpeId(source as u8).to_string(),
            };
            news.extend(
                String::from_utf8_lossy(&printed).lines().map(|line| format!("{name}> {line}")),
            );
        }
        let warnings = session.warnings();
        news.extend(
            warnings.iter().skip(self.warnings_shown).map(|warning| format!("warning: {warning}")),
        );
        self.warnings_shown = self.warnings_shown.max(warnings.len());
        news
    }

    pub fn arrive_earlier(&mut self, stop: Option<(Core, Cause)>) -> Answer {
        let sources = 0..self.output_shown.len();
        self.output_shown = sources.map(|source| self.printed(source, 0).len()).collect();
        self.arrive(stop)
    }

    pub fn go(&mut self, target: Target) -> Answer {
        let stop = self.timeline.forward(target, &self.traps, self.focus);
        self.arrive(stop)
    }

    pub fn run(&mut self) -> Answer {
        if self.has_moved {
            self.timeline.restart();
            let first = cores(&self.timeline.session).into_iter().find(|own| own.is_thread());
            self.choose(first.unwrap_or(self.focus));
            self.output_shown.fill(0);
            self.warnings_shown = 0;
        }
        self.go_on()
    }

    pub fn go_on(&mut self) -> Answer {
        // The first instruction has been stopped at, but not yet for a breakpoint.
        let Timeline { session, setting, .. } = &self.timeline;
        let mut goal = Goal::new(Target::End, &self.traps, session, setting);
        let first = cores(session).first().copied().filter(|_| !self.has_moved);
        let test = |core| Some((core, setting.inspect(session, core, |own| goal.test(own))??));
        match first.and_then(test) {
            None => self.go(Target::End),
            stop => self.arrive(stop),
        }
    }

    /// The number of the chosen core's instruction at `pc`.
    fn position(&self) -> Result<u64, String> {
        let own = self.standing()?;
        Ok(own.instructions.saturating_sub((!own.is_between_instructions).into()))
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
            self.timeline.back_to(self.focus, self.standing()?.instructions.saturating_sub(count));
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
        let own = self.standing()?;
        let outside = own.calls.last().map(|(call, _)| (LsAddr(call.0 + 4), own.call_depth - 1));
        let places = places.into_iter().map(|place| (place, own.call_depth)).chain(outside);
        self.go(Target::Places(self.focus, places.collect()))
    }

    pub fn next(&mut self, count: u64) -> Answer {
        let mut answers = Vec::new();
        for round in 0..count.max(1) {
            let pc = self.pc();
            let calls = self.branch(self.own_word(pc)).is_some_and(|own| own.is_call);
            answers.push(match calls {
                true => self.go_within_call(vec![LsAddr(pc.0 + 4)])?,
                false => self.go(Target::Instruction(self.focus, self.position()? + 1))?,
            });
            if !matches!(self.cause, Some(Cause::Target))
                || round > 0 && has_ended(&self.timeline.session, self.focus)
            {
                break;
            }
        }
        Ok(answers.join("\n"))
    }

    pub fn finish(&mut self) -> Answer {
        match self.standing()?.calls.is_empty() {
            true => Err("no call is open; `continue` runs to the end".into()),
            false => self.go_within_call(Vec::new()),
        }
    }

    /// With no place it is `next`, except that it runs a loop to its end at the closing branch.
    pub fn until(&mut self, argument: &str) -> Answer {
        let pc = self.pc();
        let distance = self.branch(self.own_word(pc)).and_then(|own| own.distance);
        let may_close_loop = distance.is_some_and(|own| own <= 0);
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
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_be_bytes()).collect();
        let target = match Expression::parse(name, &self.image)? {
            Expression::Link => Expression::Word(0, 0),
            other => other,
        };
        let changed = match (target, self.focus) {
            (Expression::Pc, Core::Spe(spe)) => {
                let pc = self.places(values)?[0];
                self.timeline.session.set_pc(spe, pc)
            }
            (Expression::Word(number, lane), Core::Spe(spe)) => {
                let mut all = self.spu()?.registers[usize::from(number)].words();
                all.get_mut(lane..lane + words.len())
                    .ok_or("a register has four words")?
                    .copy_from_slice(&words);
                self.timeline.session.set_register(spe, number, Quad::from_words(all))
            }
            (Expression::Contents(_), _) => {
                let at = self.address(name)?;
                self.write(at.with(at.number() & !3), &bytes)
            }
            (_, Core::Thread(_)) => return Err("on the PPE, set a variable or *PLACE".into()),
            _ => return Err(usage.into()),
        };
        changed.map_err(|fault| fault.message)?;
        self.timeline.mark(Some(self.focus));
        self.print(name.split('[').next().unwrap_or(name), "")
    }

    pub fn write(&mut self, at: Address, bytes: &[u8]) -> Result<(), Fault> {
        let session = &mut self.timeline.session;
        match (at, self.focus) {
            (Address::Local(at), Core::Spe(spe)) => {
                return session.write_local_store(spe, at, bytes);
            }
            _ => session.write_memory(EffAddr(at.number().into()), bytes),
        }
        Ok(())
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
