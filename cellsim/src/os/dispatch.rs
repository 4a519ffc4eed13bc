//! The numbers of PowerPC Linux's system calls, and the calls that need no state of their own.

use super::call::{Call, DONE, Outcome};
use super::loading::{PROCESS_NUMBER, STACK_BYTES};
use super::space::page_range;
use super::state::Linux;
use crate::engines::code::files::Errno;
use crate::engines::code::host::descriptors::{FileCalls, Handles, Refusal};
use crate::engines::ppe::code::Code;
use crate::machine::mapping::{PAGE_BYTES, Rights};
use crate::{Cycles, EffAddr, FaultKind};

/// The call through which cellsim's libspe2 reaches the SPEs.
const SPE_CALL: u64 = 4000;
pub(super) const USER: u32 = 1000;

/// Calls that would reach outside the process. They fail, with a warning.
const REFUSED: &[(u64, &str)] = &[
    (2, "fork"),
    (7, "waitpid"),
    (11, "execve"),
    (42, "pipe"),
    (102, "socketcall"),
    (114, "wait4"),
    (117, "ipc"),
    (189, "vfork"),
    (317, "pipe2"),
    (326, "socket"),
    (333, "socketpair"),
    (393, "semget"),
    (395, "shmget"),
];

/// Names for the message about a call that is not served.
const UNSERVED: &[(u64, &str)] = &[
    (14, "mknod"),
    (21, "mount"),
    (26, "ptrace"),
    (27, "alarm"),
    (99, "statfs"),
    (104, "setitimer"),
    (142, "select"),
    (167, "poll"),
    (176, "rt_sigtimedwait"),
    (178, "rt_sigsuspend"),
    (186, "sendfile"),
    (236, "epoll_create"),
    (240, "timer_create"),
    (252, "statfs64"),
    (278, "spu_run"),
    (279, "spu_create"),
    (314, "eventfd2"),
    (315, "epoll_create1"),
];

fn name_in(names: &[(u64, &'static str)], number: u64) -> Option<&'static str> {
    names.iter().find(|own| own.0 == number).map(|own| own.1)
}

impl Linux {
    pub(super) fn system_call(&mut self, slot: usize, handles: &mut Handles, code: &mut Code) {
        self.leave_processor(slot);
        let (id, mask) = (self.current, u64::MAX >> (64 - 8 * self.word_bytes()));
        let Some(gpr) = self.context_of(id).map(|context| &context.registers.gpr) else { return };
        let (number, arguments) = (gpr[0] & mask, std::array::from_fn(|at| gpr[3 + at] & mask));
        let mut call =
            Call { linux: self, handles, code, slot, arguments, cycles: 0, only_asks: false };
        let (outcome, cycles, only_asks) = (call.serve(number), call.cycles, call.only_asks);
        match outcome {
            Ok(Some(value)) => self.set_result(id, Ok(value)),
            Err(Refusal::Errno(errno)) => self.set_result(id, Err(errno)),
            _ => {}
        }
        if !only_asks {
            self.note_effect(slot);
        }
        let cycles = Cycles(cycles + u64::from(self.machine.os.system_call_cycles));
        self.seats[slot].busy_until = Some(self.now() + cycles);
    }
}

impl Call<'_> {
    fn serve(&mut self, number: u64) -> Outcome {
        let [a, b, c, d, ..] = self.arguments;
        let served = (self.thread_call(number))
            .or_else(|| self.file_call(number))
            .or_else(|| self.clock_call(number));
        match number {
            _ if let Some(outcome) = served => outcome,
            SPE_CALL => self.spe_call(a),
            90 => self.mmap(1),
            192 => self.mmap(PAGE_BYTES.into()),
            91 => {
                let pages = page_range(a, b)?;
                self.linux.release(pages.clone());
                self.linux.set_rights(pages, None);
                DONE
            }
            125 if self.linux.regions.first_denied(a..a.saturating_add(b), Rights(0)).is_some() => {
                Err(Errno::NO_MEMORY.into())
            }
            125 => {
                self.linux.set_rights(page_range(a, b)?, Some(Rights(c as u8 & 7)));
                DONE
            }
            // madvise, with MADV_DONTNEED
            205 if c == 4 => {
                self.linux.release(page_range(a, b)?);
                DONE
            }
            // mremap and brk. The C library then maps anew.
            163 => Err(Errno::NO_MEMORY.into()),
            45 => DONE,
            20 => Ok(Some(PROCESS_NUMBER.into())),
            64 => Ok(Some(1)),
            24 | 47 | 49 | 50 => Ok(Some(USER.into())),
            122 => self.uname(a),
            116 => self.sysinfo(a),
            76 | 190 => self.limits(a, b, self.linux.word_bytes()),
            325 if d != 0 => self.limits(b, d, 8),
            // sched_getaffinity: both hardware threads
            223 => self
                .linux
                .store_longs(c, &[3])
                .map(|()| Some(self.linux.word_bytes() as u64))
                .map_err(Into::into),
            302 => self.fill_words(&[(a, self.slot as u32), (b, 0)]),
            155 => self.fill_words(&[(b, 0)]),
            359 => {
                let bytes = self.noise(b.min(256) as usize);
                self.linux.store(a, &bytes)?;
                Ok(Some(bytes.len() as u64))
            }
            // Priorities, affinity, locked pages, NUMA, limits and advice change nothing here.
            34
            | 75
            | 97
            | 144
            | 150..=154
            | 156
            | 157
            | 160
            | 171
            | 205
            | 222
            | 233
            | 254
            | 259
            | 261
            | 300
            | 325
            | 365 => DONE,
            96 => Ok(Some(20)),
            159 => Ok(Some(if a == 0 { 0 } else { 99 })),
            // Handlers are accepted, and no signal ever comes.
            173 | 174 | 185 => DONE,
            260 | 299 => Err(Errno::NOT_SERVED.into()),
            _ if let Some(name) = name_in(REFUSED, number) => self.refuse_to_reach_out(name),
            _ => {
                let name = name_in(UNSERVED, number).map(|name| format!(" (`{name}`)"));
                let why = format!(
                    "system call {number}{} is not served; cellsim has files, memory, threads and \
                     clocks, so do without it",
                    name.unwrap_or_default()
                );
                Err(self.refuse(FaultKind::SystemCall, why))
            }
        }
    }

    pub(super) fn refuse_to_reach_out(&mut self, name: &str) -> Outcome {
        let why = format!(
            "`{name}` fails with ENOSYS, since a program can reach no other process and no network"
        );
        self.linux.warn_once(name, why);
        Err(Errno::NOT_SERVED.into())
    }

    /// Bytes that look random, and depend only on the time.
    pub(super) fn noise(&self, length: usize) -> Vec<u8> {
        let states = std::iter::successors(Some(self.linux.now().0), |state| {
            Some(state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1))
        });
        states.skip(2).take(length).map(|state| (state >> 56) as u8).collect()
    }

    /// Stores each word, unless its pointer is null.
    pub(super) fn fill_words(&mut self, words: &[(u64, u32)]) -> Outcome {
        for (address, word) in words.iter().filter(|own| own.0 != 0) {
            self.linux.store(*address, &word.to_be_bytes())?;
        }
        DONE
    }

    /// A file's bytes are copied, so it cannot be changed through its mapping.
    fn mmap(&mut self, offset_unit: u64) -> Outcome {
        const SHARED: u64 = 1;
        const FIXED: u64 = 0x10;
        const ANONYMOUS: u64 = 0x20;
        let [address, length, rights, flags, file, offset] = self.arguments;
        let (rights, has_file) = (Rights(rights as u8 & 7), flags & ANONYMOUS == 0);
        if has_file && flags & SHARED != 0 && rights.include(Rights::WRITE) {
            let why = "`mmap` of a file that is shared and writable fails with ENODEV; use `read` and `write`";
            self.linux.warn_once("mmap", why.into());
            return Err(Errno::NO_DEVICE.into());
        }
        let mut contents = Vec::new();
        if has_file {
            let length =
                length.min(self.status(file as u32)?.bytes).min(self.linux.machine.memory_bytes());
            contents =
                self.look_at(file as u32, Some(offset.wrapping_mul(offset_unit)), length as usize)?;
        }
        let start = self.linux.map((flags & FIXED != 0).then_some(address), length, rights)?;
        self.linux.memory.copy_in(EffAddr(start), &contents);
        self.charge_copy(contents.len());
        Ok(Some(start))
    }

    fn uname(&mut self, address: u64) -> Outcome {
        let names = ["Linux", "cell", "2.6.25", "cellsim", "ppc64", ""];
        let fields = names.map(|name| format!("{name:\0<65}")).concat();
        self.linux.store(address, fields.as_bytes())?;
        DONE
    }

    fn sysinfo(&mut self, address: u64) -> Outcome {
        let total = self.linux.machine.memory_bytes();
        let free = total.saturating_sub(self.linux.touched_pages * u64::from(PAGE_BYTES));
        let longs = self.linux.encode(&[0, 0, 0, 0, total, free, 0, 0, 0, 0, 0, 0, 0]);
        self.linux.store(address, &[&longs[..], &1u32.to_be_bytes()].concat())?;
        DONE
    }

    fn limits(&mut self, resource: u64, address: u64, width: usize) -> Outcome {
        let limit: u64 = match resource {
            3 => STACK_BYTES.into(),
            7 => Self::MAX_DESCRIPTORS.into(),
            _ => u64::MAX,
        };
        self.linux.store(address, &limit.to_be_bytes()[8 - width..].repeat(2))?;
        DONE
    }
}
