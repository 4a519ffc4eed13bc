//! The commands that an SPU has given, and has not yet seen end.

use crate::check::local::Given;
use crate::dma::{Command, Kind, Order, Piece, first_overlap};
use crate::{LsAddr, Tag};
use std::ops::Range;

/// A program that never waits has about this many of its latest commands here, which is more than
/// any queue holds.
const REMEMBERED: usize = 300;

#[derive(Clone)]
struct Transfer {
    given: Given,
    serial: u64,
    /// The tags whose later commands a barrier has ordered behind this one.
    precedes: u32,
}

impl Transfer {
    fn command(&self) -> &Command {
        &self.given.command
    }
}

/// A method that ends transfers returns their pieces.
#[derive(Clone, Default)]
pub(super) struct Unseen {
    transfers: Vec<Transfer>,
    serial: u64,
}

impl Unseen {
    pub fn iter(&self) -> impl Iterator<Item = &Given> {
        self.transfers.iter().map(|transfer| &transfer.given)
    }

    /// Adds a command, and shows `unordered` each earlier one that it may overtake. A part that
    /// `resumes` a list takes that list's place in the order.
    pub fn add(
        &mut self,
        given: Given,
        resumes: bool,
        mut unordered: impl FnMut(&Given, &Given),
    ) -> Vec<Piece> {
        let (command, own_tag) = (&given.command, given.command.tag);
        let tag = own_tag.mask();
        let is_list =
            |own: &Transfer| resumes && own.command().stalls && own.command().tag == own_tag;
        let list = self.transfers.iter().find(|own| is_list(own));
        let (serial, precedes) =
            list.map_or((self.serial + 1, 0), |list| (list.serial, list.precedes));
        for earlier in &mut self.transfers {
            let queued = !earlier.command().kind.is_atomic() && !command.kind.is_atomic();
            let same_tag = queued && earlier.command().tag == command.tag;
            match command.order {
                Order::Barrier if same_tag => earlier.precedes |= tag,
                Order::QueueBarrier if queued => earlier.precedes = u32::MAX,
                _ => {}
            }
            let ordered = queued && earlier.precedes & tag != 0
                || same_tag && command.order == Order::Fence
                || queued && precedes & earlier.command().tag.mask() != 0;
            if !ordered {
                unordered(&earlier.given, &given);
            }
        }
        self.serial += 1;
        let transfer = Transfer { given, serial, precedes };
        // A part that was seen to stall has no bytes left.
        match self.transfers.iter_mut().find(|own| is_list(own) && own.command().pieces.is_empty())
        {
            Some(stalled) => *stalled = transfer,
            None => self.transfers.push(transfer),
        }
        if self.transfers.len() <= REMEMBERED {
            return Vec::new();
        }
        let last = self.transfers[REMEMBERED / 8].serial;
        self.retire(|transfer| transfer.serial <= last)
    }

    /// Identifies the commands given so far.
    pub fn serial(&self) -> u64 {
        self.serial
    }

    /// How many commands may still be in the queue.
    pub fn count(&self) -> usize {
        self.transfers.len()
    }

    /// The program saw that the tags in `mask` were idle after command `serial`.
    pub fn tags_ended(&mut self, mask: u32, serial: u64) -> Vec<Piece> {
        let is_queued = |own: &Transfer| !own.command().kind.is_atomic();
        let is_seen = |own: &Transfer| {
            is_queued(own) && own.command().tag.mask() & mask != 0 && own.serial <= serial
        };
        // What has ended was held back by any barrier up to it, and so has all before that.
        let latest = self.transfers.iter().filter(|own| is_seen(own)).map(|own| own.serial).max();
        let barriers =
            self.transfers.iter().filter(|own| own.command().order == Order::QueueBarrier);
        let passed =
            barriers.map(|own| Some(own.serial)).filter(|own| *own <= latest).max().flatten();
        self.retire(|own| is_seen(own) || is_queued(own) && Some(own.serial) <= passed)
    }

    /// The tags of the gets into `elements` that a list with this tag and order would wait for.
    pub fn tags_bringing(&self, elements: Range<u32>, tag: Tag, order: Order) -> u32 {
        let list = [Piece::local(LsAddr(elements.start), elements.len() as u32)];
        let bringing = self.transfers.iter().filter(|own| {
            let command = own.command();
            command.kind == Kind::Get
                && (own.precedes & tag.mask() != 0 || command.tag == tag && order != Order::Free)
                && first_overlap(&command.pieces, &list, Piece::local_range).is_some()
        });
        bringing.fold(0, |tags, transfer| tags | transfer.command().tag.mask())
    }

    pub fn atomic_ended(&mut self) -> Vec<Piece> {
        self.retire(|transfer| transfer.command().kind.is_atomic())
    }

    /// The program saw lists stall. Their bytes are safe, but they keep their place in the queue.
    pub fn lists_stalled(&mut self, mask: u32) -> Vec<Piece> {
        let commands = self.transfers.iter_mut().map(|transfer| &mut transfer.given.command);
        let stalled = commands.filter(|command| command.stalls && command.tag.mask() & mask != 0);
        stalled.flat_map(|command| std::mem::take(&mut command.pieces)).collect()
    }

    fn retire(&mut self, has_ended: impl Fn(&Transfer) -> bool) -> Vec<Piece> {
        let ended = self.transfers.extract_if(.., |transfer| has_ended(transfer));
        ended.flat_map(|transfer| transfer.given.command.pieces).collect()
    }
}
