//! What a kernel computes: a warp's registers, and what memory holds.
//!
//! Most values are one number plus a *shape*: each lane's distance from the first. A launch has few
//! shapes, so an operation on 32 lanes is a little scalar arithmetic and at most one look-up. Values that
//! follow no shape, such as random indices, are *loose* and computed lane by lane.
//!
//! Invariant: how a value is held changes the simulator's speed, and no figure.

mod across;
mod arithmetic;
mod floats;
mod frame;
mod recall;
mod shapes;
mod store;

pub use frame::{Frame, Stowed};
pub use recall::MOST_OPERANDS;
pub use shapes::MOST_SHAPES;
pub use store::Store;

use shapes::{ShapeId, Shaped};

pub type Reg = u32;
/// One bit for each lane.
pub type Mask = u32;
pub type Lanes = [i64; 32];
/// An index into the code's causes.
pub type CauseId = u16;

pub fn lanes_of(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % 32);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// The lanes that pass a test.
#[inline(always)]
pub fn lanes_where(lanes: &Lanes, test: impl Fn(i64) -> bool) -> Mask {
    lanes.iter().rev().fold(0, |mask, &lane| mask << 1 | Mask::from(test(lane)))
}

/// It is two whole words, as the host passes those in registers, and stalls on a load that spans narrower stores.
#[derive(Clone, Copy, Debug, Default, PartialEq, Hash)]
pub struct Value {
    /// The first lane's value, unless the lanes are loose.
    pub base: i64,
    /// From the lowest bit: the unknown lanes, their cause, and the shape.
    marks: u64,
}

const CAUSE_BIT: u32 = Mask::BITS;
const SHAPE_BIT: u32 = CAUSE_BIT + CauseId::BITS;

impl Value {
    const LOOSE: Self = Self { base: 0, marks: u64::MAX << SHAPE_BIT };

    #[inline(always)]
    pub const fn uniform(base: i64) -> Self {
        Self { base, marks: 0 }
    }

    pub const fn unknown(cause: CauseId) -> Self {
        Self::uniform(0).with_unknown(Mask::MAX, cause)
    }

    /// Those whose value is not computed.
    #[inline(always)]
    pub fn unknown_lanes(self) -> Mask {
        self.marks as Mask
    }

    /// Why they are not.
    #[inline(always)]
    pub fn cause(self) -> CauseId {
        (self.marks >> CAUSE_BIT) as CauseId
    }

    #[inline(always)]
    pub fn shape(self) -> ShapeId {
        ShapeId::numbered((self.marks >> SHAPE_BIT) as u16)
    }

    #[inline(always)]
    pub fn is_uniform(self) -> bool {
        self.shape() == ShapeId::FLAT
    }

    #[inline(always)]
    pub fn is_loose(self) -> bool {
        self.marks >= Self::LOOSE.marks
    }

    /// Whether they differ in their bases at most.
    #[inline(always)]
    pub fn is_like(self, other: Self) -> bool {
        self.marks == other.marks
    }

    #[inline(always)]
    fn shaped(self) -> Option<Shaped> {
        (!self.is_loose()).then_some(Shaped { base: self.base, shape: self.shape() })
    }

    /// With so much added to each lane of a value that is not loose.
    #[inline(always)]
    pub fn plus(self, addend: i64) -> Self {
        Self { base: self.base + addend, ..self }
    }

    #[inline(always)]
    pub const fn with_unknown(self, lanes: Mask, cause: CauseId) -> Self {
        Self { marks: self.marks >> SHAPE_BIT << SHAPE_BIT | (cause as u64) << CAUSE_BIT | lanes as u64, ..self }
    }

    /// Known in all other lanes.
    #[inline(always)]
    fn unknown_only_in(self, lanes: Mask) -> Self {
        Self { marks: self.marks & !u64::from(!lanes), ..self }
    }

    /// Also unknown wherever `operand` is.
    #[inline(always)]
    pub fn tainted_by(self, operand: Self) -> Self {
        match operand.unknown_lanes() {
            0 => self,
            lanes => self.with_unknown(self.unknown_lanes() | lanes, operand.cause()),
        }
    }
}

impl From<Shaped> for Value {
    #[inline(always)]
    fn from(Shaped { base, shape }: Shaped) -> Self {
        Self { base, marks: (shape.number() as u64) << SHAPE_BIT }
    }
}
