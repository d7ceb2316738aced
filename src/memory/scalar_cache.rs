//! The data cache of an Ascend core's scalar unit. Copies pass it by, and nothing keeps it coherent with them.

use super::cache::{Line, Sectors, count};
use super::link::Time;
use super::port::Beyond;
use super::request::Miss;
use super::tally::Count;
use super::{Level, Request, Served, Touch};
use crate::device::Figures;

const LINE_BYTES: u64 = 64;
const WAYS: usize = 4;

/// Half of one of L2's lines.
#[derive(Clone, Copy, Default)]
struct Entry {
    line: Line,
    sectors: Sectors,
    /// When its data arrives, or `None` while it has only been stored to.
    ready: Option<Time>,
    dirty: bool,
}

/// Each set has its latest entry first. With no sets, every access goes to L2.
#[derive(Default)]
pub struct ScalarCache(Vec<[Entry; WAYS]>);

impl ScalarCache {
    pub fn new(figures: &Figures) -> Self {
        Self(vec![Default::default(); (figures.scalar_cache_kib.bytes() / LINE_BYTES) as usize / WAYS])
    }

    /// The entry of a scalar's line, which takes the place of the oldest if it is new.
    fn entry(&mut self, touch: &Touch) -> Option<&mut Entry> {
        let half = usize::from(touch.sectors > 0b0011);
        let (line, sectors) = (touch.line, 0b0011 << (2 * half));
        let index = (2 * line as usize + half).checked_rem(self.0.len())?;
        let set = &mut self.0[index];
        let found = set.iter().position(|entry| (entry.line, entry.sectors) == (line, sectors));
        set[..=found.unwrap_or(WAYS - 1)].rotate_right(1);
        if found.is_none() {
            set[0] = Entry { line, sectors, ..Entry::default() };
        }
        Some(&mut set[0])
    }

    pub fn load(&mut self, beyond: &mut Beyond, request: &mut Request, touch: &Touch) -> Served {
        let (line, asked) = (touch.line, touch.sectors);
        request.tally[Count::Sectors] += count(asked);
        let Some(entry) = self.entry(touch) else {
            return beyond.read(request, Miss::new(line, asked, asked));
        };
        if let Some(at) = entry.ready {
            request.tally[Count::L1Hits] += count(asked);
            return Served { at, level: Level::L1 };
        }
        let served = beyond.read(request, Miss::new(line, entry.sectors, asked));
        entry.ready = Some(served.at);
        served
    }

    /// A dirty line goes to L2 whole and once. That is counted at its first store, as it is sure to follow.
    pub fn store(&mut self, beyond: &mut Beyond, request: &mut Request, touch: &Touch) -> Time {
        request.tally[Count::Sectors] += count(touch.sectors);
        let Some(entry) = self.entry(touch) else { return beyond.write_seldom(request, touch) };
        if std::mem::replace(&mut entry.dirty, true) {
            return request.at;
        }
        let Entry { line, sectors, .. } = *entry;
        let bytes = std::array::from_fn(|sector| if sectors >> sector & 1 == 1 { u32::MAX } else { 0 });
        beyond.write_seldom(request, &Touch { line, sectors, whole: sectors, bytes })
    }
}
