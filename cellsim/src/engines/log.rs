//! A list that only grows, so that its copies can share all but its end.

use std::sync::Arc;

const CHUNK: usize = 1 << 14;

#[derive(Clone, Default)]
pub(crate) struct Log<T> {
    full: Vec<Arc<[T]>>,
    last: Vec<T>,
}

impl<T: Copy> Log<T> {
    pub fn len(&self) -> usize {
        self.full.len() * CHUNK + self.last.len()
    }

    pub fn extend(&mut self, items: &[T]) {
        for item in items {
            self.last.push(*item);
            if self.last.len() == CHUNK {
                self.full.push(std::mem::take(&mut self.last).into());
            }
        }
    }

    pub fn since(&self, start: usize) -> Vec<T> {
        let chunks = self.full.iter().map(|chunk| &chunk[..]).chain([&self.last[..]]);
        chunks.skip(start / CHUNK).flatten().skip(start % CHUNK).copied().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_reads_as_a_vector_does_and_a_copy_shares_its_chunks() {
        let (mut log, plain) = (Log::default(), Vec::from_iter(0..3 * CHUNK + 5));
        plain.chunks(1000).for_each(|items| log.extend(items));
        for start in [0, 7, CHUNK, 3 * CHUNK + 1, plain.len()] {
            assert_eq!((log.len(), log.since(start)), (plain.len(), plain[start..].to_vec()));
        }
        assert!(Arc::ptr_eq(&log.full[2], &log.clone().full[2]));
    }
}
