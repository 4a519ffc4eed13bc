//! The functions that a user writes.

use super::{Bytes, Chunk, Counter, Emitter, Str, Values};
use cellsim_core::program::{Scalar, Spe};
use std::pin::Pin;

/// Where text may be cut into chunks.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Cut {
    /// After any of these bytes, and between files.
    After(Bytes),
    /// Only between files.
    BetweenFiles,
}

/// How the map's pairs are ordered. Pairs with equal keys stay in the order of the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sort {
    /// The paper's `noSort`: the pairs are the result, in the order of the input.
    None,
    /// Equal keys come together, in no particular order.
    ByHash,
    /// In the order of [`MapReduce::compare`].
    ByKey,
}

/// A job. Only [`map`](MapReduce::map) has no default.
///
/// The functions run on SPEs, so the rules of [`cellsim_core::program`] apply: the job's fields are
/// constants in its code, and data comes from the [`Chunk`].
pub trait MapReduce: Sync {
    /// The local store that the job's own code takes. The audit checks that it is enough.
    const CODE_BYTES: u32 = 8 * 1024;

    /// The order of the map's pairs.
    const SORT: Sort = Sort::ByHash;

    /// Whether there is a reduce stage after the sort; `false` is the paper's `noReduce`.
    const REDUCES: bool = true;

    /// Whether every value is a number that [`MapReduce::combine`] may fold before the reduce stage.
    const COMBINES: bool = false;

    /// Where the input may be cut. By default, between lines.
    fn cut(&self) -> Cut {
        Cut::After(Bytes::LINE_ENDS)
    }

    /// Says what `map` will emit for a chunk. By default it runs `map` and keeps only the sizes.
    fn map_count<'a, S: Spe>(
        &self,
        chunk: &mut Chunk<'a, S>,
        sizes: &mut Counter<'_, 'a, S>,
    ) -> impl Future<Output = ()> {
        self.map(chunk, sizes.emitter())
    }

    /// Emits the pairs of a chunk.
    fn map<'a, S: Spe>(
        &self,
        chunk: &mut Chunk<'a, S>,
        out: &mut Emitter<'a, S>,
    ) -> impl Future<Output = ()>;

    /// Says what `reduce` will emit for a key. By default it runs `reduce` and keeps only the sizes.
    fn reduce_count<'a, S: Spe>(
        &self,
        key: Str<'a, S>,
        values: &mut Values<'a, S>,
        sizes: &mut Counter<'_, 'a, S>,
    ) -> impl Future<Output = ()> {
        self.reduce(key, values, sizes.emitter())
    }

    /// Emits the result for a key. By default the values are numbers, folded by `combine`.
    fn reduce<'a, S: Spe>(
        &self,
        key: Str<'a, S>,
        values: &mut Values<'a, S>,
        out: &mut Emitter<'a, S>,
    ) -> impl Future<Output = ()> {
        async move {
            let Some(first) = values.next().await else { return };
            let (mut total, each_value) = (first.number(), key.len().cpu().hinted_loop());
            while let Some(value) = values.next().await {
                total = self.combine(total, value.number());
                each_value.repeat();
            }
            out.emit_number(key, total).await;
        }
    }

    /// Negative, zero or positive as `a` comes before, with or after `b`. By default, byte by byte.
    fn compare<'a, S: Spe>(&self, a: Str<'a, S>, b: Str<'a, S>) -> Scalar<'a, S> {
        a.compare(b)
    }

    /// What the SIMD sort orders by; `compare` settles its ties, so collisions are harmless.
    ///
    /// Keys that compare equal need equal digests. The default is a hash of the bytes, or 0 for
    /// [`Sort::ByKey`], where a digest that never falls as the keys rise spreads the work.
    fn digest<'a, S: Spe>(&self, key: Str<'a, S>) -> Scalar<'a, S> {
        match Self::SORT {
            Sort::ByHash => key.hash(),
            _ => key.len().cpu().scalar(0),
        }
    }

    /// Folds two values of one key. It must be associative. By default it is their sum, and a
    /// sum of 2³² or more is a fault.
    fn combine<'a, S: Spe>(&self, earlier: Scalar<'a, S>, later: Scalar<'a, S>) -> Scalar<'a, S> {
        let (spe, sum) = (earlier.cpu(), earlier + later);
        if spe.unlikely(sum.lt(earlier)) {
            let message = "the sum of a key's values {} and {} needs more than 32 bits; scale them \
                           down, or give the job a `reduce` of its own";
            spe.fail_with(message, &[earlier, later]);
        }
        sum
    }
}

pub(super) const NO_ORDER: &str =
    "`compare` is not a total order: sorted keys are still out of order";

type Call<'f> = Pin<Box<dyn Future<Output = ()> + 'f>>;

/// A job behind a pointer, so that the framework is compiled once for each back end, not each job.
pub(super) trait Functions<S: Spe>: Sync {
    fn combines(&self) -> bool;

    /// `map_count` if `counting`, and otherwise `map`.
    fn map<'f, 'a>(
        &'f self,
        counting: bool,
        chunk: &'f mut Chunk<'a, S>,
        out: &'f mut Emitter<'a, S>,
    ) -> Call<'f>;

    /// `reduce_count` if `counting`, and otherwise `reduce`.
    fn reduce<'f, 'a>(
        &'f self,
        counting: bool,
        key: Str<'a, S>,
        values: &'f mut Values<'a, S>,
        out: &'f mut Emitter<'a, S>,
    ) -> Call<'f>;

    fn compare<'a>(&self, a: Str<'a, S>, b: Str<'a, S>) -> Scalar<'a, S>;

    fn digest<'a>(&self, key: Str<'a, S>) -> Scalar<'a, S>;

    fn combine<'a>(&self, earlier: Scalar<'a, S>, later: Scalar<'a, S>) -> Scalar<'a, S>;
}

impl<S: Spe, J: MapReduce> Functions<S> for J {
    fn combines(&self) -> bool {
        J::COMBINES
    }

    fn map<'f, 'a>(
        &'f self,
        counting: bool,
        chunk: &'f mut Chunk<'a, S>,
        out: &'f mut Emitter<'a, S>,
    ) -> Call<'f> {
        match counting {
            true => Box::pin(async move { self.map_count(chunk, &mut Counter(out)).await }),
            false => Box::pin(MapReduce::map(self, chunk, out)),
        }
    }

    fn reduce<'f, 'a>(
        &'f self,
        counting: bool,
        key: Str<'a, S>,
        values: &'f mut Values<'a, S>,
        out: &'f mut Emitter<'a, S>,
    ) -> Call<'f> {
        match counting {
            true => {
                Box::pin(async move { self.reduce_count(key, values, &mut Counter(out)).await })
            }
            false => Box::pin(MapReduce::reduce(self, key, values, out)),
        }
    }

    fn compare<'a>(&self, a: Str<'a, S>, b: Str<'a, S>) -> Scalar<'a, S> {
        MapReduce::compare(self, a, b)
    }

    fn digest<'a>(&self, key: Str<'a, S>) -> Scalar<'a, S> {
        MapReduce::digest(self, key)
    }

    fn combine<'a>(&self, earlier: Scalar<'a, S>, later: Scalar<'a, S>) -> Scalar<'a, S> {
        MapReduce::combine(self, earlier, later)
    }
}
