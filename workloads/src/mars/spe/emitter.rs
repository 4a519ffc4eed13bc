//! The output of a map or reduce function: counted in the first pass, and written in the second.

use super::buffer::shortest;
use super::pair::stored_bytes;
use super::writer::{self, write_pair};
use super::{Buffer, Sink, Str, TaskRunner, padded, quad_of, tag};
use crate::mars::settings::Plan;
use crate::mars::task::Task;
use cellsim_core::program::*;

enum Destination<'a, S: Spe> {
    /// In the count pass.
    Nowhere,
    Memory(OutStream<'a, S>),
    Host(Box<Sink<'a, S>>),
}

/// Takes the pairs of one task. A key and its value may have up to 65,000 bytes together.
pub struct Emitter<'a, S: Spe> {
    plan: Plan,
    stage: &'static str,
    task: Record<'a, S, Task>,
    to: Destination<'a, S>,
    pairs: Scalar<'a, S>,
    key_bytes: Scalar<'a, S>,
    value_bytes: Scalar<'a, S>,
    quads: Scalar<'a, S>,
    counted_quads: Scalar<'a, S>,
    number_slot: Scalar<'a, S>,
}

/// Takes the sizes of the pairs that a task is going to emit.
pub struct Counter<'e, 'a, S: Spe>(pub(in crate::mars) &'e mut Emitter<'a, S>);

impl<'a, S: Spe> Counter<'_, 'a, S> {
    /// Announces one pair.
    pub fn add(&mut self, key_bytes: impl Operand<'a, S>, value_bytes: impl Operand<'a, S>) {
        let spe = self.0.spe();
        self.0.count(key_bytes.load(spe), value_bytes.load(spe));
    }

    /// An emitter that announces what it is given, and writes nothing.
    pub fn emitter(&mut self) -> &mut Emitter<'a, S> {
        self.0
    }
}

impl<'a, S: Spe> Emitter<'a, S> {
    pub(super) fn new(
        plan: Plan,
        stage: &'static str,
        task: Record<'a, S, Task>,
        writes: bool,
    ) -> Self {
        let spe = task.start().cpu();
        let zero = spe.scalar(0);
        Emitter {
            plan,
            stage,
            task,
            to: match writes {
                true => Destination::Memory(writer::open(
                    task.get(Task::OUTPUT),
                    plan.write_block,
                    tag::WRITER,
                )),
                false => Destination::Nowhere,
            },
            pairs: zero,
            key_bytes: zero,
            value_bytes: zero,
            quads: zero,
            counted_quads: task.get(Task::QUADS),
            number_slot: padded(spe, "number", 16),
        }
    }

    pub(in crate::mars) fn for_host(runner: &TaskRunner<'a, S>, sink: Sink<'a, S>) -> Self {
        Emitter {
            to: Destination::Host(Box::new(sink)),
            ..Emitter::new(runner.plan, "", runner.task, false)
        }
    }

    fn sink(&mut self) -> &mut Sink<'a, S> {
        let Destination::Host(sink) = &mut self.to else {
            unreachable!("the tuned path gives each emitter a sink")
        };
        sink
    }

    pub(in crate::mars) fn into_list(mut self) -> Vec<u8> {
        let store = self.spe().uncharged().expect("the tuned path has its own back end");
        self.sink().take_list(store)
    }

    /// The processor.
    pub fn spe(&self) -> &'a S {
        self.pairs.cpu()
    }

    /// Allocates room for the longest key, until the function returns. A map has room for two
    /// buffers and a reduce for one, so call this outside loops.
    pub fn buffer(&self) -> Buffer<'a, S> {
        Buffer::new(self.spe(), self.plan.longest_pair(), self.plan.simd)
    }

    /// Like [`Emitter::buffer`], for at most `bytes`.
    pub fn small_buffer(&self, bytes: u16) -> Buffer<'a, S> {
        Buffer::new(self.spe(), bytes.into(), self.plan.simd)
    }

    #[inline(never)]
    fn count(&mut self, key_bytes: Scalar<'a, S>, value_bytes: Scalar<'a, S>) {
        let _call = self.spe().call();
        let payload = key_bytes + value_bytes;
        self.pairs += 1;
        self.key_bytes += key_bytes;
        self.value_bytes += value_bytes;
        self.quads += stored_bytes(payload) >> 4;
        self.check_length(payload);
    }

    #[inline(always)]
    fn check_length(&self, payload: Scalar<'a, S>) {
        let (spe, longest) = (self.spe(), self.plan.longest_pair());
        if spe.unlikely(payload.gt(longest)) {
            let message = "a key and value of {} bytes are longer than the {} that the local store \
                           has room for; shorten them, or keep spe.local_store_kib at 256";
            spe.fail_with(message, &[payload, spe.scalar(longest)]);
        }
    }

    /// Emits a pair. Both strings are copied.
    pub async fn emit(&mut self, key: Str<'a, S>, value: Str<'a, S>) {
        let spe = self.spe();
        if let Some(store) = spe.uncharged() {
            return self.emit_on_host(store, key, value);
        }
        self.count(key.len, value.len);
        // What exceeds the count would land on another task's output. `finish` reports it.
        if let Destination::Memory(writer) = &mut self.to
            && spe.likely(self.quads.le(self.counted_quads))
        {
            write_pair(writer, spe.scalar(0), key, value).await;
            if !self.plan.coalesced {
                writer.flush().await;
            }
        }
    }

    /// Emits a number in as few big-endian bytes as hold it; [`Str::number`] reads it.
    pub async fn emit_number(&mut self, key: Str<'a, S>, number: impl Operand<'a, S>) {
        let number = number.load(self.spe());
        if let Some(store) = self.spe().uncharged()
            && self.sink().combines()
            && key.on_host(store).length + 4 <= self.plan.longest_pair() as usize
        {
            return self.sink().combine(store, key.on_host(store), store.word(number));
        }
        self.emit(key, shortest(self.number_slot, number)).await;
    }

    #[inline]
    fn emit_on_host(&mut self, store: Uncharged, key: Str<'a, S>, value: Str<'a, S>) {
        self.check_length(key.len + value.len);
        match self.sink() {
            sink if sink.combines() => {
                sink.combine(store, key.on_host(store), store.word(value.number()))
            }
            sink => sink.push(store, key.on_host(store), value.on_host(store)),
        }
    }

    /// Gives the task's totals, once they have been checked against the count pass.
    pub(super) async fn finish(mut self) -> Vector<'a, S> {
        let spe = self.spe();
        let totals = quad_of([self.pairs, self.key_bytes, self.value_bytes, self.quads]);
        let Destination::Memory(writer) = &mut self.to else { return totals };
        writer.finish().await;
        let counted = self.task.get(Task::ANSWER);
        if spe.unlikely(spu_extract(spu_gather(spu_cmpeq(totals, counted)), 0).ne(15)) {
            let stage = self.stage;
            let message = format!(
                "{stage} task {{}} of pass {{}} counted {{}} pairs with {{}} key bytes and {{}} value \
                 bytes, then wrote {{}} with {{}} and {{}}; `{stage}_count` must announce the size of \
                 each pair that `{stage}` emits"
            );
            let (number, pass) = (self.task.get(Task::NUMBER), self.task.get(Task::PASS) + 1);
            let ([a, b, c, _], [x, y, z, _]) = (super::words(counted), super::words(totals));
            spe.fail_with(&message, &[number, pass, a, b, c, x, y, z]);
        }
        totals
    }
}
