//! Drives the kernel from recorded steps, with no program behind them.

use crate::address_map::Place;
use crate::dma::{Command, MAX_TRANSFER_BYTES};
use crate::event::{Action, WideSpeSet};
use crate::machine::kernel::{Kernel, Setup};
use crate::machine::request::{NoStores, Notes, Request};
use crate::{
    Activity, CoreId, Cycle, Cycles, Fault, FaultKind, MainMemory, Options, Outcome, Site, SpeId,
    Work,
};

fn is_possible(action: &Action, spes: usize) -> bool {
    let exists = |spe: SpeId| spe.index() < spes;
    let is_valid = |command: &Command| {
        command.tag.0 < 32
            && command.pieces.iter().all(|piece| {
                (1..=MAX_TRANSFER_BYTES).contains(&piece.bytes)
                    && [0, piece.bytes - 1].iter().all(|offset| {
                        match Place::of(crate::EffAddr(
                            piece.remote.0.saturating_add((*offset).into()),
                        )) {
                            Place::Memory(_) => true,
                            Place::Store(spe, _) | Place::Register(spe, _) => {
                                exists(spe) && !command.kind.is_atomic()
                            }
                        }
                    })
            })
    };
    match action {
        Action::Dma(command) | Action::ResumeList(command) => is_valid(command),
        Action::Start(spe)
        | Action::Send(spe, _)
        | Action::WriteRegister(spe, ..)
        | Action::ReadRegister(spe, _)
        | Action::Reap(spe)
        | Action::Assign { spe, .. }
        | Action::Access { spe, .. }
        | Action::Observe(_, spe, _) => exists(*spe),
        Action::Await(_, longest) => longest.is_none_or(|longest| longest.0 < 1 << 55),
        _ if let Some((mail, room)) = action.watched() => {
            WideSpeSet(mail.0 | room.0).iter().all(exists)
        }
        Action::AcknowledgeLists(tag) => tag.0 < 32,
        Action::Poll { period, .. } => period.0 < 1 << 40,
        _ => true,
    }
}

/// Times a run in which each core does the work that `next` gives it, then the action, and so on
/// until `next` has no more for it. Transfers take their time but carry no data.
pub fn replay(
    options: &Options,
    mut next: impl FnMut(CoreId) -> Option<(Work, Action)>,
) -> Outcome<()> {
    if let Err(fault) = options.check() {
        return Outcome::of_host(Err(fault));
    }
    let mut kernel = Kernel::new(Setup {
        timing_only: true,
        checks: false,
        memory: MainMemory::new(0).into(),
        ..Setup::new(options, true)
    });
    while !kernel.has_ended() {
        for core in (0..=options.spes).map(CoreId::from_index) {
            let Some(reply) = kernel.take_turn(core) else { continue };
            let (mut work, mut action) = next(core).unwrap_or((Work::default(), Action::Finish));
            if !is_possible(&action, options.spes)
                || work.instructions >= 1 << 44
                || work.activities().any(|(_, cycles)| cycles >= 1 << 44)
            {
                let message = format!(
                    "{core}, cycle {}: this step is impossible on {} SPE(s): {action:?}",
                    reply.at, options.spes
                );
                (work, action) =
                    (Work::default(), Action::Fail(Fault::new(FaultKind::Unsupported, message)));
            }
            // An action is an instruction, and so takes a cycle at least.
            if work.cycles().0 == 0 {
                work += Work::of(Activity::SingleIssue, Cycles(1));
                work.instructions += 1;
            }
            kernel.submit(
                core,
                Box::new(Request {
                    at: reply.at + work.cycles(),
                    work,
                    action,
                    count: 0,
                    data: Vec::new(),
                    site: Site::Unknown,
                    waits: true,
                    notes: Notes::default(),
                }),
            );
        }
        kernel.advance(Cycle(u64::MAX), &NoStores);
    }
    let result = kernel.fault().cloned().map_or(Ok(()), Err);
    Outcome {
        stats: Some(kernel.stats()),
        warnings: kernel.warnings().into(),
        ..Outcome::of_host(result)
    }
}
