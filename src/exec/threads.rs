//! Which threads of a block each warp holds.

use super::values::{Frame, Lanes, Reg, Value};

pub struct Threads {
    /// `threadIdx` on each axis, and then the lanes' numbers.
    indices: [(Option<Value>, Lanes); 4],
}

/// The lane's number, as a fourth axis.
pub const LANE_AXIS: u8 = 3;

/// A thread's index in its block.
pub fn thread_index(warp: u16, lane: usize, block: [u32; 3]) -> [i64; 3] {
    let ([x, y, z], thread) = (block.map(i64::from), i64::from(warp) * 32 + lane as i64);
    [thread % x, thread / x % y, thread / (x * y) % z]
}

impl Threads {
    pub fn of_warp(number: u16, block: [u32; 3], frame: &mut Frame) -> Self {
        let indices = std::array::from_fn(|axis| {
            let index = |lane| thread_index(number, lane, block).get(axis).copied().unwrap_or(lane as i64);
            let lanes: Lanes = std::array::from_fn(index);
            (frame.shape(&lanes), lanes)
        });
        Self { indices }
    }

    /// Sets a register to `first` plus each thread's index on an axis.
    #[inline(always)]
    pub fn index(&self, frame: &mut Frame, to: Reg, axis: u8, first: i64) {
        let value = match &self.indices[usize::from(axis)] {
            (Some(shaped), _) => shaped.plus(first),
            (None, lanes) => frame.hold(to, &lanes.map(|lane| first + lane)),
        };
        frame.set(to, value);
    }
}
