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
    /// The first line that it touched and the last.
    ends: Option<Ends>,
    /// Of visits to one line, in either order.
    pairs: f64,
}

type Ends = (Line, Line);

fn widened(ends: Option<Ends>, (first, last): Ends) -> Option<Ends> {
    Some(ends.map_or((first, last), |ends| (ends.0.min(first), ends.1.max(last))))
}

impl Coverage {
    /// The bytes between its ends.
    pub fn extent(&self) -> f64 {
        self.ends.map_or(0.0, |(first, last)| 128.0 * (f64::from(last - first) + WEIGHT))
    }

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
        for (&number, line) in self.0.iter().filter(|(_, line)| usize::from(line.owner) < buffers) {
            let (coverage, visits) = (&mut all[usize::from(line.owner)], f64::from(line.visits));
            coverage.bytes += WEIGHT * 32.0 * count(line.sectors) as f64;
            coverage.lines += WEIGHT;
            coverage.ends = widened(coverage.ends, (number, number));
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
    ends: Vec<Option<Ends>>,
}

impl Trail {
    /// Returns the bytes of the new lines that lie between those ends.
    pub(in crate::exec) fn extend(&mut self, touched: &Touched, coverage: &[Coverage]) -> f64 {
        self.ends.resize(coverage.len(), None);
        let mut sectors = 0;
        for (&number, line) in &touched.0 {
            let ends = self.ends.get(usize::from(line.owner)).copied().flatten();
            if self.lines.insert(number) && ends.is_some_and(|(first, last)| (first..=last).contains(&number)) {
                sectors += count(line.sectors);
            }
        }
        for (ends, coverage) in self.ends.iter_mut().zip(coverage) {
            *ends = coverage.ends.map_or(*ends, |later| widened(*ends, later));
        }
        WEIGHT * 32.0 * sectors as f64
    }
}
