//! Loads, stores and typed arrays.

use super::backend::{Core, Paid, Timing};
use super::{Lane, Operand, Scalar, Vector};
use crate::isa::Quad;
use std::marker::PhantomData;

/// A scalar is also an address: in the local store on an SPE, and in main memory on the PPE.
/// As on the hardware, an access drops the address bits below its size.
impl<'a, C: Core> Scalar<'a, C> {
    /// The base register and the offset, once an offset too large for the instruction is added.
    #[inline(always)]
    #[track_caller]
    fn based(self, offset: i32) -> (Self, i32, u32) {
        let (base, offset) = if (-8192..8192).contains(&offset) {
            (self, offset)
        } else {
            (self + offset as u32, 0)
        };
        (base, offset, base.word.wrapping_add_signed(offset))
    }

    /// The quadword `offset` bytes on, in one instruction.
    #[inline(always)]
    #[track_caller]
    pub fn load_vector<T: Lane>(self, offset: i32) -> Vector<'a, C, T> {
        let (Scalar { cpu, stamp, .. }, offset, address) = self.based(offset);
        let stamp = cpu.timing().load_quad(cpu.physical(address), offset, [stamp]);
        Vector::new(cpu, Quad::from_stored(cpu.read(address).0), stamp)
    }

    /// Stores a quadword `offset` bytes on, in one instruction.
    #[inline(always)]
    #[track_caller]
    pub fn store_vector<T: Lane>(self, offset: i32, value: Vector<'a, C, T>) {
        let (Scalar { cpu, stamp, .. }, offset, address) = self.based(offset);
        cpu.timing().store_quad(cpu.physical(address), offset, [stamp], value.stamp);
        cpu.write(address, Paid(value.bits.to_stored()));
    }

    /// The quadword at the sum of two registers, in one instruction.
    #[inline(always)]
    #[track_caller]
    pub fn load_indexed<T: Lane>(self, offset: Self) -> Vector<'a, C, T> {
        let (cpu, address) = (self.cpu, self.word.wrapping_add(offset.word));
        let stamp = cpu.timing().load_quad(cpu.physical(address), 0, [self.stamp, offset.stamp]);
        Vector::new(cpu, Quad::from_stored(cpu.read(address).0), stamp)
    }

    /// Stores a quadword at the sum of two registers, in one instruction.
    #[inline(always)]
    #[track_caller]
    pub fn store_indexed<T: Lane>(self, offset: Self, value: Vector<'a, C, T>) {
        let (cpu, address) = (self.cpu, self.word.wrapping_add(offset.word));
        cpu.timing().store_quad(cpu.physical(address), 0, [self.stamp, offset.stamp], value.stamp);
        cpu.write(address, Paid(value.bits.to_stored()));
    }

    /// The first word of a quadword, in one instruction.
    #[inline(always)]
    #[track_caller]
    pub fn load_slot(self, offset: i32) -> Self {
        let (Scalar { cpu, stamp, .. }, offset, address) = self.based(offset);
        let stamp = cpu.timing().load_quad(cpu.physical(address), offset, [stamp]);
        Scalar { word: u32::from_be_bytes(cpu.read(address & !15).0), stamp, cpu }
    }

    /// Stores a scalar that has a quadword to itself, in one instruction. The other twelve bytes
    /// are undefined afterwards.
    #[inline(always)]
    #[track_caller]
    pub fn store_slot(self, offset: i32, value: impl Operand<'a, C>) {
        let (value, (Scalar { cpu, stamp, .. }, offset, address)) =
            (value.load(self.cpu), self.based(offset));
        cpu.timing().store_quad(cpu.physical(address), offset, [stamp], value.stamp);
        cpu.write::<16>(address, Paid(bytemuck::cast([value.word.to_be_bytes(); 4])));
    }

    #[inline(always)]
    #[track_caller]
    fn load_part<const N: usize>(self, offset: i32) -> Self {
        let (Scalar { cpu, stamp, .. }, offset, address) = self.based(offset);
        let stamp = cpu.timing().load_part(N as u32, cpu.physical(address), offset, stamp);
        let mut word = [0; 4];
        word[4 - N..].copy_from_slice(&cpu.read::<N>(address).0);
        Scalar { word: u32::from_be_bytes(word), stamp, cpu }
    }

    #[inline(always)]
    #[track_caller]
    fn store_part<const N: usize>(self, offset: i32, value: Self) {
        let (Scalar { cpu, stamp, .. }, offset, address) = self.based(offset);
        cpu.timing().store_part(N as u32, cpu.physical(address), offset, stamp, value.stamp);
        cpu.write::<N>(
            address,
            Paid(std::array::from_fn(|index| value.word.to_be_bytes()[4 - N + index])),
        );
    }

    /// The first half of [`Scalar::load_word`], so that other work can hide the load's latency.
    #[inline(always)]
    #[track_caller]
    pub fn start_loading_word(self) -> LoadingWord<'a, C> {
        let Scalar { cpu, stamp, word: address } = self;
        let loaded = cpu.timing().load_quad(cpu.physical(address), 0, [stamp]);
        LoadingWord {
            word: Scalar { word: u32::from_be_bytes(cpu.read(address).0), stamp: loaded, cpu },
            address: self,
        }
    }

    /// On the PPE, starts to bring the line `offset` bytes on into the L2.
    #[inline(always)]
    pub fn prefetch(self, offset: i32) {
        self.cpu
            .timing()
            .prefetch(self.cpu.physical(self.word.wrapping_add_signed(offset)), self.stamp);
    }
}

/// A quadword that has been loaded for the sake of one of its words.
pub struct LoadingWord<'a, C: Core> {
    word: Scalar<'a, C>,
    address: Scalar<'a, C>,
}

impl<'a, C: Core> LoadingWord<'a, C> {
    /// Rotates the word into place.
    #[inline(always)]
    #[track_caller]
    pub fn finish(self) -> Scalar<'a, C> {
        Scalar {
            stamp: self.word.cpu.timing().place_word(self.word.stamp, self.address.stamp),
            ..self.word
        }
    }
}

/// What an [`Array`] holds: `u8`, `u16`, `u32`, [`Slot`] or [`Quads`].
pub trait Element {
    /// The register that holds one element.
    type Value<'a, C: Core + 'a>: Copy;
    /// The size of one element.
    const BYTES: u32;

    #[doc(hidden)]
    #[track_caller]
    fn load<C: Core>(address: Scalar<'_, C>, offset: i32) -> Self::Value<'_, C>;

    #[doc(hidden)]
    #[track_caller]
    fn store<'a, C: Core>(address: Scalar<'a, C>, offset: i32, value: Self::Value<'a, C>);
}

/// A word with a quadword to itself, which an SPE loads and stores in one instruction.
pub struct Slot;

/// A quadword of `T` lanes.
pub struct Quads<T = u32>(PhantomData<T>);

macro_rules! element {
    ($(<$lane:ident>)? for $type:ty, $bytes:literal, $value:ty, $load:ident $(::<$size:literal>)?, $store:ident) => {
        impl $(<$lane: Lane>)? Element for $type {
            type Value<'a, C: Core + 'a> = $value;
            const BYTES: u32 = $bytes;

            #[inline(always)]
            fn load<C: Core>(address: Scalar<'_, C>, offset: i32) -> Self::Value<'_, C> {
                address.$load$(::<$size>)?(offset)
            }

            #[inline(always)]
            fn store<'a, C: Core>(address: Scalar<'a, C>, offset: i32, value: $value) {
                address.$store$(::<$size>)?(offset, value);
            }
        }
    };
}

element!(for Slot, 16, Scalar<'a, C>, load_slot, store_slot);
element!(<T> for Quads<T>, 16, Vector<'a, C, T>, load_vector, store_vector);

macro_rules! parts {
    ($($type:ty, $bytes:literal, $name:literal, $load:ident, $store:ident;)*) => {$(
        element!(for $type, $bytes, Scalar<'a, C>, load_part::<$bytes>, store_part);

        impl<'a, C: Core> Scalar<'a, C> {
            #[doc = concat!("The ", $name, " `offset` bytes on. An SPE loads a quadword and rotates it.")]
            #[inline(always)]
            #[track_caller]
            pub fn $load(self, offset: i32) -> Self {
                self.load_part::<$bytes>(offset)
            }

            #[doc = concat!("Stores a ", $name, ". An SPE reads its quadword, merges it in and writes that back.")]
            #[inline(always)]
            #[track_caller]
            pub fn $store(self, offset: i32, value: impl Operand<'a, C>) {
                self.store_part::<$bytes>(offset, value.load(self.cpu));
            }
        }
    )*};
}

parts! {
    u8, 1, "byte", load_byte, store_byte;
    u16, 2, "halfword", load_half, store_half;
    u32, 4, "word", load_word, store_word;
}

/// A register that points at elements of `T`. As in C, an index is not checked.
pub struct Array<'a, C: Core, T> {
    start: Scalar<'a, C>,
    elements: PhantomData<T>,
}

super::backend::copyable!(Array<'a, C, T>);

impl<'a, C: Core, T: Element> Array<'a, C, T> {
    /// The array that begins at an address.
    #[inline(always)]
    pub fn new(start: Scalar<'a, C>) -> Self {
        Array { start, elements: PhantomData }
    }

    /// The address of the first element.
    #[inline(always)]
    pub fn start(self) -> Scalar<'a, C> {
        self.start
    }

    /// The address of an element.
    #[inline(always)]
    #[track_caller]
    pub fn address(self, index: impl Operand<'a, C>) -> Scalar<'a, C> {
        match index.constant() {
            Some(index) => self.start + index.wrapping_mul(T::BYTES),
            None if T::BYTES == 1 => self.start + index,
            None => self.start + index.load(self.start.cpu) * T::BYTES,
        }
    }

    #[inline(always)]
    #[track_caller]
    fn place(self, index: impl Operand<'a, C>) -> (Scalar<'a, C>, i32) {
        match index.constant() {
            Some(index) => (self.start, index.wrapping_mul(T::BYTES) as i32),
            None => (self.address(index), 0),
        }
    }

    /// Loads an element.
    #[inline(always)]
    #[track_caller]
    pub fn get(self, index: impl Operand<'a, C>) -> T::Value<'a, C> {
        let (address, offset) = self.place(index);
        T::load(address, offset)
    }

    /// Stores an element.
    #[inline(always)]
    #[track_caller]
    pub fn set(self, index: impl Operand<'a, C>, value: T::Value<'a, C>) {
        let (address, offset) = self.place(index);
        T::store(address, offset, value);
    }
}
