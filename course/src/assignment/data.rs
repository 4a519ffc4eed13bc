//! The words that a test loads or expects.

use serde::{Deserialize, Serialize};

/// The most words that one seeded list may have, and that may be taken from a solution's memory.
pub(crate) const MOST_WORDS: usize = 1 << 22;

/// Big-endian words. Only the first two kinds are left once an assignment has been read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Data {
    Words(Vec<i64>),
    Floats(Vec<f32>),
    /// The bytes of a file in the assignment's folder.
    File(String),
    /// The same, compared as floats.
    FloatFile(String),
    /// Seeded whole numbers from `low` to `high`, both included.
    Random {
        count: usize,
        low: i64,
        high: i64,
    },
    RandomFloats {
        count: usize,
        low: f32,
        high: f32,
    },
}

/// SplitMix64. An exported assignment holds a seed and its answers, so no release may change this.
pub(crate) struct Seeded(pub u64);

impl Seeded {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }
}

pub(crate) fn fits_word(word: i64) -> bool {
    (i64::from(i32::MIN)..=i64::from(u32::MAX)).contains(&word)
}

impl Data {
    pub fn of_words(words: &[u32], are_floats: bool) -> Data {
        match are_floats {
            true => Data::Floats(words.iter().copied().map(f32::from_bits).collect()),
            false => Data::Words(words.iter().copied().map(i64::from).collect()),
        }
    }

    pub fn words(&self) -> Vec<u32> {
        match self {
            Data::Words(words) => words.iter().map(|word| *word as u32).collect(),
            Data::Floats(floats) => floats.iter().map(|float| float.to_bits()).collect(),
            _ => Vec::new(),
        }
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.words().into_iter().flat_map(u32::to_be_bytes).collect()
    }

    pub fn file(&self) -> Option<&str> {
        if let Data::File(path) | Data::FloatFile(path) = self { Some(path) } else { None }
    }

    pub fn is_literal(&self) -> bool {
        matches!(self, Data::Words(_) | Data::Floats(_))
    }

    pub fn is_floats(&self) -> bool {
        matches!(self, Data::Floats(_) | Data::FloatFile(_) | Data::RandomFloats { .. })
    }

    /// Draws the numbers, or reads the file. A file's last word is filled up with zeros.
    pub fn make_literal<'f>(
        &mut self,
        random: &mut Seeded,
        read: impl Fn(&str) -> Result<&'f [u8], String>,
    ) -> Result<(), String> {
        *self = match *self {
            Data::Words(_) | Data::Floats(_) => return Ok(()),
            Data::File(ref path) | Data::FloatFile(ref path) => {
                let word = |bytes: &[u8]| {
                    u32::from_be_bytes(std::array::from_fn(|at| *bytes.get(at).unwrap_or(&0)))
                };
                let words: Vec<u32> = read(path)?.chunks(4).map(word).collect();
                Data::of_words(&words, self.is_floats())
            }
            Data::Random { count, .. } | Data::RandomFloats { count, .. } if count > MOST_WORDS => {
                return Err(format!("draws {count} numbers, and the limit is {MOST_WORDS}"));
            }
            Data::Random { count, low, high }
                if low <= high && fits_word(low) && fits_word(high) =>
            {
                let choices = high.abs_diff(low) + 1;
                Data::Words((0..count).map(|_| low + (random.next() % choices) as i64).collect())
            }
            Data::RandomFloats { count, low, high } if low <= high => {
                let mut share = || (random.next() >> 40) as f32 / (1 << 24) as f32;
                Data::Floats((0..count).map(|_| low + (high - low) * share()).collect())
            }
            _ => return Err("needs a `low` and a `high` of 32 bits, in that order".into()),
        };
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_generator_gives_the_published_sequence() {
        let mut random = Seeded(1_234_567);
        assert_eq!([random.next(), random.next()], [6457827717110365317, 3203168211198807973]);
    }
}
