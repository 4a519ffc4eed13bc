//! The stream of squares that one run searches.

use super::completions::Completions;
use super::square::Square;
use std::str::FromStr;

pub(super) enum Input {
    Squares(Vec<Square>),
    /// A square's first rows, and how many.
    FirstRows(Square, usize),
}

/// Every `count`-th square, from `index`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shard {
    index: u64,
    count: u64,
}

impl Shard {
    /// The number in the whole input, from 1, of the square after `done` of this shard.
    pub fn number_after(self, done: u64) -> u64 {
        done * self.count + self.index + 1
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Shard, String> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| index.trim().parse().ok().zip(count.trim().parse().ok()));
        let shard = numbers
            .map(|(index, count)| Shard { index, count })
            .filter(|shard| shard.index < shard.count);
        shard.ok_or_else(|| "write it as I/N, with I from 0 to N - 1, such as 0/4".into())
    }
}

enum Cursor<'a> {
    Listed(&'a [Square]),
    Completing(Box<Completions>),
}

pub(super) struct Source<'a> {
    cursor: Cursor<'a>,
    shard: Shard,
    limit: u64,
    /// Squares passed, in every shard.
    passed: u64,
    /// Squares given.
    pub taken: u64,
}

impl<'a> Source<'a> {
    pub fn new(input: &'a Input, shard: Shard, limit: u64) -> Source<'a> {
        let cursor = match input {
            Input::Squares(squares) => Cursor::Listed(squares),
            Input::FirstRows(square, rows) => {
                Cursor::Completing(Box::new(Completions::new(*square, *rows)))
            }
        };
        Source { cursor, shard, limit, passed: 0, taken: 0 }
    }

    /// Moves to the next square without building it.
    pub fn advance(&mut self) -> bool {
        while self.taken < self.limit {
            let exists = match &mut self.cursor {
                Cursor::Listed(squares) => self.passed < squares.len() as u64,
                Cursor::Completing(completions) => completions.advance(),
            };
            if !exists {
                break;
            }
            self.passed += 1;
            if (self.passed - 1) % self.shard.count == self.shard.index {
                self.taken += 1;
                return true;
            }
        }
        false
    }

    /// Up to `count` more squares.
    pub fn take(&mut self, count: usize) -> Vec<Square> {
        let next = || {
            self.advance().then(|| match &self.cursor {
                Cursor::Listed(squares) => squares[self.passed as usize - 1],
                Cursor::Completing(completions) => completions.current(),
            })
        };
        std::iter::from_fn(next).take(count).collect()
    }

    /// The share that has been given, which for completions is an estimate.
    pub fn fraction(&self) -> f64 {
        let of_input = match &self.cursor {
            Cursor::Listed(squares) => self.passed as f64 / squares.len() as f64,
            Cursor::Completing(completions) => completions.fraction(),
        };
        of_input.max(self.taken as f64 / self.limit as f64)
    }
}

impl std::fmt::Display for Shard {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
