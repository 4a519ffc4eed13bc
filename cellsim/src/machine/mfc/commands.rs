//! Turns the MFC's parameter channels into checked commands.

use crate::address_map::Place;
use crate::dma::{
    self, Command, Kind, MAX_LIST_ELEMENTS, MAX_TRANSFER_BYTES, Order, Piece, opcode,
};
use crate::local_store::LocalStore;
use crate::{Channel, EffAddr, Fault, FaultKind, LINE_BYTES, LsAddr, Tag, register};
use std::ops::Range;

/// For [`Commands::resume`], however many lists there are.
pub(crate) const EVERY_LIST: u32 = u32::MAX;

pub(crate) const NOT_MAPPED: &str =
    "is in no memory of the program, which Linux reports as a segmentation fault";

/// What effective addresses exist.
#[derive(Clone, Copy)]
pub(crate) struct AddressSpace {
    pub is_of_process: bool,
    pub memory_bytes: u64,
    pub local_store_bytes: u32,
    pub spes: usize,
    pub local_stores_shared: bool,
}

/// The unread rest of a list.
#[derive(Clone)]
struct List {
    template: Command,
    elements: Range<u32>,
    first_element: u32,
    local: u32,
    high: u32,
}

/// A command, and the list elements that were read to make it.
pub(crate) struct Built {
    pub command: Command,
    pub elements: Range<u32>,
    pub warning: Option<Fault>,
}

#[derive(Clone)]
pub(crate) struct Commands {
    space: AddressSpace,
    /// LSA, EAH, EAL, size and tag.
    parameters: [u32; 5],
    /// In the order of the queue.
    open: Vec<List>,
}

fn refuse<T>(kind: FaultKind, message: String) -> Result<T, Fault> {
    Err(Fault::new(kind, message))
}

fn decode(code: u32) -> Option<(Kind, Order, bool)> {
    let order =
        [Some(Order::Free), Some(Order::Barrier), Some(Order::Fence), None][code as usize & 3];
    let list = code & opcode::LIST != 0;
    Some(match code {
        0x20..=0x27 | 0x30..=0x37 | 0xa0..=0xa3 => (Kind::Put, order?, list),
        0x40..=0x47 => (Kind::Get, order?, list),
        opcode::QUEUE_BARRIER | 0xc8 | opcode::MFCSYNC => (Kind::Empty, Order::QueueBarrier, false),
        opcode::GETLLAR => (Kind::GetReserved, Order::Free, false),
        opcode::PUTLLC => (Kind::PutConditional, Order::Free, false),
        opcode::PUTLLUC => (Kind::PutUnconditional, Order::Free, false),
        opcode::PUTQLLUC => (Kind::Put, Order::Fence, false),
        0x89 => (Kind::Zero, Order::Free, false),
        0x80 | 0x81 | 0x8d | 0x8f => (Kind::Empty, Order::Free, false),
        _ => return None,
    })
}

impl Commands {
    pub fn new(space: AddressSpace) -> Commands {
        Commands { space, parameters: [0; 5], open: Vec::new() }
    }

    pub fn forget_lists(&mut self) {
        self.open.clear();
    }

    /// Takes a write to one of the five parameter channels.
    #[inline]
    pub fn set(&mut self, channel: Channel, word: u32) {
        self.parameters[usize::from(channel.0 - Channel::LSA.0)] = word;
    }

    /// Takes a write to `MFC_Cmd`.
    pub fn build(&mut self, word: u32, store: &LocalStore) -> Result<Built, Fault> {
        let parameters @ [local, high, low, bytes, tag] = self.parameters;
        self.parameters[1] = 0;
        let template = template(word & 0xffff, tag)?;
        if !template.list {
            return self.space.single(template, word & 0xffff, parameters);
        }
        check_list(low, bytes)?;
        let first_element = store.wrap(low);
        let elements = first_element..first_element + bytes;
        self.walk(List { template, elements, first_element, local: store.wrap(local), high }, store)
    }

    /// The get or `getllar` that `word` would start, unless it is a list.
    pub fn get_of(&self, word: u32) -> Option<(Kind, Piece)> {
        let (kind, ..) = decode(word & 0xffff).filter(|(kind, _, list)| kind.is_get() && !list)?;
        let [local, _, remote, bytes, _] = self.parameters;
        let (mask, bytes) =
            if kind.is_atomic() { (!(LINE_BYTES - 1), LINE_BYTES) } else { (!0, bytes) };
        let local = LsAddr(local & mask & (self.space.local_store_bytes - 1));
        Some((kind, Piece { local, remote: EffAddr((remote & mask).into()), bytes }))
    }

    /// The elements, tag and order of the list that `word` would start.
    pub fn list_of(&self, word: u32, store: &LocalStore) -> Option<(Range<u32>, Tag, Order)> {
        let (_, order, list) = decode(word & 0xffff)?;
        let [_, _, address, bytes, tag] = self.parameters;
        let first = store.wrap(address);
        list.then(|| (first..first.saturating_add(bytes), Tag(tag as u8 & 31), order))
    }

    /// How many lists of `tag` have elements that are still unread.
    pub fn open_lists(&self, tag: Tag) -> usize {
        self.open.iter().filter(|list| list.template.tag == tag).count()
    }

    /// The tags that cannot become idle until the program resumes a list.
    pub fn open_tags(&self) -> u32 {
        self.open.iter().fold(0, |tags, list| tags | list.template.tag.mask())
    }

    /// Gives the next part of each open list of `tag` that has a bit in `stalled`, oldest first.
    pub fn resume(
        &mut self,
        tag: Tag,
        mut stalled: u32,
        store: &LocalStore,
    ) -> Result<Vec<Built>, Fault> {
        let mut parts = Vec::new();
        for list in std::mem::take(&mut self.open) {
            let is_own = list.template.tag == tag;
            if is_own && stalled & 1 == 1 {
                parts.push(self.walk(list, store)?);
            } else {
                self.open.push(list);
            }
            stalled = stalled.rotate_right(is_own.into());
        }
        Ok(parts)
    }

    fn walk(&mut self, mut list: List, store: &LocalStore) -> Result<Built, Fault> {
        let (mut command, start) = (list.template.clone(), list.elements.start);
        while !list.elements.is_empty() && !command.stalls {
            let [size, low] =
                [0, 4].map(|at| u32::from_be_bytes(store.load(list.elements.start + at)));
            let bytes = size & 0x7fff;
            let local =
                LsAddr(store.wrap(list.local & !15 | if bytes < 16 { low & 15 } else { 0 }));
            let piece = Piece {
                local,
                remote: EffAddr(u64::from(list.high) << 32 | u64::from(low)),
                bytes,
            };
            if bytes > 0 {
                self.space.check(command.kind, &piece).map_err(|mut fault| {
                    let index = (list.elements.start - list.first_element) / 8;
                    fault.message = format!("list element {index}: {}", fault.message);
                    fault
                })?;
                command.pieces.push(piece);
            }
            list.local += bytes.next_multiple_of(16);
            list.elements.start += 8;
            command.stalls = size & dma::STALL_AND_NOTIFY != 0 && !list.elements.is_empty();
        }
        let elements = start..list.elements.start;
        if command.stalls {
            self.open.push(list);
        }
        Ok(Built { command, elements, warning: None })
    }
}

/// A command with no pieces yet.
fn template(code: u32, tag: u32) -> Result<Command, Fault> {
    let Some((kind, order, list)) = decode(code) else {
        let message =
            format!("{code:#x} is no MFC command of an SPU; a get is 0x40 and a put is 0x20");
        return refuse(FaultKind::DmaCommand, message);
    };
    if tag > 31 && !kind.is_atomic() {
        let nearest = if tag.is_power_of_two() {
            format!("it looks like the mask of tag {}", tag.ilog2())
        } else {
            "the nearest is 31".into()
        };
        return refuse(FaultKind::DmaTag, format!("DMA tag {tag} is outside 0 to 31; {nearest}"));
    }
    Ok(Command { order, list, ..Command::new(kind, Tag(tag as u8 & 31), Vec::new()) })
}

/// What another processor has written of its next proxy command.
#[derive(Clone, Default)]
pub(crate) struct ProxyRegisters {
    parameters: [u32; 5],
    code: u32,
    pub query_mask: u32,
}

impl ProxyRegisters {
    pub fn set(&mut self, offset: u32, word: u32) {
        match offset {
            register::MFC_LSA => self.parameters[0] = word,
            register::MFC_EAH => self.parameters[1] = word,
            register::MFC_EAL => self.parameters[2] = word,
            register::MFC_SIZE_TAG => {
                [self.parameters[3], self.parameters[4]] = [word >> 16, word & 0xffff]
            }
            register::MFC_COMMAND => self.code = word & 0xffff,
            register::PROXY_QUERY_MASK => self.query_mask = word,
            _ => {}
        }
    }

    pub fn build(&self, space: &AddressSpace) -> Result<Command, Fault> {
        let code = self.code;
        if decode(code)
            .is_none_or(|(kind, _, list)| list || kind.is_atomic() || code == opcode::PUTQLLUC)
        {
            let message = format!(
                "{code:#x} is no command of the proxy queue, which takes no lists or atomics; a get is 0x40 and a put is 0x20"
            );
            return refuse(FaultKind::DmaCommand, message);
        }
        Ok(space.single(template(code, self.parameters[4])?, code, self.parameters)?.command)
    }
}

impl AddressSpace {
    /// Completes a command that is not a list.
    fn single(
        &self,
        mut command: Command,
        code: u32,
        parameters: [u32; 5],
    ) -> Result<Built, Fault> {
        let ([local, high, low, bytes, _], kind) = (parameters, command.kind);
        let remote = EffAddr(u64::from(high) << 32 | u64::from(low));
        let mut piece =
            Piece { local: LsAddr(local & (self.local_store_bytes - 1)), remote, bytes };
        let mut warning = None;
        if kind.is_atomic() || code == opcode::PUTQLLUC {
            warning = round_to_line(kind, &mut piece);
        } else if code & !3 == opcode::SNDSIG && bytes != 4 {
            return refuse(FaultKind::DmaSize, format!("sndsig moves 4 bytes, not {bytes}"));
        } else if kind == Kind::Zero {
            piece.local = LsAddr(low & 15);
        }
        if kind != Kind::Empty && piece.bytes > 0 {
            self.check(kind, &piece)?;
            command.pieces.push(piece);
        }
        Ok(Built { command, elements: 0..0, warning })
    }

    fn check(&self, kind: Kind, piece: &Piece) -> Result<(), Fault> {
        self.check_rules(kind, piece).map_err(|mut fault| {
            fault.remote = Some(piece.remote.0);
            fault
        })
    }

    fn check_rules(&self, kind: Kind, piece: &Piece) -> Result<(), Fault> {
        let (name, Piece { local, remote, bytes }) = (kind.name(), *piece);
        if bytes > MAX_TRANSFER_BYTES {
            let message = format!(
                "a {name} of {bytes} bytes is too large; the nearest valid size is \
                 {MAX_TRANSFER_BYTES}, so split it or use a list"
            );
            return refuse(FaultKind::DmaSize, message);
        }
        if !matches!(bytes, 1 | 2 | 4 | 8) && bytes % 16 != 0 {
            let nearest =
                if bytes < 16 { bytes.next_power_of_two() } else { bytes.next_multiple_of(16) };
            let message = format!(
                "a {name} cannot move {bytes} bytes: the size must be 1, 2, 4, 8 or a multiple of \
                 16; the nearest that covers it is {nearest}"
            );
            return refuse(FaultKind::DmaSize, message);
        }
        check_alignment(name, piece, bytes.min(16))?;
        if u64::from(local.0) % 16 != remote.0 % 16 {
            let message = format!(
                "local-store address {local} and effective address {remote} of a {bytes}-byte \
                 {name} must share their low four bits; the nearest valid local address is {:#x}",
                local.0 & !15 | remote.0 as u32 & 15
            );
            return refuse(FaultKind::DmaAlignment, message);
        }
        self.check_exists(kind, piece).map_err(|why| {
            Fault::new(
                FaultKind::Address,
                format!("a {bytes}-byte {name} at effective address {remote} {why}"),
            )
        })
    }

    fn check_exists(&self, kind: Kind, piece: &Piece) -> Result<(), String> {
        let AddressSpace { memory_bytes, local_store_bytes, spes, local_stores_shared, .. } = *self;
        match Place::of(piece.remote) {
            Place::Memory(_) if piece.remote_range().end <= memory_bytes => Ok(()),
            Place::Store(spe, _) | Place::Register(spe, _)
                if spe.index() < spes && kind.is_atomic() =>
            {
                Err(format!("is in {spe}, but atomic commands work only on main memory"))
            }
            Place::Store(spe, _) if spe.index() < spes && !local_stores_shared => Err(format!(
                "is in the local store of {spe}, which needs `SpeProgram::SHARES_LOCAL_STORES` and simulated SPEs"
            )),
            Place::Store(spe, at)
                if spe.index() < spes && at.0 + piece.bytes <= local_store_bytes =>
            {
                Ok(())
            }
            Place::Register(spe, offset) if spe.index() < spes && !register::exists(offset) => {
                Err(format!(
                    "is past the first 256 KiB of the local store of {spe}, and is none of its mailboxes or signals; check the address"
                ))
            }
            Place::Register(spe, _) if spe.index() < spes && piece.bytes == 4 => Ok(()),
            Place::Register(spe, _) if spe.index() < spes => {
                Err(format!("is a register of {spe}, which takes 4 bytes"))
            }
            _ if self.is_of_process => Err(NOT_MAPPED.into()),
            _ => Err(format!(
                "lies outside main memory, which ends at {memory_bytes:#x}, and outside the {spes} \
                 SPE(s) in use; check the address, or raise memory.size_mib"
            )),
        }
    }
}

fn check_alignment(name: &str, piece: &Piece, alignment: u32) -> Result<(), Fault> {
    let addresses = [("effective", piece.remote.0), ("local-store", piece.local.0.into())];
    let Some((which, address)) =
        addresses.into_iter().find(|(_, at)| at % u64::from(alignment) != 0)
    else {
        return Ok(());
    };
    let message = format!(
        "{which} address {address:#x} is not a multiple of {alignment}, as a {}-byte {name} needs; \
         the nearest valid address is {:#x}",
        piece.bytes,
        address - address % u64::from(alignment)
    );
    refuse(FaultKind::DmaAlignment, message)
}

/// A PS3 ignores the low bits of both addresses, and programs rely on that.
fn round_to_line(kind: Kind, piece: &mut Piece) -> Option<Fault> {
    let Piece { local, remote, .. } = *piece;
    let line = u64::from(LINE_BYTES);
    let (rounded_local, rounded) =
        (LsAddr(local.0 / LINE_BYTES * LINE_BYTES), EffAddr(remote.0 / line * line));
    *piece = Piece { local: rounded_local, remote: rounded, bytes: LINE_BYTES };
    ((local, remote) != (rounded_local, rounded)).then(|| {
        let message = format!(
            "a {} ignores the low 7 bits of its addresses, so it uses local-store address \
             {rounded_local} for {local} and effective address {rounded} for {remote}; make both \
             multiples of 128",
            kind.name()
        );
        Fault::new(FaultKind::DmaAlignment, message)
    })
}

fn check_list(address: u32, bytes: u32) -> Result<(), Fault> {
    if !address.is_multiple_of(8) {
        let message = format!(
            "list address {address:#x} is not a multiple of 8; the nearest valid address is {:#x}",
            address & !7
        );
        return refuse(FaultKind::DmaAlignment, message);
    }
    if !bytes.is_multiple_of(8) || bytes > 8 * MAX_LIST_ELEMENTS {
        let message = format!(
            "a list cannot be {bytes} bytes long: it has up to {MAX_LIST_ELEMENTS} elements of 8 \
             bytes; the nearest valid size is {}",
            bytes.min(8 * MAX_LIST_ELEMENTS).next_multiple_of(8)
        );
        return refuse(FaultKind::DmaSize, message);
    }
    Ok(())
}
