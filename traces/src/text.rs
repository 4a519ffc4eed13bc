//! Reads the text form of a trace, which a person can write. `docs/traces.md` describes it.

use crate::replay::Step;
use crate::{Header, Recording, Trace};
use cellsim_core::dma::{Command, Kind, MAX_TRANSFER_BYTES, Piece};
use cellsim_core::event::{Action, WideSpeSet};
use cellsim_core::{
    Activity, Channel, CoreId, Cycles, EffAddr, LsAddr, Machine, Options, SpeId, Tag, Work,
};
use cellsim_files::{Error, Result, Text, excerpt, whole_number};
use std::collections::{BTreeMap, VecDeque};

pub(crate) const VERSION: u64 = 1;
const MAX_SPES: u8 = SpeId::MAX_COUNT as u8;
const MAX_LINES: usize = 5_000_000;

type Parsed<T> = std::result::Result<T, String>;

fn core_named(name: &str) -> Parsed<CoreId> {
    let spe = name
        .strip_prefix("spe")
        .and_then(|number| number.parse().ok())
        .filter(|number| *number < MAX_SPES);
    let core =
        spe.map(|number| CoreId::Spe(SpeId(number))).or((name == "ppe").then_some(CoreId::Ppe));
    core.ok_or_else(|| format!("`{}` is no core; write ppe, or spe0 to spe63", excerpt(name)))
}

fn spe_named(name: &str) -> Parsed<SpeId> {
    match core_named(name)? {
        CoreId::Spe(spe) => Ok(spe),
        CoreId::Ppe => Err("an SPE belongs here, such as spe0".into()),
    }
}

fn number(text: &str, most: u64, what: &str) -> Parsed<u64> {
    Some(whole_number(text)?)
        .filter(|value| *value <= most)
        .ok_or_else(|| format!("{what} may be at most {most}, not {text}"))
}

fn compute(cycles: &str, details: &[&str]) -> Parsed<Work> {
    let total = number(cycles, 1 << 40, "a computation's length")?;
    let (mut work, mut instructions) = (Work::default(), None);
    for detail in details {
        let (name, value) = detail.split_once('=').ok_or("write details as name=number")?;
        let value = number(value, 1 << 41, name)?;
        match Activity::ALL.iter().find(|activity| activity.name() == name) {
            Some(activity) => work[*activity] = value,
            None if name == "instructions" => instructions = Some(value),
            None => {
                return Err(format!(
                    "`{}` is neither `instructions` nor a class of cycles",
                    excerpt(name)
                ));
            }
        }
    }
    let rest =
        total.checked_sub(work.cycles().0).ok_or("the classes add up to more than the length")?;
    work += Work::of(Activity::SingleIssue, Cycles(rest));
    work.instructions = instructions.unwrap_or(rest);
    Ok(work)
}

fn transfer(kind: Kind, bytes: &str, options: &[&str]) -> Parsed<Action> {
    let mut piece = Piece {
        local: LsAddr(0),
        remote: EffAddr(0),
        bytes: number(bytes, MAX_TRANSFER_BYTES.into(), "a transfer's size")? as u32,
    };
    if !matches!(piece.bytes, 1 | 2 | 4 | 8) && !piece.bytes.is_multiple_of(16) {
        return Err(format!(
            "a transfer has 1, 2, 4 or 8 bytes, or a multiple of 16, such as {}",
            piece.bytes.next_multiple_of(16)
        ));
    }
    let mut tag = Tag(0);
    for pair in options.chunks(2) {
        match pair {
            [way @ ("from" | "to"), _] if (*way == "from") != kind.is_get() => {
                return Err("write `get … from` or `put … to`".into());
            }
            ["tag", value] => tag = Tag(number(value, 31, "a tag")? as u8),
            ["from" | "to", place] if place.starts_with("spe") => {
                piece.remote = spe_named(place)?.local_store_window()
            }
            ["from" | "to", place] => {
                piece.remote = EffAddr(number(place, u32::MAX.into(), "an address")?)
            }
            _ => {
                return Err(
                    "after the size come `tag N`, and `from` or `to` with an address or an SPE"
                        .into(),
                );
            }
        }
    }
    Ok(Action::Dma(Command::new(
        kind,
        tag,
        Some(piece).filter(|piece| piece.bytes > 0).into_iter().collect(),
    )))
}

fn action(core: CoreId, words: &[&str], rest: &str) -> Parsed<Action> {
    let uncommented = rest.split('#').next().unwrap_or_default().trim_end();
    Ok(match (core, words) {
        (CoreId::Spe(_), ["get", bytes, options @ ..]) => transfer(Kind::Get, bytes, options)?,
        (CoreId::Spe(_), ["put", bytes, options @ ..]) => transfer(Kind::Put, bytes, options)?,
        (CoreId::Spe(_), ["wait"]) => Action::WaitTags(u32::MAX),
        (CoreId::Spe(_), ["wait", tags @ ..]) => {
            let masks = tags
                .iter()
                .filter(|word| tags.len() == 1 || !["tag", "tags"].contains(word))
                .map(|word| {
                    word.strip_prefix("tag").filter(|rest| !rest.is_empty()).unwrap_or(word)
                })
                .map(|tag| Ok(Tag(number(tag, 31, "a tag")? as u8).mask()));
            Action::WaitTags(
                masks.collect::<Parsed<Vec<_>>>()?.iter().fold(0, |mask, tag| mask | tag),
            )
        }
        (CoreId::Spe(_), ["send"] | ["send", "ppe"]) => Action::Write(Channel::OUTBOUND_MAILBOX, 0),
        (CoreId::Spe(_), ["receive"] | ["receive", "ppe"]) => {
            Action::Read(Channel::INBOUND_MAILBOX)
        }
        (CoreId::Ppe, ["send", spe]) => Action::Send(spe_named(spe)?, 0),
        (CoreId::Ppe, ["receive", spe]) => {
            Action::receive(WideSpeSet::of(spe_named(spe)?), WideSpeSet::default())
        }
        (CoreId::Ppe, ["phase", _, ..]) => Action::Phase(uncommented.into()),
        (_, ["do", ..]) => {
            // A `#` may be inside a string.
            ron::from_str(rest)
                .or_else(|_| ron::from_str(uncommented))
                .map_err(|error| format!("this is no action: {}", error.code))?
        }
        (CoreId::Spe(_), _) => return Err(
            "an SPE can `compute N`, `get BYTES`, `put BYTES`, `wait TAG…`, `send` and `receive`"
                .into(),
        ),
        (CoreId::Ppe, _) => {
            return Err(
                "the PPE can `compute N`, `send SPE`, `receive SPE` and `phase NAME`".into()
            );
        }
    })
}

#[derive(Default)]
struct Script {
    machine: Machine,
    spes: usize,
    /// Each core's steps, and its work since the last.
    cores: BTreeMap<CoreId, (VecDeque<Step>, Work)>,
}

impl Script {
    fn read_line(&mut self, line: &str) -> Parsed<()> {
        let (name, rest) =
            line.split_once(|c: char| c == ':' || c.is_whitespace()).unwrap_or((line, ""));
        let (verb, argument) = rest.trim().split_once(char::is_whitespace).unwrap_or((rest, ""));
        let (name, lower) =
            (name.to_lowercase(), rest.split('#').next().unwrap_or_default().to_lowercase());
        // Between tags a comma separates, and within a size it groups thousands.
        let lists_tags = verb.eq_ignore_ascii_case("wait");
        let words: Vec<&str> = lower
            .split(|c: char| c.is_whitespace() || c == ',' && lists_tags)
            .map(|word| word.trim_matches(','))
            .filter(|word| !word.is_empty())
            .collect();
        match (name.as_str(), &words[..]) {
            ("cellsim-trace", [version]) => {
                _ = number(version, VERSION, "in this release, the format")?
            }
            ("machine", [_]) if self.machine != Machine::default() => {
                return Err(
                    "this would undo the `machine` or `set` above it; make it the first".into()
                );
            }
            ("machine", [name]) => {
                self.machine =
                    Machine::preset(name).ok_or("the machine is cell, ps3, qs20 or qs22")?
            }
            ("set", [path, value]) => {
                self.machine.set(path, value).map_err(|error| error.message)?
            }
            ("spes", [count]) => {
                self.spes =
                    self.spes.max(number(count, MAX_SPES.into(), "the number of SPEs")? as usize)
            }
            _ => {
                let core = core_named(&name)?;
                let named = words
                    .iter()
                    .filter_map(|word| core_named(word).ok())
                    .filter(|_| !verb.eq_ignore_ascii_case("phase"));
                self.spes = named.chain([core]).map(CoreId::index).fold(self.spes, usize::max);
                let (steps, work) = self.cores.entry(core).or_default();
                if steps.back().is_some_and(|(_, last)| matches!(last, Action::Finish)) {
                    return Err(format!(
                        "{core} has already finished; remove this line or its `do Finish`"
                    ));
                }
                match &words[..] {
                    ["compute", cycles, details @ ..] => *work += compute(cycles, details)?,
                    _ => steps
                        .push_back((std::mem::take(work), action(core, &words, argument.trim())?)),
                }
            }
        }
        Ok(())
    }
}

/// Runs a text trace on its machine, recording it into `file`.
pub(crate) fn record(text: &Text) -> Result<Trace> {
    let mut script = Script::default();
    let lines = text
        .lines()
        .map(|(number, line)| (number, line.trim()))
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    text.limit_lines(MAX_LINES)?;
    for (number, line) in lines {
        script.read_line(line).map_err(|why| text.error(number, why))?;
    }
    if script.cores.values().all(|(steps, work)| steps.is_empty() && work.cycles().0 == 0) {
        return Err(Error::input(format!(
            "{}: is not a trace; record one with --trace, or write lines such as `spe0: compute 1000`",
            text.name
        )));
    }
    let mut options = Options::simulated(script.machine, script.spes);
    options.check().map_err(|fault| Error::input(format!("{}: {fault}", text.name)))?;
    let header = Header { workload: "text".into(), input: text.name.clone(), ..Header::default() };
    let recording = Recording::in_memory(header, &mut options)?;
    recording.end(&cellsim_core::replay(&options, |core| {
        let (steps, last) = script.cores.entry(core).or_default();
        Some(steps.pop_front().unwrap_or((*last, Action::Finish)))
    }))?;
    Trace::from_bytes(text.name.clone(), recording.bytes())
}
