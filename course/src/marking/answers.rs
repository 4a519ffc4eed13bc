//! Compares what a program left with what a test expects.

use crate::assignment::data::Data;
use crate::assignment::test::{Expected, Test};
use crate::workspace::Workspace;
use cellsim_core::EffAddr;
use cellsim_core::exec::Execution;
use cellsim_files::excerpt;
use serde::Serialize;

const LANES: usize = 4;
const SHOWN_QUADWORDS: usize = 4;

/// Four words, as expected and as found. A word that is missing on one side is empty there.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Lanes {
    /// An address, a register, or the number of a mailbox word.
    pub place: String,
    /// The right values.
    pub expected: Vec<String>,
    /// The program's.
    pub actual: Vec<String>,
    /// Which are wrong.
    pub wrong: Vec<bool>,
}

impl std::fmt::Display for Lanes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let marks = self.wrong.iter().map(|is_wrong| if *is_wrong { "^" } else { "" }.into());
        let rows = [
            (&self.place[..], "expected", &self.expected),
            ("", "actual", &self.actual),
            ("", "", &marks.collect()),
        ];
        rows.iter().try_for_each(|(place, side, lanes)| {
            let lanes: String = lanes.iter().map(|lane| format!(" {lane:>12}")).collect();
            writeln!(f, "{}", format!("{place:<10} {side:<8}{lanes}").trim_end())
        })
    }
}

/// A wrong answer in words, and its first wrong quadwords.
pub(super) type Wrong = (String, Vec<Lanes>);

/// `name` words one word's place, and `label` heads the quadword that starts with it.
fn words_differ(
    (data, tolerance): (&Data, f64),
    found: &[u32],
    name: impl Fn(usize) -> String,
    label: impl Fn(usize) -> String,
) -> Option<Wrong> {
    let wanted = data.words();
    let float = |word: &u32| f32::from_bits(*word);
    let is_wrong = |index: &usize| match (wanted.get(*index), found.get(*index)) {
        (Some(wanted), Some(found)) if data.is_floats() && wanted != found => {
            let [wanted, found] = [wanted, found].map(|word| f64::from(float(word)));
            let is_close = (found - wanted).abs() <= tolerance * wanted.abs();
            !is_close
        }
        (wanted, found) => wanted != found,
    };
    let has_negatives = matches!(data, Data::Words(words) if words.iter().any(|word| *word < 0));
    let show = |word: &u32| match () {
        () if data.is_floats() => format!("{:?}", float(word)),
        () if has_negatives => (*word as i32).to_string(),
        () => word.to_string(),
    };
    let length = wanted.len().max(found.len());
    let first = (0..length).find(is_wrong)?;
    let summary = match (wanted.get(first), found.get(first)) {
        (Some(right), Some(own)) if data.is_floats() => {
            let (place, own, right) = (name(first), show(own), show(right));
            format!("{place} is {own}, and should be {right} within a share of {tolerance}")
        }
        (Some(right), Some(own)) => {
            let place = name(first);
            format!(
                "{place} is {} ({own:#x}), and should be {} ({right:#x})",
                show(own),
                show(right)
            )
        }
        _ => format!("{} mailbox words were sent, and {} should be", found.len(), wanted.len()),
    };
    let quadwords = (0..length).step_by(LANES).map(|start| start..length.min(start + LANES));
    let shown = quadwords.filter(|own| own.clone().any(|at| is_wrong(&at))).take(SHOWN_QUADWORDS);
    let lanes = shown.map(|own| {
        let side = |words: &[u32]| {
            own.clone().map(|at| words.get(at).map(show).unwrap_or_default()).collect()
        };
        let wrong = own.clone().map(|at| is_wrong(&at)).collect();
        Lanes { place: label(own.start), expected: side(&wanted), actual: side(found), wrong }
    });
    let count = (0..length).filter(is_wrong).count();
    Some((format!("{summary}\nwrong words: {count} of {length}"), lanes.collect()))
}

/// The first line that differs.
fn text_differs(what: &str, found: &[u8], wanted: &str) -> Option<String> {
    let found = String::from_utf8_lossy(found);
    let lines = |text| str::split_inclusive(text, '\n').chain([""]);
    let (number, (own, right)) =
        (1..).zip(lines(&found).zip(lines(wanted))).find(|(_, (own, right))| own != right)?;
    // What both have in common may be long.
    let same = own.char_indices().zip(right.chars()).take_while(|((_, a), b)| a == b);
    let start = same.map(|((at, _), _)| at).collect::<Vec<_>>().into_iter().nth_back(20);
    let [own, right] = [own, right].map(|line| match &line[start.unwrap_or(0)..] {
        "" => "missing".into(),
        rest => format!("{:?}", excerpt(rest)),
    });
    Some(format!("line {number} of {what} is {own}, and should be {right}"))
}

fn stdout_of(run: &Execution<()>) -> &[u8] {
    let of_spe = run.spes.first().map(|spe| &spe.stdout);
    run.process.as_ref().map(|end| &end.stdout).or(of_spe).map_or(&[], Vec::as_slice)
}

impl Test {
    fn wrong_words(&self, run: &Execution<()>) -> Option<Wrong> {
        let (Expected { memory, registers, mailbox, .. }, spe) = (&self.expect, run.spes.first()?);
        let in_memory = memory.iter().find_map(|(address, data)| {
            words_differ(
                (data, self.tolerance),
                &run.memory.read_words(EffAddr((*address).into()), data.words().len()),
                |index| format!("word {index} from {address:#x} in main memory"),
                |index| format!("{:#x}", u64::from(*address) + 4 * index as u64),
            )
        });
        let in_registers = registers.iter().find_map(|(number, data)| {
            let words = spe.registers.get(usize::from(*number))?.words();
            words_differ(
                (data, self.tolerance),
                &words[..data.words().len().min(LANES)],
                |index| format!("word {index} of ${number}"),
                |_| format!("${number}"),
            )
        });
        let in_mail = mailbox.as_ref().and_then(|data| {
            let name = |index| format!("mailbox word {index}");
            words_differ((data, self.tolerance), &spe.mailbox, name, |index| {
                format!("mail {index}")
            })
        });
        in_memory.or(in_registers).or(in_mail)
    }

    fn wrong_status(&self, run: &Execution<()>) -> Option<String> {
        let end = run.process.as_ref()?;
        let (status, wanted) = (end.exit?, self.expect.exit.unwrap_or(0));
        let complaint = String::from_utf8_lossy(&end.stderr);
        let said = complaint.lines().next().map(|line| format!("; it said {:?}", excerpt(line)));
        (status != wanted).then(|| {
            format!(
                "the exit status is {status}, and should be {wanted}{}",
                said.unwrap_or_default()
            )
        })
    }

    pub(super) fn wrong_answer(&self, run: &Execution<()>, files: &Workspace) -> Option<Wrong> {
        let stdout = self.expect.stdout.as_ref();
        let in_text = stdout.and_then(|text| text_differs("the output", stdout_of(run), text));
        let in_files =
            self.expect.files.iter().find_map(|(path, text)| match files.contents(path) {
                Some(found) => text_differs(path, &found, text),
                None => Some(format!("{path} was not written")),
            });
        let in_words = self.wrong_status(run).or(in_text).or(in_files).map(|own| (own, Vec::new()));
        self.wrong_words(run).or(in_words)
    }

    /// Expects from now on what the solution has left.
    pub(super) fn take_answers(
        &mut self,
        run: &Execution<()>,
        files: &Workspace,
    ) -> Result<(), String> {
        let (like, spe) = (
            std::mem::take(&mut self.like_solution),
            run.spes.first().cloned().unwrap_or_default(),
        );
        let text = |bytes: &[u8]| {
            String::from_utf8(bytes.into()).or(Err("writes bytes that are not UTF-8 text"))
        };
        for (address, count) in like.memory {
            let words = run.memory.read_words(EffAddr(address.into()), count.get());
            self.expect.memory.insert(address, count.of(&words));
        }
        for (number, count) in like.registers {
            let words = spe.registers.get(usize::from(number)).map(|own| own.words());
            self.expect.registers.insert(number, count.of(&words.unwrap_or_default()));
        }
        if like.mailbox {
            self.expect.mailbox = Some(Data::of_words(&spe.mailbox, false));
        }
        if like.stdout {
            self.expect.stdout = Some(text(stdout_of(run))?);
        }
        for path in like.files {
            let bytes = files.contents(&path).ok_or(format!("does not write {path}"))?;
            self.expect.files.insert(path, text(&bytes)?);
        }
        self.flaw().map_or(Ok(()), |flaw| Err(format!("gives a test that {flaw}")))
    }
}
