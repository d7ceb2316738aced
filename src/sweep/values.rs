//! Values that are evenly spread on a log axis.

use crate::collect::Collect;

/// At most `count` rising values from `from` to `to`, both included and both taken as at least 1.
///
/// Those between have three significant bits (16, 20, 24, 28, 32, 40...), so that a size which is divided by a
/// block's or a tile's still comes out whole.
pub fn log_spaced(from: i64, to: i64, count: u32) -> Vec<i64> {
    let (low, high) = (from.min(to).max(1), from.max(to).max(1));
    let mut ladder = vec![low];
    while let Some(&last) = ladder.last().filter(|&&last| last < high) {
        let step = 1 << last.ilog2().saturating_sub(2);
        ladder.push((last / step + 1).saturating_mul(step).min(high));
    }
    // Below 4 the ladder has fewer rungs to an octave, so choose rungs by their logarithm.
    let log = |value: i64| (value as f32).to_bits();
    let gaps = u64::from(count.clamp(2, 1024) - 1);
    let nearest = |gap: u64| {
        let wanted = log(low) + (u64::from(log(high) - log(low)) * gap / gaps) as u32;
        ladder.iter().copied().min_by_key(|&rung| log(rung).abs_diff(wanted))
    };
    let mut values: Vec<i64> = [low].into_iter().chain((1..gaps).filter_map(nearest)).chain([high]).collect_vec();
    values.dedup();
    values
}
