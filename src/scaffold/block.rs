//! The shape of a block: the one in which the threads neither collide nor leave gaps.

use super::probe::{Kind, Trial};
use super::{Reads, Request};
use crate::collect::Collect;
use crate::ir::Builtin;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cmp::Reverse;

/// By the number of axes, the most usual first.
const USUAL: [&[[u32; 3]]; 3] = [
    &[[256, 1, 1], [128, 1, 1], [512, 1, 1], [1024, 1, 1], [64, 1, 1], [32, 1, 1]],
    &[[16, 16, 1], [32, 8, 1], [32, 32, 1], [32, 4, 1], [8, 8, 1], [32, 16, 1], [16, 8, 1], [32, 2, 1], [32, 1, 1]],
    &[[8, 8, 4], [32, 4, 2], [8, 8, 8], [4, 4, 4]],
];

/// The shapes to try. Those that the pattern's own constants suggest come first.
pub fn candidates(request: &Request, reads: &Reads) -> Vec<[u32; 3]> {
    if let Some(block) = request.block {
        return vec![block];
    }
    let axes = (0..3).rfind(|&axis| reads.axis(Builtin::ThreadIdx, axis)).unwrap_or(0);
    let named = request
        .known
        .iter()
        .chain(&request.template_integers)
        .filter(|(name, _)| super::has_any(name, &["block", "thread", "tile"]));
    let sides = named.filter_map(|(_, value)| u32::try_from(*value).ok()).take(4);
    let own = request.kernel.max_threads.into_iter().chain(sides).filter_map(|side| match (axes, side) {
        (0, 32..=1024) => Some([side, 1, 1]),
        (1, 4..=32) => Some([side, side, 1]),
        _ => None,
    });
    let most = request.kernel.max_threads.unwrap_or(1024).min(1024);
    let mut all = own.chain(USUAL[axes].iter().copied()).filter(|[x, y, z]| x * y * z <= most).collect_vec();
    all.extend(all.is_empty().then_some([most, 1, 1]));
    all
}

/// How badly a shape suits the kernel.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Misfit {
    faults: bool,
    /// Two threads store to one address.
    collides: bool,
    /// Addresses that only the first block reaches, and that its neighbours reach too.
    own: Reverse<usize>,
    shared: usize,
}

pub fn choose(candidates: &[[u32; 3]], trial: &Trial, reads: &Reads) -> [u32; 3] {
    // A kernel that asks for the block's size covers its work with any.
    let adapts = (0..3).all(|axis| reads.axis(Builtin::BlockDim, axis) || !reads.axis(Builtin::ThreadIdx, axis));
    let mut best: Option<(Misfit, [u32; 3])> = None;
    for &block in candidates.iter().filter(|_| candidates.len() > 1) {
        let mut misfit = misfit(&Trial { block, ..trial.clone() }, reads);
        if adapts && !misfit.faults && !misfit.collides {
            return block;
        }
        if adapts {
            (misfit.own, misfit.shared) = (Reverse(0), 0);
        }
        if best.as_ref().is_none_or(|(least, _)| misfit < *least) {
            best = Some((misfit, block));
        }
    }
    best.map_or(candidates[0], |(_, block)| block)
}

fn misfit(trial: &Trial, reads: &Reads) -> Misfit {
    let axes = (0..3).filter(|&axis| reads.axis(Builtin::BlockIdx, axis));
    let neighbours = axes.map(|axis| std::array::from_fn(|other| u32::from(other == axis)));
    let (threads, mut writers) = (trial.all_threads(), FxHashMap::default());
    let (mut faults, mut collides, mut reached) = (false, false, [FxHashSet::default(), FxHashSet::default()]);
    for (number, block) in std::iter::once([0; 3]).chain(neighbours).enumerate() {
        let trace = trial.trace(block, &threads);
        faults |= trace.faults || trace.unfinished;
        // Addresses that come from data collide by chance.
        let is_telling = trace.steering == 0;
        for touch in trace.touches.iter().filter(|touch| !touch.is_unknown) {
            let (address, writer) = ((touch.parameter, touch.offset), (number, touch.thread));
            reached[number.min(1)].insert(address);
            collides |= is_telling && touch.kind == Kind::Store && *writers.entry(address).or_insert(writer) != writer;
        }
    }
    let shared = reached[0].intersection(&reached[1]).count();
    Misfit { faults, collides, own: Reverse(reached[0].len() - shared), shared }
}
