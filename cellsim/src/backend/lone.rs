//! A native worker with no machine around it, for a framework's tuned path.

use super::native::Untimed;
use crate::dma::{Kind, Piece};
use crate::engines::unwinding::{abandon, foreign_future, unless_abandoned};
use crate::isa::Fpscr;
use crate::local_store::LocalStore;
use crate::machine::mfc::commands::{AddressSpace, Commands};
use crate::program::backend::{Channels, Core, Hidden, Paid, Uncharged};
use crate::program::space::Allocator;
use crate::{Channel, CoreId, Fault, FaultKind, LsAddr, Machine, MainMemory, Site, SpeId};
use std::cell::{Cell, RefCell};
use std::task::{Context, Poll, Waker};

/// It has a local store, and its gets read two slices of the host's memory: a table, and after that an
/// input that can be exchanged. It has no other way in or out.
pub struct LoneSpe<'m> {
    id: SpeId,
    store: LocalStore,
    allocator: Allocator,
    fpscr: Fpscr,
    commands: RefCell<Commands>,
    tag_mask: Cell<u32>,
    table: &'m [u8],
    input: Cell<&'m [u8]>,
    fault: Cell<Option<Fault>>,
}

impl<'m> LoneSpe<'m> {
    /// The effective address of the table.
    pub const TABLE: u32 = 0x1_0000;

    /// With room set aside for that much code.
    pub fn new(id: SpeId, machine: &Machine, code_bytes: u32, table: &'m [u8]) -> Self {
        let space = AddressSpace {
            is_of_process: false,
            memory_bytes: MainMemory::MAX_BYTES,
            local_store_bytes: machine.local_store_bytes(),
            spes: 0,
            local_stores_shared: false,
        };
        LoneSpe {
            id,
            store: LocalStore::new(machine.local_store_bytes()),
            allocator: Allocator::local_store(machine, code_bytes),
            fpscr: Fpscr::default(),
            commands: RefCell::new(Commands::new(space)),
            tag_mask: Cell::new(0),
            table,
            input: Cell::new(&[]),
            fault: Cell::new(None),
        }
    }

    fn input_address(&self) -> u64 {
        (u64::from(Self::TABLE) + self.table.len() as u64).next_multiple_of(0x1_0000)
    }

    /// Shows it `input` in place of the last, and gives the effective addresses. Call it within `run`.
    pub fn show(&self, input: &'m [u8]) -> std::ops::Range<u32> {
        let (start, most) = (self.input_address(), MainMemory::MAX_BYTES);
        let end = start + input.len() as u64;
        if end > most {
            let message = format!(
                "one task's data needs {end} bytes, and effective addresses end at {most}; divide the work into more tasks"
            );
            self.raise(Fault::new(FaultKind::OutOfMemory, message), Site::Unknown);
        }
        self.input.set(input);
        start as u32..end as u32
    }

    /// Runs a program of this worker to its end or its fault.
    pub fn run<T>(&self, program: impl Future<Output = T>) -> Result<T, Fault> {
        let poll = || std::pin::pin!(program).poll(&mut Context::from_waker(Waker::noop()));
        match unless_abandoned(poll) {
            Some(Poll::Ready(value)) => Ok(value),
            _ => Err(self.fault.take().unwrap_or_else(foreign_future)),
        }
    }

    /// A get must start within one of the two slices. Zeros follow each.
    fn get(&self, piece: &Piece, site: &Site) {
        let (start, slice) = match piece.remote.0 < self.input_address() {
            true => (Self::TABLE.into(), self.table),
            false => (self.input_address(), self.input.get()),
        };
        let Some(rest) =
            piece.remote.0.checked_sub(start).and_then(|offset| slice.get(offset as usize..))
        else {
            self.refuse(format!("a get from {}", piece.remote), site.clone())
        };
        let length = piece.bytes as usize;
        self.store.write(piece.local, &rest[..length.min(rest.len())]);
        if rest.len() < length {
            self.store
                .write(LsAddr(piece.local.0 + rest.len() as u32), &vec![0; length - rest.len()]);
        }
    }

    fn refuse(&self, what: String, site: Site) -> ! {
        let message = format!(
            "the tuned path can only get the table and its own input, and this is {what}; run without it"
        );
        self.raise(Fault::new(FaultKind::Unsupported, message), site)
    }
}

impl Core for LoneSpe<'_> {
    type Timing = Untimed;

    #[inline(always)]
    fn timing(&self) -> &Untimed {
        &Untimed
    }

    #[inline(always)]
    fn fpscr(&self) -> &Fpscr {
        &self.fpscr
    }

    fn allocator(&self) -> &Allocator {
        &self.allocator
    }

    #[inline(always)]
    fn read<const N: usize>(&self, address: u32) -> Hidden<[u8; N]> {
        Hidden(self.store.load(address))
    }

    #[inline(always)]
    fn write<const N: usize>(&self, address: u32, Paid(bytes): Paid<[u8; N]>) {
        self.store.store(address, bytes);
    }

    #[inline(always)]
    fn uncharged(&self) -> Option<Uncharged<'_>> {
        Some(Uncharged(&self.store))
    }

    fn raise(&self, fault: Fault, site: Site) -> ! {
        self.fault.set(Some(fault.placed(CoreId::Spe(self.id), None, &site)));
        abandon()
    }
}

impl Channels for LoneSpe<'_> {
    fn worker_number(&self) -> Hidden<u32> {
        Hidden(self.id.0.into())
    }

    #[inline]
    fn write_at_once(&self, channel: Channel, Paid(word): Paid<u32>) -> bool {
        match channel {
            Channel::LSA | Channel::EAH | Channel::EAL | Channel::SIZE | Channel::TAG => {
                self.commands.borrow_mut().set(channel, word)
            }
            Channel::WRITE_TAG_MASK => self.tag_mask.set(word),
            Channel::TAG_UPDATE => {}
            _ => return false,
        }
        true
    }

    async fn write_channel(&self, channel: Channel, word: u32, site: Site) {
        if channel != Channel::COMMAND {
            self.refuse(format!("a write to {channel}"), site);
        }
        let built = self.commands.borrow_mut().build(word, &self.store);
        let command = built.unwrap_or_else(|fault| self.raise(fault, site.clone())).command;
        match command.kind {
            _ if command.stalls => self.refuse("a list that stalls".into(), site),
            Kind::Get | Kind::Empty => {
                command.pieces.iter().for_each(|piece| self.get(piece, &site))
            }
            kind => self.refuse(format!("a {}", kind.name()), site),
        }
    }

    async fn read_channel(&self, channel: Channel, site: Site) -> Hidden<u32> {
        match channel {
            Channel::TAG_STATUS | Channel::READ_TAG_MASK => Hidden(self.tag_mask.get()),
            _ => self.refuse(format!("a read of {channel}"), site),
        }
    }

    async fn channel_count(&self, channel: Channel, site: Site) -> Hidden<u32> {
        match channel {
            Channel::COMMAND | Channel::TAG_UPDATE | Channel::TAG_STATUS => Hidden(1),
            _ => self.refuse(format!("a count of {channel}"), site),
        }
    }

    async fn idle(&self, site: Site) {
        self.refuse("a polling loop".into(), site)
    }
}
