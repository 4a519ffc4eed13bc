//! The SPU's in-order, dual-issue scoreboard.
//!
//! Times here are plain cycle counts, for speed. An instruction that issues in the first cycle of
//! a run has time 1, so the time of the last issue is also the number of cycles used.

use crate::isa::Class;
use crate::{Activity, Channel, Work, config};
use std::cell::Cell;

/// A branch and its predicted target.
type Prediction = (u32, u32);
const NO_PREDICTION: Prediction = (u32::MAX, 0);
/// The clock's recent counts have started again.
const RECOUNTED: u32 = 1 << Activity::ALL.len();

/// The part of the pipeline that every instruction changes.
#[derive(Clone, Copy)]
pub(crate) struct Clock {
    pub cycle: u64,
    /// Instructions in the low half and pairs in the high half, since `total` was last called. One
    /// counter is half the host's work, and a tick calls `total` long before it could overflow.
    pub recent: u64,
    /// Whether the last instruction may share its cycle with one in the odd pipe.
    pub pairable: bool,
}

impl Clock {
    /// Issues to one pipe once the operands are `ready`. `leads` says whether the instruction is
    /// placed so that an odd one can follow it in the same cycle.
    #[inline(always)]
    fn issue(&mut self, odd: bool, leads: bool, ready: u64) {
        let (last, may_pair) = (self.cycle, odd & self.pairable);
        self.cycle = (last + u64::from(!may_pair)).max(ready);
        self.recent += 1 + (u64::from(may_pair & (ready <= last)) << 32);
        self.pairable = leads;
    }
}

/// All that a pipeline carries from one instruction to the next, apart from the registers and the
/// channels, with times counted from now. Equal postures give the same code the same timing.
#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Posture {
    pairable: bool,
    has_just_multiplied: bool,
    hint: Prediction,
    /// Until the hint is usable: the wait, its position and the earlier hint.
    young_hint: Option<(u64, u64, Prediction)>,
}

#[derive(Clone)]
pub(crate) struct Pipeline {
    cycle: Cell<u64>,
    recent: Cell<u64>,
    pairable: Cell<bool>,
    instructions: Cell<u64>,
    pairs: Cell<u64>,
    latency: [u64; Class::COUNT],
    last_multiply: Cell<u64>,

    hint: Cell<Prediction>,
    hint_usable: Cell<u64>,
    hint_position: Cell<u64>,
    /// The hint in force until the latest is usable.
    earlier_hint: Cell<Prediction>,

    channel_free: [Cell<u64>; 128],
    /// Every stall but those for operands, which are what remains.
    stalls: [Cell<u64>; Activity::ALL.len()],
    /// For a profile: a bit for each of those that has grown, and [`RECOUNTED`].
    changes: Cell<u32>,
    pub config: config::Pipeline,
}

impl Pipeline {
    pub fn new(config: &config::Pipeline) -> Pipeline {
        let latency = Class::ALL.map(|class| config.latency(class).into());
        Pipeline {
            cycle: Cell::new(0),
            pairable: Cell::new(false),
            recent: Cell::new(0),
            instructions: Cell::new(0),
            pairs: Cell::new(0),
            latency,
            last_multiply: Cell::new(u64::MAX),
            hint: Cell::new(NO_PREDICTION),
            hint_usable: Cell::new(0),
            hint_position: Cell::new(0),
            earlier_hint: Cell::new(NO_PREDICTION),
            channel_free: [const { Cell::new(0) }; 128],
            stalls: Default::default(),
            changes: Cell::new(RECOUNTED),
            config: config.clone(),
        }
    }

    #[inline(always)]
    pub fn now(&self) -> u64 {
        self.cycle.get()
    }

    #[inline(always)]
    pub fn instructions(&self) -> u64 {
        self.instructions.get() + u64::from(self.recent.get() as u32)
    }

    pub fn pairs(&self) -> u64 {
        self.pairs.get() + (self.recent.get() >> 32)
    }

    pub fn has_open_slot(&self) -> bool {
        self.pairable.get()
    }

    #[inline(always)]
    pub fn latency(&self, class: Class) -> u64 {
        self.latency[class as usize]
    }

    /// More than any straight run of one line's instructions, and its last branch, can take.
    pub fn longest_line(&self) -> u64 {
        let config = &self.config;
        let slowest = self.latency.iter().max().copied().unwrap_or(0);
        let each =
            slowest + u64::from(1 + config.double_block_cycles + config.float_conflict_cycles);
        let refetch =
            config.branch_miss_cycles + config.late_target_cycles + config.wrong_hint_cycles;
        32 * each + u64::from(refetch + config.hint_lead_cycles + config.prefetch_miss_cycles)
    }

    #[inline(always)]
    pub fn clock(&self) -> Clock {
        Clock { cycle: self.cycle.get(), recent: self.recent.get(), pairable: self.pairable.get() }
    }

    #[inline(always)]
    pub fn set_clock(&self, clock: Clock) {
        self.cycle.set(clock.cycle);
        self.recent.set(clock.recent);
        self.pairable.set(clock.pairable);
    }

    /// Issues to the odd pipe, and returns the cycle.
    #[inline(always)]
    fn issue_odd(&self, ready: u64) -> u64 {
        let mut clock = self.clock();
        clock.issue(true, false, ready);
        self.set_clock(clock);
        clock.cycle
    }

    /// Issues an instruction and returns when its result is ready.
    #[inline(always)]
    pub fn issue(&self, class: Class, aligned: bool, ready: u64) -> u64 {
        let mut clock = self.clock();
        let done = self.issue_on(&mut clock, class, aligned, ready);
        self.set_clock(clock);
        done
    }

    /// Like [`Pipeline::issue`], where the host knows the pipe but not the class.
    #[inline(always)]
    pub fn issue_to<const ODD: bool>(&self, class: Class, ready: u64) -> u64 {
        if ODD {
            return self.issue_odd(ready) + self.latency(class);
        }
        let mut clock = self.clock();
        clock.issue(false, true, ready);
        let done = self.complete(&mut clock, class);
        self.set_clock(clock);
        done
    }

    /// Like [`Pipeline::issue`], for a caller that holds the clock.
    #[inline(always)]
    pub fn issue_on(&self, clock: &mut Clock, class: Class, aligned: bool, ready: u64) -> u64 {
        clock.issue(class.is_odd(), aligned & !class.is_odd(), ready);
        self.complete(clock, class)
    }

    /// The stalls that some classes of the even pipe add, and when the result is ready.
    #[inline(always)]
    fn complete(&self, clock: &mut Clock, class: Class) -> u64 {
        let mut issued = clock.cycle;
        match class {
            Class::Multiply => self.last_multiply.set(issued),
            Class::Float if issued - 1 == self.last_multiply.get() => {
                issued += self.book(Activity::FpConflict, self.config.float_conflict_cycles.into());
                clock.cycle = issued;
            }
            Class::Double if self.config.double_block_cycles > 0 => {
                let blocked = self.config.double_block_cycles.into();
                clock.cycle += self.book(Activity::DoublePrecision, blocked);
                clock.pairable = false;
            }
            _ => {}
        }
        issued + self.latency(class)
    }

    #[inline(always)]
    fn book(&self, cause: Activity, cycles: u64) -> u64 {
        self.stalls[cause as usize].update(|total| total + cycles);
        self.changes.update(|changes| changes | 1 << cause as u32);
        cycles
    }

    /// Whether more than the clock has moved since [`Pipeline::take_changed_stalls`].
    #[inline(always)]
    pub fn has_changes(&self) -> bool {
        self.changes.get() != 0
    }

    pub fn mark_changed(&self) {
        self.changes.update(|changes| changes | RECOUNTED);
    }

    /// The totals of the stalls that may have grown since the last call.
    pub fn take_changed_stalls(&self) -> impl Iterator<Item = (Activity, u64)> {
        let mut changes = self.changes.take();
        std::iter::from_fn(move || {
            let cause = *Activity::ALL.get(changes.trailing_zeros() as usize)?;
            changes &= changes - 1;
            Some((cause, self.stalls[cause as usize].get()))
        })
    }

    #[inline(always)]
    pub fn stall(&self, cause: Activity, cycles: u64) {
        self.cycle.set(self.now() + self.book(cause, cycles));
        self.pairable.set(false);
    }

    pub fn stall_until(&self, cause: Activity, cycle: u64) {
        self.stall(cause, cycle.saturating_sub(self.now()));
    }

    /// Fetches anew from `target`, straight after an issue.
    #[inline(always)]
    pub fn refetch(&self, cause: Activity, target: u32) {
        let late = if target & 64 == 0 { 0 } else { self.config.late_target_cycles };
        self.stall(cause, u64::from(self.config.branch_miss_cycles + late) - 1);
    }

    /// Issues a channel instruction at `address`. Returns whether it had to be fetched again.
    #[inline]
    pub fn issue_channel(&self, channel: Channel, address: u32, ready: u64) -> bool {
        let retried = self.issue_odd(ready) < self.channel_slot(channel).get();
        if retried {
            self.refetch(Activity::ChannelOther, address);
            self.stall(Activity::ChannelOther, 1);
        }
        self.leave_channel(channel);
        retried
    }

    /// The channel instruction ends now.
    #[inline]
    pub fn leave_channel(&self, channel: Channel) {
        self.channel_slot(channel).set(self.now() + u64::from(self.config.channel_busy_cycles) + 1);
    }

    /// The three event channels count as one.
    fn channel_slot(&self, channel: Channel) -> &Cell<u64> {
        &self.channel_free[usize::from(channel.0.max(2) & 127)]
    }

    /// Records a hint that has just issued. `position` counts instructions.
    #[inline(always)]
    pub fn hint(&self, branch: u32, target: u32, position: u64) {
        if self.now() >= self.hint_usable.get() {
            self.earlier_hint.set(self.hint.get());
        }
        self.hint.set((branch, target));
        self.hint_usable.set(self.now() + u64::from(self.config.hint_lead_cycles));
        self.hint_position.set(position);
    }

    #[inline(always)]
    pub fn is_hinted(&self, branch: u32) -> bool {
        self.hint.get().0 == branch
    }

    /// Whether the latest hint or the one before it names a branch.
    #[inline(always)]
    pub fn may_predict(&self, branch: u32) -> bool {
        self.is_hinted(branch) || self.earlier_hint.get().0 == branch
    }

    pub fn drop_hint(&self) {
        self.hint.set(NO_PREDICTION);
        self.earlier_hint.set(NO_PREDICTION);
    }

    /// Issues a branch, which goes to `target` if it is taken, and returns its cycle.
    #[inline(always)]
    pub fn branch(&self, branch: u32, position: u64, target: Option<u32>, ready: u64) -> u64 {
        let usable = self.hint_usable.get();
        if self.is_hinted(branch) && self.now().max(ready) < usable {
            std::hint::cold_path();
            let distance = position.wrapping_sub(self.hint_position.get());
            let (from, to) =
                (self.config.hint_wait_from_instructions, self.config.hint_wait_to_instructions);
            if (u64::from(from)..=u64::from(to)).contains(&distance) {
                self.stall(Activity::HintWait, usable - 1 - self.now());
            }
        }
        let cycle = self.issue_odd(ready);
        let mut prediction = self.hint.get();
        if cycle < usable {
            std::hint::cold_path();
            prediction = self.earlier_hint.get();
        }
        match target {
            Some(target) if prediction != (branch, target) => {
                self.refetch(Activity::BranchMiss, target)
            }
            None if prediction.0 == branch => {
                self.stall(Activity::BranchMiss, u64::from(self.config.wrong_hint_cycles) - 1);
            }
            _ => {}
        }
        cycle
    }

    /// Everything so far. No-ops count as instructions like any other.
    pub fn total(&self) -> Work {
        self.mark_changed();
        self.instructions.set(self.instructions());
        self.pairs.update(|pairs| pairs + (self.recent.take() >> 32));
        let mut work = Work::default();
        work.instructions = self.instructions.get();
        for (activity, stall) in Activity::ALL.iter().zip(&self.stalls) {
            work[*activity] = stall.get();
        }
        work[Activity::DualIssue] = self.pairs.get();
        work[Activity::SingleIssue] = work.instructions - 2 * self.pairs.get();
        work[Activity::Dependency] = self.now() - work.cycles().0;
        work
    }
}

#[cfg(target_arch = "x86_64")]
impl Pipeline {
    pub fn posture(&self) -> Posture {
        let wait = self.hint_usable.get().saturating_sub(self.now());
        Posture {
            pairable: self.pairable.get(),
            has_just_multiplied: self.last_multiply.get() == self.now(),
            hint: self.hint.get(),
            young_hint: (wait > 0)
                .then(|| (wait, self.hint_position.get(), self.earlier_hint.get())),
        }
    }

    /// Moves on by `cycles`, in which `instructions` issued with `pairs` among them, into `posture`.
    pub fn leap(&self, cycles: u64, instructions: u64, pairs: u64, posture: &Posture) {
        let cycle = self.now() + cycles;
        let recent = self.recent.get() + instructions + (pairs << 32);
        self.set_clock(Clock { cycle, recent, pairable: posture.pairable });
        self.last_multiply.set(if posture.has_just_multiplied { cycle } else { u64::MAX });
        let (wait, position, earlier) = posture.young_hint.unwrap_or((0, 0, NO_PREDICTION));
        self.hint.set(posture.hint);
        self.hint_usable.set(cycle + wait);
        self.hint_position.set(position);
        self.earlier_hint.set(earlier);
    }

    pub fn stalls(&self, cause: Activity) -> &Cell<u64> {
        &self.stalls[cause as usize]
    }
}
