//! How many blocks cover a kernel's work, on each axis.
//!
//! A guard says so: blocks beyond it are idle. Without one, an inner axis ends where its addresses run into the next
//! row's, and any axis where what is left of a size runs out. The rest are guesses.

use super::probe::{Kind, Touch, Trace, Trial};
use super::size::{Size, enlarge};
use super::{Plan, Reads};
use crate::collect::Collect;
use crate::ir::Builtin;
use rustc_hash::FxHashSet;

/// A kernel that still works in this block has no guard.
const MOST_BLOCKS: u32 = 1 << 21;
/// The accesses that are searched for rows.
const MOST_SITES: usize = 256;

impl Plan<'_> {
    /// Sets the grid, from trials with these values of the constants.
    pub(super) fn find_grid(&mut self, values: &[i64], reads: &Reads) {
        let mut unlimited = Vec::new();
        for axis in (0..3).filter(|&axis| reads.axis(Builtin::BlockIdx, axis)) {
            let guarded = self.fit(values, |trial| guarded_blocks(trial, axis));
            // A kernel that divides its work by the grid's size has no rows to fill.
            let in_rows = || self.fit_row(values, axis).filter(|_| !reads.axis(Builtin::GridDim, axis));
            match guarded.or_else(in_rows).or_else(|| self.fit_tiles(values, axis)) {
                Some(blocks) => self.grid[axis] = blocks,
                None => unlimited.push(axis),
            }
        }
        self.may_not_cover |= !unlimited.is_empty();
        let mut unused = (0..values.len()).filter(|&constant| self.is_unused(constant, reads)).collect_vec();
        let has_rows = self.grid.iter().any(|blocks| blocks.factors(1).count() == 1);
        for axis in unlimited {
            let step = self.fit(values, |trial| self.elements_per_block(trial, axis)).unwrap_or(Size::constant(1));
            let side = step.factors(1).next().filter(|_| has_rows && step.factors(1).count() == 1);
            self.grid[axis] = match (!unused.is_empty()).then(|| unused.remove(0)).or(side) {
                Some(constant) => Size::share_of(constant, step.times.max(1)),
                None => {
                    let constant = self.add_constant(["BLOCKS", "BLOCKS_Y", "BLOCKS_Z"][axis], None);
                    // A kernel that reads the grid's size shares its work among any number.
                    self.constants[constant].value =
                        reads.axis(Builtin::GridDim, axis).then_some(if axis == 0 { 1024 } else { 4 });
                    Size::share_of(constant, 1)
                }
            };
        }
    }

    /// A formula is exact only at the sizes that it was fitted to. This adds the blocks that it misses at these.
    pub(super) fn top_up_grid(&mut self, values: &[i64], reads: &Reads) {
        for axis in (0..3).filter(|&axis| reads.axis(Builtin::BlockIdx, axis) && !reads.axis(Builtin::GridDim, axis)) {
            let (needed, given) = (guarded_blocks(&self.trial(values, true), axis), self.grid[axis].at(values));
            self.grid[axis].plus +=
                needed.filter(|&needed| needed / 2 < given).map_or(0, |needed| (needed - given).max(0));
        }
    }

    fn fit(&self, values: &[i64], count: impl Fn(&Trial) -> Option<i64>) -> Option<Size> {
        let count_at = |values: &[i64]| count(&self.trial(values, true));
        let base = count_at(values)?;
        // A few blocks may have room for twice the work.
        let factor = if base < 4 { 16 } else { 2 };
        Some(Size::fit(values, base, factor, |constant| count_at(&enlarge(values, constant, factor))))
    }

    /// Follows the access with the shortest row, which is the last of its equals and so usually a store.
    fn fit_row(&self, values: &[i64], axis: usize) -> Option<Size> {
        let (site, _) = blocks_in_rows(&self.trial(values, true), axis).into_iter().rev().min_by_key(|row| row.1)?;
        self.fit(values, |trial| Some(blocks_in_rows(trial, axis).into_iter().find(|row| row.0 == site)?.1))
    }

    /// A kernel that works out `n - block * tile` trusts that no block starts beyond `n`.
    fn fit_tiles(&self, values: &[i64], axis: usize) -> Option<Size> {
        let left = |trial: &Trial, block| trial.trace(block, &[[0; 3]]).remainders;
        let at_site = |remainders: &[(usize, i64)], site| Some(remainders.iter().find(|left| left.0 == site)?.1);
        let (first, next) = (left(&self.trial(values, true), [0; 3]), left(&self.trial(values, true), unit(axis)));
        let with_tile = |&(site, all): &(usize, i64)| Some((site, all.checked_sub(at_site(&next, site)?)?));
        let (site, tile) = first.iter().filter(|left| left.1 > 0).filter_map(with_tile).find(|left| left.1 > 0)?;
        let all = self.fit(values, |trial| at_site(&left(trial, [0; 3]), site))?;
        Some(Size { divisor: all.divisor.checked_mul(tile)?, plus: 0, ..all })
    }

    fn elements_per_block(&self, trial: &Trial, axis: usize) -> Option<i64> {
        let (first, next) = (trial.trace([0; 3], &[[0; 3]]), trial.trace(unit(axis), &[[0; 3]]));
        let step = |touch: &Touch| Some(distance(touch, &next)? / self.element_bytes(touch));
        let first_of_site = |touch: &Touch| first.touches.iter().find(|other| other.site == touch.site);
        first.touches.iter().rev().take(MOST_SITES).filter_map(first_of_site).find_map(step).filter(|&step| step > 0)
    }
}

fn unit(axis: usize) -> [u32; 3] {
    std::array::from_fn(|other| u32::from(other == axis))
}

/// Whether a block loads, whether it writes, and whether it gets through: a grouped order divides by zero past its end.
fn activity(trial: &Trial, block: [u32; 3]) -> [bool; 3] {
    let grid = std::array::from_fn(|axis| trial.grid[axis].max(block[axis] + 1));
    let Trace { touches, faults, .. } = Trial { grid, ..trial.clone() }.trace(block, &trial.some_threads());
    let does = |loads| touches.iter().any(|touch| (touch.kind == Kind::Load) == loads);
    [does(true), does(false), !faults]
}

/// The number of blocks before the first that has less to do than those at the start.
fn guarded_blocks(trial: &Trial, axis: usize) -> Option<i64> {
    // A stencil may leave out its boundary, which may be a whole block.
    let start =
        [[0; 3], [0, 0, 1], [0, 1, 1], [1; 3]].into_iter().find(|&block| activity(trial, block)[1]).unwrap_or([0; 3]);
    let usual = activity(trial, start);
    let works = |index| {
        let block = std::array::from_fn(|other| if other == axis { index } else { start[other] });
        usual.into_iter().zip(activity(trial, block)).all(|(usual, here)| here || !usual)
    };
    let (mut busy, mut idle) = (start[axis], start[axis] + 1);
    while works(idle) {
        (busy, idle) = (idle, Some(idle * 2).filter(|&next| next <= MOST_BLOCKS)?);
    }
    while idle - busy > 1 {
        let middle = busy.midpoint(idle);
        *(if works(middle) { &mut busy } else { &mut idle }) = middle;
    }
    Some(idle.into())
}

/// How far the same access lies in another thread's trace.
fn distance(touch: &Touch, other: &Trace) -> Option<i64> {
    let same = other.touches.iter().find(|same| same.site == touch.site && !same.is_unknown)?;
    Some(same.offset - touch.offset).filter(|&bytes| bytes > 0)
}

/// For each access: the steps along `axis` that take it to where another axis, thread or trip takes it.
fn blocks_in_rows(trial: &Trial, axis: usize) -> Vec<(usize, i64)> {
    let (first, next) = (trial.trace([0; 3], &[[0; 3]]), trial.trace(unit(axis), &[[0; 3]]));
    let other_blocks = (0..3).filter(|&other| other != axis).map(|other| trial.trace(unit(other), &[[0; 3]]));
    let is_telling = |thread: &[u32; 3]| thread.iter().sum::<u32>().is_power_of_two();
    let other_threads = trial.all_threads().into_iter().filter(is_telling).take(32);
    let others = other_blocks.chain(other_threads.map(|thread| trial.trace([0; 3], &[thread]))).collect_vec();
    let mut sites = FxHashSet::default();
    let blocks = |touch: &Touch| {
        let step = distance(touch, &next)?;
        let trips = first.touches.iter().filter(|later| later.site == touch.site).take(2);
        let pitches = others.iter().filter_map(|other| distance(touch, other));
        let pitches = pitches.chain(trips.map(|later| later.offset - touch.offset));
        Some((touch.site, pitches.filter(|&pitch| pitch > step && pitch % step == 0).min()? / step))
    };
    first.touches.iter().filter(|touch| sites.insert(touch.site)).take(MOST_SITES).filter_map(blocks).collect_vec()
}
