//! The instructions of one SPE around the cursor, with what each waited for.

use crate::building::lines_of;
use crate::run::Run;
use cellsim_core::exec::View;
use cellsim_core::isa::Instruction;
use cellsim_core::{Activity, Cycle, Cycles, Machine, SpeId, Work};
use serde_json::{Value, json};

/// The cycles that are looked at on each side.
const AROUND: u64 = 48;
/// These come before an instruction's issue, and all other stalls after it.
const BEFORE_ISSUE: [Activity; 3] =
    [Activity::Dependency, Activity::FpConflict, Activity::HintWait];

/// An instruction that has yet to issue.
struct Begun {
    about: Value,
    cycle: u64,
    work: Work,
}

impl Begun {
    fn of(view: &View, machine: &Machine) -> Option<Begun> {
        let instruction = Instruction::decode(view.word(view.pc))?;
        let label = |distance| {
            view.image.name_of(cellsim_core::LsAddr(view.pc.0.wrapping_add_signed(distance)))
        };
        let class = instruction.op.class();
        let about = json!({
            "count": view.instructions,
            "pc": view.pc,
            "text": cellsim_toolchain::instruction_text(&instruction, label),
            "lines": view.image.line_at(view.pc).into_iter().flat_map(lines_of).collect::<Vec<_>>(),
            "isOdd": class.is_odd(),
            "latency": if instruction.target().is_some() { machine.pipeline.latency(class) } else { 1 },
        });
        Some(Begun { about, cycle: view.cycle.0, work: view.work() })
    }

    /// `None` if it still has not issued.
    fn ended(mut self, after: &Work) -> Option<Value> {
        let spent = |activity: &Activity| after[*activity].saturating_sub(self.work[*activity]);
        let stalls = |before: bool| {
            let is_stall = |own: &&Activity| **own > Activity::Nop && spent(own) > 0;
            let own = Activity::ALL
                .iter()
                .filter(is_stall)
                .filter(|own| BEFORE_ISSUE.contains(own) == before);
            own.map(|own| json!([own.name(), spent(own)])).collect::<Value>()
        };
        let (waited, joins) =
            (BEFORE_ISSUE.iter().map(spent).sum::<u64>(), spent(&Activity::DualIssue));
        // Cycle n is the one that begins when n have been used.
        self.about["issue"] = (self.cycle + waited).saturating_sub(joins).into();
        (self.about["before"], self.about["after"]) = (stalls(true), stalls(false));
        (after.instructions > self.work.instructions).then_some(self.about)
    }
}

pub fn rows(run: &mut Run, spe: SpeId) -> Vec<Value> {
    // An SPE that waits or has stopped is shown where it last worked.
    let Some(now) = run.cursor.session.inspect(spe, |view| view.cycle) else { return Vec::new() };
    let (mut past, start) = (run.cursor.copy(), Cycle(now.0.saturating_sub(AROUND)));
    run.history.bring(&mut past, start);
    let (mut rows, mut open) = (Vec::new(), None::<Begun>);
    let length = run.cursor.cycle().max(now) + Cycles(AROUND) - start;
    past.go(|session| {
        session.run_visiting(Cycles(length.0.min(1 << 16)), None, |view| {
            if view.spe == spe {
                let last = std::mem::replace(&mut open, Begun::of(view, &run.machine));
                rows.extend(last.and_then(|own| own.ended(&view.work())));
            }
        })
    });
    let work = past.session.inspect(spe, |view| view.work());
    rows.extend(open.zip(work).and_then(|(own, work)| own.ended(&work)));
    rows
}
