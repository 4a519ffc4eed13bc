//! Within a block, loads each quadword once and stores only what it ends up holding.

use crate::code::builder::Builder;
use crate::code::memory::{Address, Addresses, Memory, Origin};
use crate::code::{Block, Inst, Kind, Reg};

/// Older quadwords are forgotten, which bounds the work and the registers that stay in use.
const REMEMBERED: usize = 48;

struct Known {
    address: Address,
    memory: Memory,
    value: Reg,
    /// The position of the load or store in the block.
    position: usize,
    is_unread_store: bool,
}

#[derive(Default)]
pub struct Forwarding {
    addresses: Addresses,
    /// How much of the block `addresses` has seen.
    followed: usize,
    known: Vec<Known>,
    overwritten: Vec<usize>,
}

impl Forwarding {
    /// Appends an instruction that is not pure, or gives the register that holds its result.
    pub fn append(&mut self, code: &mut Builder, inst: Inst) -> Option<Reg> {
        let insts = &mut code.function[code.block].insts;
        insts[self.followed..].iter().for_each(|pure| _ = self.addresses.step(pure));
        self.followed = insts.len();
        let position = insts.len();
        let (Some(address), Some(&memory)) =
            (self.addresses.step(&inst), inst.memory().filter(|memory| !memory.volatile))
        else {
            self.known.clear();
            self.followed += 1;
            insts.push(inst);
            return None;
        };
        let meets = |known: &Known| {
            known.memory.may_meet(&memory) && known.address.may_share_quadword(&address)
        };
        let same = self.known.iter().find(|known| known.address == address);
        if inst.stores() {
            self.overwritten
                .extend(same.filter(|known| known.is_unread_store).map(|known| known.position));
            self.known.retain(|known| known.address != address && !meets(known));
        } else if let Some(known) = same {
            // The earlier load now serves for bytes that it did not ask for.
            if let Kind::Load(_, earlier) = &mut insts[known.position].kind {
                earlier.whole_quadword = true;
                earlier.origin =
                    if earlier.origin == memory.origin { memory.origin } else { Origin::Unknown };
            }
            return Some(known.value);
        } else {
            self.known.iter_mut().for_each(|known| known.is_unread_store &= !meets(known));
        }
        if self.known.len() == REMEMBERED {
            self.known.remove(0);
        }
        self.known.push(Known {
            address,
            memory: Memory { whole_quadword: true, ..memory },
            value: if inst.stores() { inst.sources[0] } else { inst.results[0] },
            position,
            is_unread_store: inst.stores(),
        });
        self.followed += 1;
        insts.push(inst);
        None
    }

    pub fn drop_overwritten_stores(mut self, block: &mut Block) {
        self.overwritten.sort();
        let mut positions = 0..;
        block
            .insts
            .retain(|_| self.overwritten.binary_search(&positions.next().unwrap_or(0)).is_err());
    }
}
