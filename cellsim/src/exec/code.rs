//! Decoded instructions, kept for as long as the local store holds their bytes.

use super::handlers::{self, Handler};
use super::interpreter::{Flow, Interpreter};
use crate::LINE_BYTES;
use crate::isa::{self, Instruction, Op};
use crate::spu::{Clock, LocalStore};
use std::cell::{Cell, OnceCell};
use std::marker::PhantomData;
use std::ptr::NonNull;

/// Stand-ins for an operand that an instruction lacks: one is never written, one never read.
const NO_SOURCE: u8 = 128;
const NO_TARGET: u8 = 129;
const WORDS: usize = LINE_BYTES as usize / 4;

/// An instruction in the form that is quickest to execute.
#[derive(Clone, Copy)]
pub(super) struct Decoded {
    pub handler: Handler,
    pub address: u32,
    /// Whether it is the first of a pair.
    pub is_aligned: bool,
    pub op: Op,
    pub sources: [u8; 3],
    pub target: u8,
    /// For a channel instruction, the channel. For a relative one, the address itself.
    pub immediate: i32,
    /// The feature bits, shifted down.
    pub features: u8,
    pub hinted: i16,
}

impl Decoded {
    pub fn new(instruction: &Instruction, address: u32) -> Decoded {
        let immediate = match instruction.op.operands() {
            [.., isa::Operand::Immediate(isa::Field::Relative)] => {
                instruction.immediate.wrapping_add_unsigned(address)
            }
            operands if operands.contains(&isa::Operand::Channel) => instruction.ra.into(),
            _ => instruction.immediate,
        };
        Decoded {
            handler: handlers::of(instruction),
            address,
            is_aligned: address & 4 == 0,
            op: instruction.op,
            sources: instruction.sources().map(|source| source.unwrap_or(NO_SOURCE)),
            target: instruction.target().unwrap_or(NO_TARGET),
            immediate,
            features: (instruction.features >> 16) as u8,
            hinted: instruction.hinted as i16,
        }
    }

    /// A word that is decoded if it is ever run.
    fn unread(address: u32) -> Decoded {
        Decoded {
            handler: handlers::UNREAD,
            address,
            is_aligned: address & 4 == 0,
            op: Op::Stop,
            sources: [NO_SOURCE; 3],
            target: NO_TARGET,
            immediate: 0,
            features: 0,
            hinted: 0,
        }
    }

    fn end_after(address: u32) -> Decoded {
        Decoded { handler: handlers::END, ..Decoded::unread(address) }
    }

    /// Runs this instruction and no other.
    pub fn run_alone(self, cpu: &mut Interpreter) -> Flow {
        let row = [self, Decoded::end_after(self.address)].map(Cell::new);
        // SAFETY: the row ends with `END`, and only `UNREAD` writes a slot, its own.
        unsafe { Cursor::first_of(&row) }.run(cpu, cpu.spu.pipeline.clock())
    }

    /// A real `stop` looks the same, and is rare.
    pub fn may_be_unread(&self) -> bool {
        self.op == Op::Stop
    }

    pub fn has(&self, feature: u32) -> bool {
        u32::from(self.features) << 16 & feature != 0
    }
}

/// A place in a row of instructions that ends with [`handlers::END`].
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    place: NonNull<Cell<Decoded>>,
    row: PhantomData<&'a [Cell<Decoded>]>,
}

impl<'a> Cursor<'a> {
    /// # Safety
    ///
    /// `row` is not empty, and its last handler is and stays `END`.
    #[inline(always)]
    unsafe fn first_of(row: &'a [Cell<Decoded>]) -> Cursor<'a> {
        Cursor { place: NonNull::from(row).cast(), row: PhantomData }
    }

    #[inline(always)]
    pub fn slot(self) -> &'a Cell<Decoded> {
        // SAFETY: a cursor starts within a row that is borrowed for `'a`, and `next` keeps it there.
        unsafe { self.place.as_ref() }
    }

    /// # Safety
    ///
    /// The handler here is not `END`.
    #[inline(always)]
    pub unsafe fn next(self) -> Cursor<'a> {
        // SAFETY: a row ends with `END`, so this is not its last place.
        Cursor { place: unsafe { self.place.add(1) }, ..self }
    }

    /// Runs from here to the next branch or the end of the row.
    #[inline(always)]
    pub fn run(self, cpu: &mut Interpreter, clock: Clock) -> Flow {
        (self.slot().get().handler)(cpu, self, clock.cycle, clock.recent, clock.pairable)
    }
}

pub(super) struct Line {
    /// The [`Code::era`] in which it was last compared with the local store.
    compared: Cell<u64>,
    quads: [Cell<[u8; 16]>; WORDS / 4],
    words: [Cell<Decoded>; WORDS + 1],
}

impl Line {
    fn new(start: u32) -> Box<Line> {
        let unread = |word| {
            Cell::new(match word {
                WORDS => Decoded::end_after(start + LINE_BYTES - 4),
                _ => Decoded::unread(start + 4 * word as u32),
            })
        };
        let (compared, quads) = Default::default();
        Box::new(Line { compared, quads, words: std::array::from_fn(unread) })
    }

    /// The instruction at an address within the line, and those after it.
    #[inline(always)]
    pub fn at(&self, address: u32) -> Cursor<'_> {
        // SAFETY: the last of `words` is `END`. Only slots below `WORDS` are ever decoded or reset.
        unsafe { Cursor::first_of(&self.words[address as usize / 4 % WORDS..]) }
    }

    #[inline]
    fn compare_quad(&self, store: &LocalStore, address: u32) {
        let (quad, stored) = (address as usize % LINE_BYTES as usize / 16, store.load(address));
        if self.quads[quad].replace(stored) != stored {
            for word in &self.words[4 * quad..][..4] {
                word.set(Decoded::unread(word.get().address));
            }
        }
    }
}

/// The lines that have been run. Code may write code, and so may DMA.
pub(super) struct Code {
    lines: Box<[OnceCell<Box<Line>>]>,
    era: Cell<u64>,
}

impl Code {
    pub fn new(store: &LocalStore) -> Code {
        let lines = (0..store.size() / LINE_BYTES).map(|_| OnceCell::new()).collect();
        Code { lines, era: Cell::new(1) }
    }

    /// Something other than a store instruction may have changed the local store.
    pub fn doubt_all(&self) {
        self.era.update(|era| era + 1);
    }

    /// The line that holds `address`. It is right until the next [`Code::doubt_all`].
    #[inline(always)]
    pub fn line_at(&self, store: &LocalStore, address: u32) -> &Line {
        let known = self.line(address).filter(|line| line.compared == self.era);
        known.unwrap_or_else(|| self.compare(store, address - address % LINE_BYTES))
    }

    #[inline(always)]
    fn line(&self, address: u32) -> Option<&Line> {
        Some(self.lines.get((address / LINE_BYTES) as usize)?.get()?)
    }

    #[inline(never)]
    fn compare(&self, store: &LocalStore, start: u32) -> &Line {
        let line = self.lines[(start / LINE_BYTES) as usize].get_or_init(|| Line::new(start));
        (0..WORDS as u32 / 4).for_each(|quad| line.compare_quad(store, start + 16 * quad));
        line.compared.set(self.era.get());
        line
    }

    /// Whether a store to a wrapped address needs [`Code::note_store`].
    #[inline(always)]
    pub fn shares_line_with(&self, address: u32) -> bool {
        self.line(address).is_some()
    }

    pub fn note_store(&self, store: &LocalStore, address: u32) {
        self.line(address).into_iter().for_each(|line| line.compare_quad(store, address));
    }
}
