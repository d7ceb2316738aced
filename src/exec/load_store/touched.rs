//! How much of each buffer a launch touches, and how its blocks share that, from one line in eight.

use crate::exec::scheduler::Block;
use crate::memory::Touch;
use crate::memory::cache::{Line, Sectors, count};
use rustc_hash::{FxHashMap, FxHashSet};

const THINNING: u32 = 3;
/// The lines that each noted one stands for.
const WEIGHT: f64 = (1 << THINNING) as f64;
/// With so many lines and so many pairs of visits, chance moves a figure by less than `CHANCE` of it.
const LEAST_EVIDENCE: f64 = 2000.0;
const CHANCE: f64 = 0.25;

#[derive(Default)]
pub struct Touched(FxHashMap<Line, Visited>);

#[derive(Default)]
struct Visited {
    owner: u8,
    sectors: Sectors,
    /// A visit lasts until another block touches the line.
    visits: u32,
    visitor: u32,
    stretch: u32,
    is_shared: bool,
}

/// What a launch touched of one buffer.
#[derive(Clone, Copy, Default)]
pub struct Coverage {
    pub bytes: f64,
    pub lines: f64,
    pub visits: f64,
    /// The lines that blocks of several stretches touched.
    pub shared: f64,
    /// The bytes from the first line that it touched to the last.
    pub extent: f64,
    /// Of visits to one line, in either order.
    pairs: f64,
}

impl Coverage {
    /// Whether the visits fall as they would by chance on so many lines, which is by Poisson's law.
    pub fn is_random(&self, lines: f64) -> bool {
        let (rate, repeats) = (self.pairs / self.visits, self.visits / self.lines - 1.0);
        let repeats_by_chance = rate / (1.0 - libm::exp(-rate)) - 1.0;
        let is_enough = self.pairs.min(self.lines) >= LEAST_EVIDENCE;
        is_enough
            && (repeats - repeats_by_chance).abs() < CHANCE * repeats.min(1.0)
            && (self.visits / rate / lines - 1.0).abs() < CHANCE
    }
}

impl Touched {
    #[inline(never)]
    pub(super) fn note(&mut self, owner: u8, block: &Block, touches: &[Touch]) {
        let ([x, y, z], stretch) = (block.index, block.stretch);
        let visitor = x ^ y.rotate_left(16) ^ z.rotate_left(24);
        // Steps of the golden ratio pick lines evenly from any run or stride.
        for touch in touches.iter().filter(|touch| touch.line.wrapping_mul(0x9e37_79b9).leading_zeros() >= THINNING) {
            let line = self.0.entry(touch.line).or_default();
            let is_new_visit = line.visits == 0 || line.visitor != visitor;
            let visits = line.visits.saturating_add(is_new_visit.into());
            let is_shared = line.is_shared || line.visits > 0 && line.stretch != stretch;
            *line = Visited { owner, sectors: line.sectors | touch.sectors, visits, visitor, stretch, is_shared };
        }
    }

    /// For each of so many buffers.
    pub fn coverage(&self, buffers: usize) -> Vec<Coverage> {
        let mut all = vec![Coverage::default(); buffers];
        let mut ends = vec![(Line::MAX, 0); buffers];
        for (&number, line) in self.0.iter().filter(|(_, line)| usize::from(line.owner) < buffers) {
            let (first, last) = &mut ends[usize::from(line.owner)];
            (*first, *last) = (number.min(*first), number.max(*last));
            let (coverage, visits) = (&mut all[usize::from(line.owner)], f64::from(line.visits));
            coverage.bytes += WEIGHT * 32.0 * count(line.sectors) as f64;
            coverage.lines += WEIGHT;
            coverage.extent = 128.0 * (f64::from(*last - *first) + WEIGHT);
            coverage.visits += WEIGHT * visits;
            coverage.shared += WEIGHT * f64::from(line.is_shared);
            coverage.pairs += WEIGHT * visits * (visits - 1.0);
        }
        all
    }
}

/// The lines that earlier launches touched, and the first and last of them in each buffer.
#[derive(Default)]
pub struct Trail {
    lines: FxHashSet<Line>,
    ends: FxHashMap<u8, (Line, Line)>,
}

impl Trail {
    /// Returns the bytes of the new lines that lie between those ends.
    pub(in crate::exec) fn extend(&mut self, touched: &Touched) -> f64 {
        let (earlier, mut sectors) = (self.ends.clone(), 0);
        for (&number, line) in &touched.0 {
            let is_inside = earlier.get(&line.owner).is_some_and(|&(first, last)| (first..=last).contains(&number));
            if self.lines.insert(number) && is_inside {
                sectors += count(line.sectors);
            }
            let (first, last) = self.ends.entry(line.owner).or_insert((number, number));
            (*first, *last) = (number.min(*first), number.max(*last));
        }
        WEIGHT * 32.0 * sectors as f64
    }
}
