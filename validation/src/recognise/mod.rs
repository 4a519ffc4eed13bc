//! Turns a row of `measurements.tsv` into an [`Experiment`]. Nothing else reads a row's words.
//!
//! An id is a family and a name, such as `queue_get.8x1024`. It chooses the experiment and gives
//! the operands that it holds. The description gives the rest, and stands in for an unknown name.

mod description;
mod ppe;
#[cfg(test)]
mod tests;

use crate::dma::{Atomic, Transfer};
use crate::experiment::Experiment;
use crate::streams::{Body, BusyLoop, Direction, Readers, Statistic, Timed};
use description::{Description, Recognised, count};

pub(crate) struct Measurement<'a> {
    pub family: &'a str,
    pub experiment: Recognised<Experiment>,
    /// The cycles of an empty tag wait, if the hardware's figure includes one.
    pub overhead: Option<u32>,
}

pub(crate) fn measurement<'a>(id: &'a str, description: &str) -> Measurement<'a> {
    let (family, name) = id.split_once('.').unwrap_or((id, ""));
    let (parts, text) = (name.split('.').collect::<Vec<_>>(), Description(description));
    // The atomic rows come from the program whose empty wait takes 80 cycles.
    let overhead = text
        .number(r"includes about (\d+) cycles")
        .ok()
        .or(text.says("two decrementer reads").then_some(80));
    Measurement { family, experiment: experiment(family, &parts, text), overhead }
}

/// `name` is the parts of the id after its family; there is at least one.
fn experiment(family: &str, name: &[&str], text: Description) -> Recognised<Experiment> {
    Ok(match family {
        "overhead" => Experiment::EmptyWait,
        "get" | "put" | "get_offset" | "put_offset" | "queue_get" | "queue_put" | "list_get"
        | "list_put" | "contention" => Experiment::Transfer(transfer(family, name, text)?),
        "atomic" => atomic(name[0], text)?,
        "memory_bw" => memory_bandwidth(name, text)?,
        "ls_bw" => Experiment::LocalStoreBandwidth(readers(name, text)?),
        "ls_port" => Experiment::LocalStorePort(busy_loop(name[0], text)?),
        "spu_branch" => Experiment::SpuLoop { assembly: text.quotation()? },
        "static" => Experiment::StraightLine { assembly: text.quotation()? },
        _ if family.starts_with("ppe_") => ppe::experiment(family, name[0], text)?,
        _ => return Err("its family is unknown".into()),
    })
}

/// An operand from the id, or else the number that `pattern` finds in the description.
fn named_or(named: Option<u32>, text: Description, pattern: &str) -> Recognised<u32> {
    named.map_or_else(|| text.number(pattern), Ok)
}

/// `BYTES` or `COUNTxBYTES`, and under contention `.OTHERS`.
fn transfer(family: &str, name: &[&str], text: Description) -> Recognised<Transfer> {
    let (commands, bytes) = match name[0].split_once('x') {
        Some((commands, bytes)) => (count(commands), count(bytes)),
        None if family.starts_with("get") || family.starts_with("put") => (None, count(name[0])),
        None => (None, None),
    };
    let (put, others) = match family {
        "contention" => (text.find("(get|put)")? == "put", name.get(1).copied().and_then(count)),
        _ => (family.contains("put"), None),
    };
    Ok(Transfer {
        put,
        list: family.starts_with("list"),
        count: named_or(commands, text, r"(\d+) (?:element|get|put)").unwrap_or(1),
        bytes: named_or(bytes, text, r"of (\d+) bytes")?,
        offset: text.number(r"(\d+) bytes past").unwrap_or(0),
        others: named_or(others, text, r"while (\w+) other").unwrap_or(0),
    })
}

/// A command, or `pingpong`.
fn atomic(name: &str, text: Description) -> Recognised<Experiment> {
    const COMMANDS: [(&str, Atomic); 3] =
        [("getllar", Atomic::Getllar), ("putllc", Atomic::Putllc), ("putlluc", Atomic::Putlluc)];
    if let Some(&(_, command)) = COMMANDS.iter().find(|(own, _)| *own == name) {
        return Ok(Experiment::Atomics(vec![command]));
    }
    if name == "pingpong" || text.says("increment") {
        let in_turn = name == "pingpong" || text.says("take turns");
        return Ok(Experiment::Increments { spes: text.spes()?, in_turn });
    }
    let timed = text.find(r"each time: (.*?)(?:\(|\. )")?;
    let commands = COMMANDS.iter().filter(|(own, _)| timed.contains(own));
    Ok(Experiment::Atomics(commands.map(|(_, command)| *command).collect()))
}

/// `DIRECTION.BYTES`, and perhaps `.depthN`.
fn memory_bandwidth(name: &[&str], text: Description) -> Recognised<Experiment> {
    let direction = match name[0] {
        "get" => Direction::Get,
        "put" => Direction::Put,
        _ if !text.says("puts") => Direction::Get,
        _ if !text.says("gets") => Direction::Put,
        _ => Direction::Both,
    };
    let depth = name.iter().find_map(|part| count(part.strip_prefix("depth")?));
    Ok(Experiment::MemoryBandwidth {
        spes: text.spes()?,
        direction,
        depth: named_or(depth, text, r"(\d+) commands? outstanding")?,
        bytes: name.get(1).copied().and_then(count).map_or_else(|| text.bytes(), Ok)?,
    })
}

/// `hotspot.READERS`, `COUNT_pairs`, `pair_STATISTIC` or `ring`.
fn readers(name: &[&str], text: Description) -> Recognised<Readers> {
    let statistic = match name.last().and_then(|part| part.rsplit_once('_')) {
        Some((_, "min" | "worst")) => Statistic::Least,
        Some((_, "max" | "best")) => Statistic::Greatest,
        _ => Statistic::Mean,
    };
    let each_pair =
        || Ok(Readers::EachPair { spes: text.number(r"pairs of (\w+) SPEs")?, statistic });
    match *name {
        ["hotspot", readers] if let Some(readers) = count(readers) => {
            Ok(Readers::Hotspot { readers })
        }
        [name] if let Some(pairs) = name.strip_suffix("_pairs").and_then(count) => {
            Ok(Readers::Partners { spes: 2 * pairs })
        }
        ["pair_mean" | "pair_min" | "pair_max"] => each_pair(),
        ["ring"] => Ok(Readers::Ring { spes: text.spes()? }),
        _ if text.says("ordered pairs") => each_pair(),
        _ => match text.spes()? {
            readers if text.says("local store of SPE 0") => Ok(Readers::Hotspot { readers }),
            spes if text.says("partner") => Ok(Readers::Partners { spes }),
            spes if text.says(" ring") || text.says(" next") => Ok(Readers::Ring { spes }),
            _ => Err("its pattern of readers is unknown".into()),
        },
    }
}

/// `INSTRUCTION_loop`, `INSTRUCTION_drain`, `loads_getBYTES` or `stores_getBYTES`.
fn busy_loop(name: &str, text: Description) -> Recognised<BusyLoop> {
    let (accesses, variant) = name.split_once('_').unwrap_or((name, ""));
    let bytes = variant.strip_prefix("get").and_then(count);
    let drains = text.says("end of the tag wait");
    let timed = match variant {
        "loop" => Timed::Round,
        "drain" => Timed::UntilDrained,
        _ if bytes.is_some() || text.says("Extra time") => Timed::Delay { drains },
        _ if drains => Timed::UntilDrained,
        _ => Timed::Round,
    };
    let (gets, bytes) = (text.number(r"enqueues (\w+)")?, bytes.map_or_else(|| text.bytes(), Ok)?);
    let (rounds, body) = match text.find(r"(\d+\*\(\w+\))") {
        // The description leaves out the operands of `lqa` and `stqa`.
        Ok(code) => (
            text.number(r"(\d+) iterations")?,
            Body::Assembly(code.replace("qa)", "qa $30, 0x9000)")),
        ),
        Err(_) => (
            text.number(r"(\d+) rounds")?,
            Body::Compiled {
                stores: accesses == "stores" || accesses != "loads" && text.says("stores"),
                accesses: text.number(r"rounds of (\d+)")?,
                total_cycles: text.number(r"takes (\d+) cycles")?,
            },
        ),
    };
    Ok(BusyLoop { gets, bytes, rounds, body, timed })
}
