//! A worker without an MFC, on a host thread or on the simulated PPE. Its DMA is an immediate copy.

use crate::address_map::Place;
use crate::dma::{Command, Kind, Piece};
use crate::event::Action;
use crate::isa::Fpscr;
use crate::local_store::LocalStore;
use crate::machine::mfc::commands::{AddressSpace, Commands, EVERY_LIST};
use crate::program::backend::{Channels, Core, Hidden, Paid, Surroundings, Timing};
use crate::program::space::Allocator;
use crate::{Channel, Fault, FaultKind, LINE_BYTES, MainMemory, Monitor, Site, SpeId, register};
use std::cell::{Cell, RefCell};
use std::sync::atomic::{Ordering, fence};

/// Where caches see a worker's buffers: clear of main memory.
const BUFFERS: u32 = MainMemory::MAX_BYTES as u32;

/// What a direct worker runs on.
pub(crate) trait Host {
    type Timing: Timing;

    fn timing(&self) -> &Self::Timing;

    fn charge_copy(&self, to: u32, from: u32, bytes: u32);

    /// A piece of main memory has been read or written.
    fn copied(&self, _kind: Kind, _piece: &Piece, _site: &Site) {}

    /// Runs `update` with no other atomic command at the same time.
    fn atomically<T>(&self, update: impl FnOnce() -> T) -> T;

    /// Waits for a word from the inbound mailbox or a signal register.
    async fn receive(&self, channel: Channel, site: &Site) -> u32;

    fn waiting(&self, channel: Channel) -> u32;

    fn send(&self, word: u32);

    /// Writes another worker's register, and says whether that was possible.
    fn write_register(&self, spe: SpeId, offset: u32, word: u32) -> bool;

    /// Lets others run during a polling loop.
    async fn pause(&self, site: &Site);

    /// The same for a loop that may have work of its own.
    async fn give_way(&self, site: &Site) {
        self.pause(site).await;
    }

    fn raise(&self, fault: Fault, site: Site) -> !;
}

pub(crate) struct DirectSpe<'a, H> {
    host: H,
    index: u32,
    queue_commands: u32,
    store: LocalStore,
    memory: &'a MainMemory,
    monitor: &'a Monitor,
    allocator: Allocator,
    fpscr: Fpscr,
    commands: RefCell<Commands>,
    scratch: RefCell<Vec<u8>>,
    tag_mask: Cell<u32>,
    stalled_tags: Cell<u32>,
    atomic_status: Cell<u32>,
    /// A reservation holds while its line has the bytes that were read.
    reservation: Cell<Option<(u64, [u8; LINE_BYTES as usize])>>,
}

impl<'a, H: Host> DirectSpe<'a, H> {
    pub fn new(
        host: H,
        index: usize,
        workers: usize,
        shared: Surroundings<'a>,
        code_bytes: u32,
    ) -> Self {
        let space = AddressSpace {
            is_of_process: false,
            memory_bytes: shared.memory.bytes(),
            local_store_bytes: shared.machine.local_store_bytes(),
            spes: workers,
            local_stores_shared: false,
        };
        DirectSpe {
            host,
            index: index as u32,
            queue_commands: shared.machine.mfc.queue_commands,
            store: LocalStore::new(shared.machine.local_store_bytes()),
            memory: shared.memory,
            monitor: shared.monitor,
            allocator: Allocator::local_store(shared.machine, code_bytes),
            fpscr: Fpscr::default(),
            commands: RefCell::new(Commands::new(space)),
            scratch: RefCell::new(vec![0; crate::dma::MAX_TRANSFER_BYTES as usize]),
            tag_mask: Cell::new(0),
            stalled_tags: Cell::new(0),
            atomic_status: Cell::new(0),
            reservation: Cell::new(None),
        }
    }

    fn unsupported(&self, what: String, site: Site) -> ! {
        self.host.raise(
            Fault::new(
                FaultKind::Unsupported,
                format!("{what} needs simulated SPEs; run with --spes 1 or more"),
            ),
            site,
        )
    }

    fn execute(&self, command: &Command, site: Site) {
        // Main memory's words are relaxed, and a host such as Arm would reorder them.
        fence(Ordering::AcqRel);
        for piece in &command.pieces {
            let bytes = &mut self.scratch.borrow_mut()[..piece.bytes as usize];
            let (local, remote) = (BUFFERS + piece.local.0, piece.remote.0 as u32);
            match command.kind {
                kind if kind.is_get() => self.host.charge_copy(local, remote, piece.bytes),
                Kind::Zero => {
                    self.host.charge_copy(remote, local, piece.bytes);
                    bytes.fill(0);
                }
                _ => {
                    self.host.charge_copy(remote, local, piece.bytes);
                    self.store.read(piece.local, bytes);
                }
            }
            match (Place::of(piece.remote), command.kind) {
                (Place::Memory(_), Kind::Get) => self.memory.copy_out(piece.remote, bytes),
                (Place::Memory(_), kind) if kind.is_atomic() => {
                    self.host.atomically(|| self.atomic(kind, piece.remote, bytes))
                }
                (Place::Memory(_), _) => self.memory.copy_in(piece.remote, bytes),
                (Place::Register(spe, offset), Kind::Put)
                    if self.host.write_register(
                        spe,
                        offset,
                        u32::from_be_bytes(self.store.load(piece.local.0)),
                    ) => {}
                _ => {
                    self.unsupported(format!("a {} at {}", command.kind.name(), piece.remote), site)
                }
            }
            if command.kind != Kind::PutConditional || self.atomic_status.get() == 0 {
                self.host.copied(command.kind, piece, &site);
            }
            if command.kind.is_get() {
                self.store.write(piece.local, bytes);
            }
        }
        self.monitor.add_bytes(command.bytes());
        self.stalled_tags
            .update(|tags| if command.stalls { tags | command.tag.mask() } else { tags });
    }

    fn atomic(&self, kind: Kind, address: crate::EffAddr, bytes: &mut [u8]) {
        let mut line = [0; LINE_BYTES as usize];
        self.memory.copy_out(address, &mut line);
        let reserved = self.reservation.take() == Some((address.0, line));
        self.atomic_status.set(match kind {
            Kind::GetReserved => {
                bytes.copy_from_slice(&line);
                self.reservation.set(Some((address.0, line)));
                4
            }
            Kind::PutConditional if !reserved => 1,
            Kind::PutConditional => {
                // Plain stores take no lock, so one that has just landed on another word must stay.
                let words = (address.0..).step_by(4).zip(bytes.chunks(4).zip(line.chunks(4)));
                for (at, (new, _)) in words.filter(|(_, (new, old))| new != old) {
                    self.memory.copy_in(crate::EffAddr(at), new);
                }
                0
            }
            _ => {
                self.memory.copy_in(address, bytes);
                2
            }
        });
    }
}

impl<H: Host> Core for DirectSpe<'_, H> {
    type Timing = H::Timing;

    #[inline(always)]
    fn timing(&self) -> &H::Timing {
        self.host.timing()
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
    fn physical(&self, address: u32) -> u32 {
        BUFFERS + self.store.wrap(address)
    }

    fn raise(&self, fault: Fault, site: Site) -> ! {
        self.host.raise(fault, site)
    }
}

impl<H: Host> Channels for DirectSpe<'_, H> {
    fn worker_number(&self) -> Hidden<u32> {
        Hidden(self.index)
    }

    fn write_at_once(&self, channel: Channel, Paid(word): Paid<u32>) -> bool {
        match channel.0 {
            16..=20 => self.commands.borrow_mut().set(channel, word),
            22 => self.tag_mask.set(word),
            23 => {}
            28 | 30 => self.host.send(word),
            _ => return false,
        }
        true
    }

    async fn write_channel(&self, channel: Channel, word: u32, site: Site) {
        let built = match channel {
            Channel::COMMAND => {
                self.commands.borrow_mut().build(word, &self.store).map(|built| vec![built])
            }
            Channel::LIST_STALL_ACK => self.commands.borrow_mut().resume(
                crate::Tag(word as u8 & 31),
                EVERY_LIST,
                &self.store,
            ),
            _ => self.unsupported(format!("writing {channel}"), site),
        };
        match built {
            Ok(parts) => parts.iter().for_each(|built| self.execute(&built.command, site.clone())),
            Err(fault) => self.host.raise(fault, site),
        }
    }

    async fn read_channel(&self, channel: Channel, site: Site) -> Hidden<u32> {
        Hidden(match channel {
            Channel::TAG_STATUS | Channel::READ_TAG_MASK => self.tag_mask.get(),
            Channel::LIST_STALL_STATUS => self.stalled_tags.take(),
            Channel::ATOMIC_STATUS => self.atomic_status.get(),
            Channel::INBOUND_MAILBOX | Channel::SIGNAL_1 | Channel::SIGNAL_2 => {
                self.host.receive(channel, &site).await
            }
            _ => self.unsupported(format!("reading {channel}"), site),
        })
    }

    async fn channel_count(&self, channel: Channel, site: Site) -> Hidden<u32> {
        Hidden(match channel {
            Channel::INBOUND_MAILBOX | Channel::SIGNAL_1 | Channel::SIGNAL_2 => {
                if self.host.waiting(channel) == 0 {
                    self.host.give_way(&site).await;
                }
                let is_signal = channel != Channel::INBOUND_MAILBOX;
                self.host.waiting(channel).min(if is_signal { 1 } else { u32::MAX })
            }
            Channel::COMMAND => self.queue_commands,
            Channel::LIST_STALL_STATUS => (self.stalled_tags.get() != 0).into(),
            Channel::EVENT_STATUS => 0,
            _ => 1,
        })
    }

    async fn idle(&self, site: Site) {
        self.host.pause(&site).await;
    }
}

/// The inbound mailbox, then the two signal registers.
pub(super) fn inbox_of_channel(channel: Channel) -> usize {
    [Channel::SIGNAL_1, Channel::SIGNAL_2]
        .iter()
        .position(|signal| *signal == channel)
        .map_or(0, |index| index + 1)
}

pub(super) fn inbox_of_register(offset: u32) -> Option<usize> {
    use crate::register::{INBOUND_MAILBOX, SIGNAL_1, SIGNAL_2};
    [INBOUND_MAILBOX, SIGNAL_1, SIGNAL_2].iter().position(|register| *register == offset)
}

/// Refuses an action on a register that only a simulated SPE has.
pub(super) fn needs_an_mfc(action: &Action) -> Option<Fault> {
    let offset = match *action {
        Action::ReadRegister(_, offset) if offset != register::MAILBOX_STATUS => offset,
        Action::WriteRegister(_, offset, _) if register::is_proxy(offset) => offset,
        _ => return None,
    };
    let message = format!("register {offset:#x} needs a simulated SPE; run with --spes 1 or more");
    Some(Fault::new(FaultKind::Unsupported, message))
}

/// What a read gives when `later` was written to a signal register that held `earlier`.
pub(super) fn merge_signals(
    machine: &crate::config::Machine,
    inbox: usize,
    earlier: u32,
    later: u32,
) -> u32 {
    if machine.spe.signal_or_mask >> (inbox - 1) & 1 == 1 { earlier | later } else { later }
}

/// The PPE's loads and stores, on either back end.
#[inline(always)]
#[track_caller]
pub(super) fn checked_address<const N: usize>(
    cpu: &impl Core,
    memory: &MainMemory,
    address: u32,
) -> u32 {
    #[cold]
    fn outside(address: u32, memory: &MainMemory) -> Fault {
        let message = format!(
            "address {address:#x} lies outside main memory, which ends at {:#x}",
            memory.bytes()
        );
        Fault::new(FaultKind::Address, message)
    }
    if u64::from(address) >= memory.bytes() {
        cpu.raise(outside(address, memory), Site::caller());
    }
    address & !(N as u32 - 1)
}

/// Implements `Core` for a PPE with fields `fpscr`, `allocator` and `shared`, and a method `note`.
macro_rules! main_memory_access {
    () => {
        #[inline(always)]
        fn fpscr(&self) -> &Fpscr {
            &self.fpscr
        }

        fn allocator(&self) -> &Allocator {
            &self.allocator
        }

        #[inline(always)]
        fn read<const N: usize>(&self, address: u32) -> Hidden<[u8; N]> {
            let address = super::direct::checked_address::<N>(self, self.shared.memory, address);
            self.note::<N>(address, false);
            Hidden(self.shared.memory.load(address))
        }

        #[inline(always)]
        fn write<const N: usize>(&self, address: u32, Paid(bytes): Paid<[u8; N]>) {
            let address = super::direct::checked_address::<N>(self, self.shared.memory, address);
            self.note::<N>(address, true);
            self.shared.memory.store(address, bytes);
        }
    };
}

pub(super) use main_memory_access;
