//! The last load and the last store of each quadword of a local store that other cores can reach.

use crate::site::Symbols;
use crate::{LsAddr, Site};
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::panic::Location;
use std::sync::Arc;

/// A stamp is the core's count above this many bits of site: an address, or the number of a line.
const SITE_BITS: u32 = 24;

#[derive(Clone, Default)]
struct Sites {
    symbols: Option<Arc<dyn Symbols>>,
    lines: Vec<&'static Location<'static>>,
    numbers: FxHashMap<usize, u32>,
}

#[derive(Clone)]
pub(crate) struct Stamps {
    /// A load's and then a store's, for each quadword; none if no other core can come.
    quads: Box<[[Cell<u64>; 2]]>,
    sites: RefCell<Sites>,
}

impl Stamps {
    pub fn new(bytes: u32) -> Stamps {
        Stamps {
            quads: vec![Default::default(); bytes as usize / 16].into(),
            sites: RefCell::default(),
        }
    }

    pub fn are_kept(&self) -> bool {
        !self.quads.is_empty()
    }

    pub fn name_code_by(&self, symbols: Arc<dyn Symbols>) {
        self.sites.borrow_mut().symbols = Some(symbols);
    }

    /// Notes an access to a wrapped address by the instruction at `pc`.
    #[inline(always)]
    pub fn set(&self, address: u32, store: bool, count: &Cell<u64>, pc: u32) {
        if let Some(quad) = self.quads.get(address as usize / 16) {
            quad[usize::from(store)].set(count.get() << SITE_BITS | u64::from(pc));
        }
    }

    /// For code that sets them itself: the stamps, and a stamp without its site.
    #[cfg(target_arch = "x86_64")]
    pub fn cells(&self, count: &Cell<u64>) -> (&[[Cell<u64>; 2]], u64) {
        (&self.quads, count.get() << SITE_BITS)
    }

    pub fn set_at_site(&self, address: u32, store: bool, count: &Cell<u64>, site: &Site) {
        let number = match site {
            Site::Source(location) => {
                let Sites { lines, numbers, .. } = &mut *self.sites.borrow_mut();
                *numbers.entry(std::ptr::from_ref(*location).addr()).or_insert_with(|| {
                    lines.push(location);
                    lines.len() as u32 - 1
                })
            }
            _ => site.key() as u32,
        };
        self.set(address, store, count, number);
    }

    /// The address and the count of each quadword's last access.
    pub(super) fn within(
        &self,
        bytes: Range<u64>,
        store: bool,
    ) -> impl Iterator<Item = (u64, u64)> {
        (bytes.start / 16..bytes.end.div_ceil(16)).filter_map(move |quad| {
            let stamp = self.quads.get(quad as usize)?[usize::from(store)].get();
            (stamp != 0).then_some((16 * quad, stamp >> SITE_BITS))
        })
    }

    pub(super) fn site(&self, address: u64, store: bool) -> Site {
        let number = self.quads[address as usize / 16][usize::from(store)].get() % (1 << SITE_BITS);
        let sites = self.sites.borrow();
        match &sites.symbols {
            Some(symbols) => Site::Code(LsAddr(number as u32), Arc::clone(symbols)),
            None => {
                sites.lines.get(number as usize).map_or(Site::Unknown, |line| Site::Source(line))
            }
        }
    }
}
