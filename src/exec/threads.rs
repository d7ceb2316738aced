//! Which threads of a block each warp holds.

use super::frame::{Lanes, Mask, Value};

pub struct Threads {
    pub active: Mask,
    /// `threadIdx` on each axis, with every lane's value spelt out beside it.
    pub index: [(Value, Lanes); 3],
}

/// The width of a warp's rows, as a power of two: a narrow block's own, or else the whole warp.
pub fn row_bits([x, y, z]: [u32; 3]) -> u32 {
    if x < 32 && x.is_power_of_two() && y * z > 1 { x.ilog2() } else { 5 }
}

impl Threads {
    pub fn of_warp(number: u32, block: [u32; 3]) -> Self {
        let ([x, y, z], row_bits) = (block.map(i64::from), row_bits(block));
        let first = i64::from(number) * 32;
        let count = (x * y * z - first).min(32) as usize;
        let index = [(1, x), (x, y), (x * y, z)].map(|(stride, side)| {
            let lanes: Lanes = std::array::from_fn(|lane| (first + lane as i64) / stride % side);
            let step_to = |lane: usize| if lane < count { lanes[lane] - lanes[0] } else { 0 };
            let affine = Value::affine(lanes[0], if row_bits > 0 { step_to(1) } else { 0 }, step_to(1 << row_bits));
            let predicted =
                |lane: i64| affine.base + affine.step * (lane % (1 << row_bits)) + affine.row_step * (lane >> row_bits);
            (if (0..count).all(|lane| lanes[lane] == predicted(lane as i64)) { affine } else { Value::SPREAD }, lanes)
        });
        Self { active: Mask::MAX >> (32 - count), index }
    }
}
