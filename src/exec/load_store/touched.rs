//! How much of each buffer a launch touches, from one line in eight.

use crate::memory::Touch;
use crate::memory::cache::{Line, Sectors, count};
use rustc_hash::FxHashMap;

const THINNING: u32 = 3;

#[derive(Default)]
pub struct Touched(FxHashMap<Line, (u8, Sectors)>);

impl Touched {
    #[inline(never)]
    pub(super) fn note(&mut self, owner: u8, touches: &[Touch]) {
        // Steps of the golden ratio pick lines evenly from any run or stride.
        for touch in touches.iter().filter(|touch| touch.line.wrapping_mul(0x9e37_79b9).leading_zeros() >= THINNING) {
            self.0.entry(touch.line).or_insert((owner, 0)).1 |= touch.sectors;
        }
    }

    pub fn add(&mut self, other: &Self) {
        for (&line, &(owner, sectors)) in &other.0 {
            self.0.entry(line).or_insert((owner, 0)).1 |= sectors;
        }
    }

    /// By buffer.
    pub fn bytes(&self) -> [f64; 256] {
        let mut bytes = [0.0; 256];
        self.0
            .values()
            .for_each(|&(owner, sectors)| bytes[usize::from(owner)] += ((32 * count(sectors)) << THINNING) as f64);
        bytes
    }
}
