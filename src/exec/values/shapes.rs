//! The shapes that a launch has met, and what operations on them gave.

use super::{Lanes, Mask, lanes_where};
use crate::ir::{BinaryOp, Int, UnaryOp};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;
use std::num::NonZero;

pub const MOST_SHAPES: usize = 1 << 15;
/// Past this many, a result gets a shape only when it comes up again, so that chance ones cannot take all the room.
const EAGER_SHAPES: usize = 1 << 11;
const MEMOS: usize = 1 << 12;

/// Counts from 1, so that an `Option<Shaped>` fits two of the host's registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ShapeId(NonZero<u32>);

impl ShapeId {
    /// All lanes are equal.
    pub const FLAT: Self = Self(NonZero::<u32>::MIN);

    #[inline(always)]
    pub fn numbered(number: u16) -> Self {
        Self(Self::FLAT.0.saturating_add(number.into()))
    }

    #[inline(always)]
    pub fn number(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// The lanes of a value that is not loose.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Shaped {
    pub base: i64,
    pub shape: ShapeId,
}

impl Shaped {
    #[inline(always)]
    pub fn uniform(base: i64) -> Self {
        Self { base, shape: ShapeId::FLAT }
    }

    #[inline(always)]
    pub fn is_uniform(self) -> bool {
        self.shape == ShapeId::FLAT
    }

    #[inline(always)]
    pub fn with_base(self, base: i64) -> Self {
        Self { base, ..self }
    }
}

#[derive(Clone, Copy)]
pub struct Outline {
    /// The least and the greatest offset.
    pub low: i64,
    pub high: i64,
    /// The lanes that differ from the first.
    pub differing: Mask,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operation {
    Binary(BinaryOp, Int),
    Unary(UnaryOp, Int),
    /// The first operand in these lanes, and the second in the others.
    Blend(Mask),
    Shuffle,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Question {
    operation: Operation,
    bases: [i64; 2],
    shapes: [ShapeId; 2],
}

pub struct Shapes {
    outlines: Vec<Outline>,
    offsets: Vec<Lanes>,
    ids: FxHashMap<Lanes, ShapeId>,
    /// The answer is `None` where there was none.
    memos: Vec<Option<(Question, Option<Shaped>)>>,
    most: usize,
}

impl Shapes {
    pub fn new(most: usize) -> Self {
        Self {
            outlines: vec![Outline { low: 0, high: 0, differing: 0 }],
            offsets: vec![[0; 32]],
            ids: [([0; 32], ShapeId::FLAT)].into_iter().collect(),
            memos: Vec::new(),
            most,
        }
    }

    #[inline(always)]
    pub fn outline(&self, shape: ShapeId) -> Outline {
        self.outlines[shape.number()]
    }

    #[inline(always)]
    pub fn lanes(&self, value: Shaped) -> Lanes {
        let mut lanes = [0; 32];
        self.write_lanes(value, &mut lanes);
        lanes
    }

    #[inline(always)]
    pub fn write_lanes(&self, value: Shaped, lanes: &mut Lanes) {
        let offsets = &self.offsets[value.shape.number()];
        lanes.iter_mut().zip(offsets).for_each(|(lane, offset)| *lane = value.base.wrapping_add(*offset));
    }

    /// The least and the greatest lane.
    #[inline(always)]
    pub fn range(&self, value: Shaped) -> Option<(i64, i64)> {
        let outline = self.outline(value.shape);
        Some((value.base.checked_add(outline.low)?, value.base.checked_add(outline.high)?))
    }

    /// `None` if there is no room for another shape.
    pub fn shape(&mut self, lanes: &Lanes) -> Option<Shaped> {
        self.shape_within(lanes, self.most)
    }

    fn shape_within(&mut self, lanes: &Lanes, most: usize) -> Option<Shaped> {
        let offsets = lanes.map(|lane| lane.wrapping_sub(lanes[0]));
        if let Some(&shape) = self.ids.get(&offsets) {
            return Some(Shaped { base: lanes[0], shape });
        }
        if self.offsets.len() >= most {
            return None;
        }
        let shape = ShapeId::numbered(self.offsets.len() as u16);
        let (low, high) = offsets.iter().fold((0, 0), |(low, high), &offset| (offset.min(low), offset.max(high)));
        self.outlines.push(Outline { low, high, differing: lanes_where(&offsets, |offset| offset != 0) });
        self.offsets.push(offsets);
        self.ids.insert(offsets, shape);
        Some(Shaped { base: lanes[0], shape })
    }

    /// The result, unless it has no shape or a lane divides by zero.
    #[inline(never)]
    pub fn apply(&mut self, operation: Operation, x: Shaped, y: Shaped) -> Option<Shaped> {
        let question = Question { operation, bases: [x.base, y.base], shapes: [x.shape, y.shape] };
        let slot = FxBuildHasher.hash_one(question) as usize % MEMOS;
        match self.memos.get(slot) {
            Some(&Some((asked, Some(answer)))) if asked == question => Some(answer),
            _ => self.work_out(slot, question, x, y),
        }
    }

    #[cold]
    fn work_out(&mut self, slot: usize, question: Question, x: Shaped, y: Shaped) -> Option<Shaped> {
        self.memos.resize(MEMOS, None);
        let asked_before = self.memos[slot].is_some_and(|(asked, _)| asked == question);
        self.memos[slot] = Some((question, None));
        let (x, y, mut lanes) = (self.lanes(x), self.lanes(y), [0; 32]);
        for (lane, result) in lanes.iter_mut().enumerate() {
            *result = match question.operation {
                Operation::Binary(op, int) => op.apply(int, x[lane], y[lane])?,
                Operation::Unary(op, int) => op.apply(int, x[lane]),
                Operation::Blend(mask) if mask >> lane & 1 != 0 => x[lane],
                Operation::Blend(_) => y[lane],
                Operation::Shuffle => x[(y[lane] & 31) as usize],
            };
        }
        let answer = self.shape_within(&lanes, if asked_before { self.most } else { self.most.min(EAGER_SHAPES) })?;
        self.memos[slot] = Some((question, Some(answer)));
        Some(answer)
    }
}
