//! The calls that start, end and wake threads.

use super::call::{Call, DONE, Outcome};
use super::records::{Thread, Wait};
use super::state::Linux;
use crate::engines::code::files::Errno;
use crate::engines::ppe::code::Context;
use crate::event::Action;
use crate::site::WITHIN_CALL;
use crate::{Cycle, FaultKind, ThreadId};

const MOST_THREADS: usize = 256;

// The flags of `clone`.
const AS_THREAD: u64 = 0x1_0000;
const SETS_STORAGE: u64 = 0x8_0000;
const TELLS_PARENT: u64 = 0x10_0000;
const CLEARS_AT_END: u64 = 0x20_0000;

const ABORT: u64 = 6;
/// The C library's own signal, for `pthread_cancel`.
const CANCEL: u64 = 33;

impl Linux {
    /// The threads that wait on a futex, longest first.
    fn waiting_on(&self, address: u64) -> Vec<ThreadId> {
        let thread = |id: &ThreadId| &self.threads[usize::from(id.0)];
        let waits =
            |id: &ThreadId| matches!(thread(id).wait, Some(Wait::Futex(own)) if own == address);
        let mut waiting: Vec<_> = self.thread_ids().filter(waits).collect();
        waiting.sort_by_key(|id| thread(id).ticket);
        waiting
    }

    fn wake_futex(&mut self, address: u64, most: u32) -> u64 {
        let waiting = self.waiting_on(address).into_iter().take(most as usize);
        waiting.map(|id| self.wake(id, Some(Ok(0)))).count() as u64
    }
}

impl Call<'_> {
    pub(super) fn thread_call(&mut self, number: u64) -> Option<Outcome> {
        let ([a, b, c, ..], id) = (self.arguments, self.linux.current);
        Some(match number {
            1 => self.end_thread(),
            234 => self.end_process(),
            120 if a & AS_THREAD == 0 => self.refuse_to_reach_out("clone"),
            120 => self.start_thread(),
            207 | 232 => {
                let thread = self.linux.thread(id);
                thread.cleared_at_end = if number == 232 { a } else { thread.cleared_at_end };
                Ok(Some(thread.number.into()))
            }
            // sched_yield
            158 => {
                (self.linux.seats[self.slot].since, self.only_asks) = (Cycle(0), true);
                DONE
            }
            221 => self.futex(self.linux.word_bytes()),
            422 => self.futex(8),
            37 | 208 => self.signal(a, b),
            250 => self.signal(b, c),
            _ => return None,
        })
    }

    fn start_thread(&mut self) -> Outcome {
        let [flags, stack, parent_word, storage, child_word, _] = self.arguments;
        let (threads, parent) = (&self.linux.threads, self.linux.current);
        let is_seated =
            |index| self.linux.seats.iter().any(|seat| seat.thread == Some(ThreadId(index as u16)));
        let is_free =
            |index: &usize| matches!(threads[*index].wait, Some(Wait::Ended)) && !is_seated(*index);
        let index = (1..threads.len()).find(is_free).unwrap_or(threads.len());
        if index == MOST_THREADS {
            let why = format!(
                "the program has {MOST_THREADS} threads already, which is the limit; look for a loop that starts them without end, and join each"
            );
            return Err(self.refuse(FaultKind::Program, why));
        }
        if !self.has_paid(self.linux.machine.os.new_thread_cycles) {
            return self.again();
        }
        self.linux.tickets += 1;
        let (id, number) = (ThreadId(index as u16), self.linux.tickets as u32 & 0x3fff_ffff);
        let mut registers = self.linux.context_of(parent).ok_or(Errno::INVALID)?.registers.clone();
        registers.gpr[1] = stack;
        if flags & SETS_STORAGE != 0 {
            registers.gpr[if self.linux.word_bytes() == 8 { 13 } else { 2 }] = storage;
        }
        self.fill_words(&[(if flags & TELLS_PARENT != 0 { parent_word } else { 0 }, number)])?;
        let mut context = Context::new(registers, id, self.linux.blamed(parent) | WITHIN_CALL);
        // A debugger tells moments apart by a thread's count, so that goes on.
        context.instructions = self.linux.context_of(id).map_or(0, |old| old.instructions);
        let cleared_at_end = if flags & CLEARS_AT_END != 0 { child_word } else { 0 };
        let thread = Thread { cleared_at_end, ..Thread::new(context, number) };
        match self.linux.threads.get_mut(index) {
            Some(old) => *old = thread,
            None => self.linux.threads.push(thread),
        }
        for own in [parent, id] {
            self.linux.current = own;
            self.linux.meet_at(id.0.into());
        }
        self.linux.current = parent;
        self.linux.wake(id, Some(Ok(0)));
        Ok(Some(number.into()))
    }

    fn end_thread(&mut self) -> Outcome {
        let is_alive = |thread: &&Thread| !matches!(thread.wait, Some(Wait::Ended));
        if self.linux.threads.iter().filter(is_alive).count() == 1 {
            return self.end_process();
        }
        let word = self.linux.thread(self.linux.current).cleared_at_end;
        if self.fill_words(&[(word, 0)]).is_ok() {
            self.linux.wake_futex(word, 1);
        }
        self.block(Wait::Ended, None)
    }

    fn end_process(&mut self) -> Outcome {
        self.linux.exit = Some(self.arguments[0] as i32 & 0xff);
        self.linux.ask(Action::Exit);
        Ok(None)
    }

    fn futex(&mut self, time_width: usize) -> Outcome {
        let [address, operation, value, time, other, expected] = self.arguments;
        let holds = |linux: &Linux, value: u64| linux.word_at(address as u32) == value as u32;
        match operation & 0x7f {
            0 | 9 if !holds(self.linux, value) => Err(Errno::AGAIN.into()),
            operation @ (0 | 9) => {
                let longest = self.timeout(time, time_width, 1_000_000_000, operation == 9)?;
                self.block(Wait::Futex(address), longest)
            }
            1 | 10 => Ok(Some(self.linux.wake_futex(address, value as u32))),
            4 if !holds(self.linux, expected) => Err(Errno::AGAIN.into()),
            // The rest move to another futex.
            3 | 4 => {
                let woken = self.linux.wake_futex(address, value as u32);
                let moved = self.linux.waiting_on(address).into_iter().take(time as u32 as usize);
                let moved = moved.map(|id| self.linux.thread(id).wait = Some(Wait::Futex(other)));
                Ok(Some(woken + moved.count() as u64))
            }
            _ => Err(Errno::NOT_SERVED.into()),
        }
    }

    fn signal(&mut self, number: u64, signal: u64) -> Outcome {
        let is_meant =
            |id: &ThreadId| u64::from(self.linux.threads[usize::from(id.0)].number) == number;
        let id = self.linux.thread_ids().find(is_meant).ok_or(Errno::NO_PROCESS)?;
        let why = match (signal, &self.linux.thread(id).wait) {
            // The C library cancels a thread whose wait is interrupted.
            (CANCEL, Some(Wait::Futex(_) | Wait::Sleep | Wait::Events(..))) => {
                self.linux.wake(id, Some(Err(Errno::INTERRUPTED)));
                return DONE;
            }
            (0 | CANCEL, _) => return DONE,
            (ABORT, _) => "the program aborted; if an assertion failed or an exception was not caught, its output says which".into(),
            _ => format!("the program sent itself signal {signal}, and cellsim delivers none; use a flag or a condition variable"),
        };
        Err(self.refuse(FaultKind::Halt, why))
    }
}
