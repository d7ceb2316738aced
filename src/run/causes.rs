//! Scales the history's sample of misses to the counters, so that the two agree.

use crate::collect::Collect;
use crate::ir::Buffer;
use crate::map::Map;
use crate::memory::history::{Causes, LevelHistory};
use crate::memory::tally::Count;
use crate::report::ledger::{Ledger, name, ratio};
use crate::report::{AccessKind, Eviction, Level, MissCauses};

/// The sectors that one level got for one buffer, as they were counted.
#[derive(Default)]
struct Fetched {
    asked: f64,
    for_loads: f64,
    for_others: f64,
}

fn fetched(ledger: &Ledger, level: Level) -> Map<u8, Fetched> {
    let mut by_buffer: Map<u8, Fetched> = Map::new();
    for (key, entry) in &ledger.entries {
        let count = |count: Count| entry.tally[count] as f64;
        let (asked, fetched) = match level {
            Level::L1 => (count(Count::Sectors) - count(Count::L1Hits), count(Count::L1Fills)),
            _ => (count(Count::FromDram), count(Count::DramReads)),
        };
        let sum = by_buffer.entry(key.owner).or_default();
        if key.kind == AccessKind::Load {
            sum.asked += asked;
            sum.for_loads += fetched;
        } else {
            sum.for_others += fetched;
        }
    }
    by_buffer.retain(|_, sum| sum.asked + sum.for_loads + sum.for_others > 0.0);
    by_buffer
}

/// One level's misses by buffer, and its evictions.
pub fn explain_level(
    level: Level,
    history: &LevelHistory,
    ledger: &Ledger,
    buffers: &[Buffer],
) -> (Map<String, MissCauses>, Vec<Eviction>) {
    let (mut misses, mut scales) = (Map::new(), [0.0; 256]);
    for (owner, fetched) in fetched(ledger, level) {
        let Causes { first_touch, evicted, bypassed, not_fetched } =
            history.misses.get(&owner).copied().unwrap_or_default();
        let scale = ratio(fetched.asked, (first_touch + evicted + bypassed + not_fetched) as f64);
        let scaled = |sectors: u64| sectors as f64 * scale.unwrap_or(0.0);
        let causes = MissCauses {
            // A buffer that misses so seldom that the sample has none of it is small, and only comes in.
            first_touch: if scale.is_some() { scaled(first_touch) } else { fetched.asked },
            evicted: scaled(evicted),
            bypassed: scaled(bypassed),
            sector_not_fetched: scaled(not_fetched),
            fetched_beside: (fetched.for_loads - fetched.asked).max(0.0),
            not_for_loads: fetched.for_others,
        };
        misses.insert(name(buffers, owner), causes);
        scales[usize::from(owner)] = scale.unwrap_or(0.0);
    }
    let evictions = history.evictions.iter().map(|(&(by, victim), harm)| Eviction {
        level,
        by: name(buffers, by),
        victim: name(buffers, victim),
        lines: harm.lines as f64,
        missed_sectors: harm.missed_sectors as f64 * scales[usize::from(victim)],
    });
    (misses, evictions.collect_vec())
}
