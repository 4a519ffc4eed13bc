//! Records with named fields, such as the tasks that the PPE hands to the SPEs.

use super::access::{Array, Element};
use super::cpu::Cpu;
use super::scalar::Scalar;
use std::marker::PhantomData;

/// Declares a [`RecordLayout`], with a [`Field`] constant for each of its fields.
///
/// A field is an [`Element`] or an array of them. Fields lie in order, each aligned to the size of
/// its element. The record's size is a multiple of 16, so that DMA can move it. `align(128)` after
/// its name makes that a multiple of 128, which gives each record of a list its own lines.
///
/// ```
/// use cellsim_core::program::*;
/// use cellsim_core::{Machine, Options};
///
/// record! {
///     /// Two numbers to add.
///     struct Task {
///         TERMS: [u32; 2],
///         SUM: Slot,
///     }
/// }
///
/// struct Master;
///
/// impl PpeProgram for Master {
///     type Output = u32;
///
///     async fn run<P: Ppe>(self, ppe: &P) -> u32 {
///         let task = Task::alloc(ppe, "task");
///         task.fill([(Task::TERMS.at(0), 40), (Task::TERMS.at(1), 2)]);
///         ppe.send(0, task.start()).await;
///         ppe.join().await;
///         ppe.reveal(task.get(Task::SUM))
///     }
/// }
///
/// struct Adder;
///
/// impl SpeProgram for Adder {
///     const CODE_BYTES: u32 = 1024;
///
///     async fn run<S: Spe>(&self, spe: &S) {
///         let (task, remote) = (Task::alloc(spe, "task"), spe.spu_read_in_mbox().await);
///         spe.mfc_get(task.start(), remote, Task::BYTES, 0).await;
///         spe.mfc_wait(1).await;
///         task.set(Task::SUM, task.get(Task::TERMS.at(0)) + task.get(Task::TERMS.at(1)));
///         spe.mfc_put(task.start(), remote, Task::BYTES, 0).await;
///         spe.mfc_wait(1).await;
///     }
/// }
///
/// assert_eq!((Task::SUM.offset(), Task::BYTES), (16, 32));
/// let options = Options::simulated(Machine::default(), 1);
/// assert_eq!(cellsim_core::run(&options, Master, &Adder).result, Ok(42));
/// ```
///
/// A field of one record cannot be used on another:
///
/// ```compile_fail,E0308
/// # use cellsim_core::program::*;
/// record! { struct Task { INPUT: u32 } }
/// record! { struct Reply { COUNT: u32 } }
///
/// fn count<S: Spe>(task: Record<'_, S, Task>) -> Scalar<'_, S> {
///     task.get(Reply::COUNT)
/// }
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __record {
    (
        $(#[$meta:meta])*
        $vis:vis struct $name:ident $(align($align:expr))? {
            $($(#[$field_meta:meta])* $field:ident: $type:ty),+ $(,)?
        }
    ) => {
        $(#[$meta])*
        $vis enum $name {}

        $crate::program::record! {
            @after 0, $vis $name [16 $(, $align)?] $($(#[$field_meta])* $field: $type,)+
        }
    };
    (
        @after $end:expr, $vis:vis $name:ident $aligns:tt
        $(#[$meta:meta])* $field:ident: $type:ty, $($rest:tt)*
    ) => {
        impl $name {
            $(#[$meta])*
            $vis const $field: $crate::program::Field<$name, $type> =
                $crate::program::Field::after($end);
        }

        $crate::program::record! { @after $name::$field.end(), $vis $name $aligns $($rest)* }
    };
    (@after $end:expr, $vis:vis $name:ident [$($align:expr),+]) => {
        impl $crate::program::RecordLayout for $name {
            const BYTES: u32 = $end$(.next_multiple_of($align))+;
        }
    };
}

#[doc(inline)]
pub use __record as record;

/// The fields and the size of a kind of record. [`record!`] declares one.
pub trait RecordLayout: Sized {
    /// The size of a record, a multiple of 16.
    const BYTES: u32;

    /// The record that begins at an address, a multiple of 16.
    #[inline(always)]
    fn at<C: Cpu>(start: Scalar<'_, C>) -> Record<'_, C, Self> {
        Record { start, layout: PhantomData }
    }

    /// Sets aside one record, as [`Cpu::alloc`] does.
    #[track_caller]
    fn alloc<'a, C: Cpu>(cpu: &'a C, name: &'static str) -> Record<'a, C, Self> {
        Self::at(cpu.alloc::<u8>(name, Self::BYTES as usize).start())
    }
}

/// What a [`Field`] holds: an [`Element`], or an array of them.
pub trait FieldType {
    /// The type of its elements, which sets its alignment.
    type Element: Element;
    /// How many there are.
    const COUNT: u32;
}

impl<T: Element> FieldType for T {
    type Element = T;
    const COUNT: u32 = 1;
}

impl<T: Element, const N: usize> FieldType for [T; N] {
    type Element = T;
    const COUNT: u32 = N as u32;
}

/// The place of a `T` in records of the layout `L`.
pub struct Field<L, T = u32> {
    offset: u32,
    types: PhantomData<fn(L) -> T>,
}

impl<L, T> Clone for Field<L, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<L, T> Copy for Field<L, T> {}

impl<L, T: FieldType> Field<L, T> {
    #[doc(hidden)]
    pub const fn after(end: u32) -> Self {
        Field { offset: end.next_multiple_of(T::Element::BYTES), types: PhantomData }
    }

    /// The bytes before it in a record.
    #[inline(always)]
    pub const fn offset(self) -> u32 {
        self.offset
    }

    /// The offset past its last byte.
    #[inline(always)]
    pub const fn end(self) -> u32 {
        self.offset + T::COUNT * T::Element::BYTES
    }

    /// One word of it, such as a lane of a quadword. Panics if it has no such word.
    #[inline(always)]
    #[track_caller]
    pub const fn word(self, index: usize) -> Field<L> {
        let words = (self.end() - self.offset) as usize / 4;
        assert!(self.offset.is_multiple_of(4) && index < words, "the field has no such word");
        Field { offset: self.offset + 4 * index as u32, types: PhantomData }
    }
}

impl<L, T: Element, const N: usize> Field<L, [T; N]> {
    /// One element of the array. Panics if it has no such element.
    #[inline(always)]
    #[track_caller]
    pub const fn at(self, index: usize) -> Field<L, T> {
        assert!(index < N, "the field has no such element");
        Field { offset: self.offset + index as u32 * T::BYTES, types: PhantomData }
    }
}

/// A register that points at a record of the layout `L`. See [`record!`].
///
/// A field costs what an element of an [`Array`] does.
pub struct Record<'a, C: Cpu, L> {
    start: Scalar<'a, C>,
    layout: PhantomData<L>,
}

impl<C: Cpu, L> Clone for Record<'_, C, L> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<C: Cpu, L> Copy for Record<'_, C, L> {}

impl<'a, C: Cpu, L> Record<'a, C, L> {
    /// The address of its first byte.
    #[inline(always)]
    pub fn start(self) -> Scalar<'a, C> {
        self.start
    }

    /// The address of a field.
    #[inline(always)]
    #[track_caller]
    pub fn address<T>(self, field: Field<L, T>) -> Scalar<'a, C> {
        self.start + field.offset
    }

    /// Loads a field.
    #[inline(always)]
    #[track_caller]
    pub fn get<T: Element>(self, field: Field<L, T>) -> T::Value<'a, C> {
        T::load(self.start, field.offset as i32)
    }

    /// Stores a field.
    #[inline(always)]
    #[track_caller]
    pub fn set<T: Element>(self, field: Field<L, T>, value: T::Value<'a, C>) {
        T::store(self.start, field.offset as i32, value);
    }

    /// Stores constants, in order. Each is loaded into a register first.
    #[track_caller]
    pub fn fill<T>(self, values: impl IntoIterator<Item = (Field<L, T>, u32)>)
    where
        T: Element<Value<'a, C> = Scalar<'a, C>>,
    {
        for (field, value) in values {
            self.set(field, self.start.cpu().scalar(value));
        }
    }

    /// Loads the element of an array that a register selects. As in C, the index is not checked.
    #[inline(always)]
    #[track_caller]
    pub fn get_indexed<T: Element, const N: usize>(
        self,
        field: Field<L, [T; N]>,
        index: Scalar<'a, C>,
    ) -> T::Value<'a, C> {
        Array::<C, T>::new(self.start).get(index + field.offset / T::BYTES)
    }

    /// Stores the element of an array that a register selects.
    #[inline(always)]
    #[track_caller]
    pub fn set_indexed<T: Element, const N: usize>(
        self,
        field: Field<L, [T; N]>,
        index: Scalar<'a, C>,
        value: T::Value<'a, C>,
    ) {
        Array::<C, T>::new(self.start).set(index + field.offset / T::BYTES, value);
    }
}
