//! Why loads missed, and what L2 held over time.

use super::causes::explain_level;
use super::launch::Launch;
use crate::collect::Collect;
use crate::exec::World;
use crate::ir::Program;
use crate::map::Map;
use crate::memory::tally::Count;
use crate::report::ledger::{Ledger, name, ratio};
use crate::report::{AccessKind, Explanation, Level, Moment};
use crate::sort::sort_by;

const MOST_MOMENTS: usize = 96;
const FIRST_INTERVAL: u64 = 2048;

struct Snapshot {
    time_ns: f64,
    l2_sectors: [u64; 256],
    /// Since the run began: load sectors, their L1 hits, and those from DRAM.
    loads: [f64; 3],
}

/// Snapshots at even amounts of work. When there are too many, every other one goes.
#[derive(Default)]
pub struct Timeline {
    snapshots: Vec<Snapshot>,
    doublings: u32,
    work_since: u64,
    earlier_launches: [f64; 3],
}

impl Timeline {
    pub fn work_until_next(&self) -> u64 {
        (FIRST_INTERVAL << self.doublings).saturating_sub(self.work_since)
    }

    pub fn advance(&mut self, work: u64, launch: &Launch, world: &World, launch_start_ns: f64) {
        self.work_since += work;
        if self.work_until_next() > 0 && !launch.is_over() {
            return;
        }
        let (ledger, mut loads) = (launch.accounts(world), self.earlier_launches);
        for (_, entry) in ledger.entries.iter().filter(|(key, _)| key.kind == AccessKind::Load) {
            for (sum, count) in loads.iter_mut().zip([Count::Sectors, Count::L1Hits, Count::FromDram]) {
                *sum += entry.tally[count] as f64;
            }
        }
        if launch.is_over() {
            self.earlier_launches = loads;
        }
        if self.snapshots.len() == MOST_MOMENTS {
            self.snapshots = std::mem::take(&mut self.snapshots).into_iter().skip(1).step_by(2).collect_vec();
            self.doublings = (self.doublings + 1).min(40);
        }
        self.snapshots.push(Snapshot {
            time_ns: launch_start_ns + ledger.time_ns,
            l2_sectors: world.memory.l2().contents(false),
            loads,
        });
        self.work_since = 0;
    }

    pub fn explanation(&self, world: &World, program: &Program, total: &Ledger) -> Option<Explanation> {
        let history = world.memory.observer().history.as_ref()?;
        let name = |owner: u8| name(&program.buffers, owner);
        let mut before = [0.0; 3];
        let moment = |snapshot: &Snapshot| {
            let [sectors, hits, from_dram] = std::array::from_fn(|index| snapshot.loads[index] - before[index]);
            before = snapshot.loads;
            let held = (0..=u8::MAX).zip(snapshot.l2_sectors).filter(|(_, sectors)| *sectors > 0);
            Moment {
                time_ns: snapshot.time_ns,
                l2_bytes: held.map(|(owner, sectors)| (name(owner), 32.0 * sectors as f64)).collect(),
                l1_hit: ratio(hits, sectors).filter(|_| total.has_l1),
                l2_avoids_dram: ratio(sectors - hits - from_dram, sectors - hits),
            }
        };
        let (l1_misses, l1_evictions) = explain_level(Level::L1, &history.l1, total, &program.buffers);
        let (l2_misses, l2_evictions) = explain_level(Level::L2, &history.l2, total, &program.buffers);
        let mut evictions = [l2_evictions, l1_evictions].concat();
        sort_by(&mut evictions, |a, b| b.missed_sectors.total_cmp(&a.missed_sectors).then(b.lines.total_cmp(&a.lines)));
        let l1_misses = if total.has_l1 { l1_misses } else { Map::new() };
        Some(Explanation { l1_misses, l2_misses, evictions, timeline: self.snapshots.iter().map(moment).collect_vec() })
    }
}
