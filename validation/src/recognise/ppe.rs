//! The rows of the `ppe_` families.

use super::description::{Description, Recognised, count};
use crate::experiment::Experiment;
use crate::ppe::{Figure, Kernel, MOST_CHAINS, Sibling, Step};

/// `name` is an operation, and perhaps how many of it a round has, as in `add8`.
pub(super) fn experiment(family: &str, name: &str, text: Description) -> Recognised<Experiment> {
    let operation = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let number = count(&name[operation.len()..]);
    let named = named_step(operation, number, text);
    let is_empty = operation == "empty" || text.says("bdnz alone");
    let step = match named.clone().or_else(|| described_step(text)) {
        _ if is_empty => Step::CompareAndBranch,
        step => step.ok_or("it names no known instruction, or its code is not recorded")??,
    };
    let is_rate = family.starts_with("ppe_rate") || text.says("Aggregate rate");
    let is_one_step = matches!(step, Step::Chase(2..) | Step::MoveWords(_));
    let described = || {
        let patterns = [r"(\d+) per loop", r"(\w+) a round", r"A loop of (\w+)"];
        patterns.iter().find_map(|pattern| text.number(pattern).ok())
    };
    let steps = match named.and(number).filter(|_| !is_rate).or_else(described) {
        _ if is_empty => 0,
        _ if is_one_step => 1,
        steps if matches!(step, Step::Sum(_)) => steps.unwrap_or(8).min(MOST_CHAINS),
        steps => steps.unwrap_or(32).min(1024),
    };
    let chains = text.number(r"(?:of|:|running|^) ?(\w+) independent").unwrap_or(1);
    let sibling = match family.starts_with("ppe_smt") {
        true if text.says("both threads") => Sibling::Alike,
        true => Sibling::Adding,
        false => Sibling::Idle,
    };
    let figure = match step {
        Step::Sum(_) => Figure::Rate { operations: 16 * steps },
        _ if is_rate => Figure::Rate {
            operations: text.number(r"(\w+) operations per").unwrap_or(1).min(64) * steps,
        },
        _ if is_empty || is_one_step || text.says("time per iteration") => Figure::EachRound,
        _ => Figure::EachStep,
    };
    let chains = chains.clamp(1, MOST_CHAINS);
    Ok(Experiment::PpeLoop(Kernel { step, steps, chains, sibling }, figure))
}

fn named_step(operation: &str, number: Option<u32>, text: Description) -> Option<Recognised<Step>> {
    Some(Ok(match operation {
        "l1_chase" if !text.says("Pointer chase") => Step::Chase(1),
        "l1_chase" | "l2_chase" | "dram_chase" => return Some(kib(text).map(Step::Chase)),
        "branch" => Step::CompareAndBranch,
        "load_hit_store" => Step::StoreThenLoad,
        "stmw_lmw" => Step::MoveWords(number?),
        // `or` may name a priority hint, so only the description can say that it computes.
        "or" => return None,
        mnemonic => instruction(mnemonic, text)?,
    }))
}

fn described_step(text: Description) -> Option<Recognised<Step>> {
    let kinds = "(?:64-bit |double-precision |single-precision )?";
    let before = ["chains of", "dependent", r"A loop of \w+"];
    let operation =
        before.iter().find_map(|words| text.find(&format!(r"{words} {kinds}(\w+)")).ok());
    Some(Ok(match operation.unwrap_or_default() {
        _ if text.says("Pointer chase") => return Some(kib(text).map(Step::Chase)),
        _ if text.says("lvx loads summed") => return Some(kib(text).map(Step::Sum)),
        _ if text.says("stmw and lmw") => {
            return Some(text.number(r"(\d+) words").map(Step::MoveWords));
        }
        _ if text.says("each followed by a bne that falls through") => Step::CompareAndBranch,
        _ if text.says("std and ld pairs") => Step::StoreThenLoad,
        "loads" if text.says("hit the L1") => Step::Chase(1),
        mnemonic => instruction(mnemonic, text)?,
    }))
}

fn instruction(mnemonic: &str, text: Description) -> Option<Step> {
    Step::of(mnemonic, text.number(r"(\d+)-bit dividend").unwrap_or(31))
}

/// The size of the data, up to 64 MB.
fn kib(text: Description) -> Recognised<u32> {
    let size = text.number(r"(\d+) [KM]B")?;
    Ok((if text.says(" MB") { 1024 * size } else { size }).min(1 << 16))
}
