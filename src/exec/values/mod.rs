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

#[derive(Clone, Copy, Debug, Default, PartialEq, Hash)]
pub struct Value {
    /// The first lane's value, unless the lanes are loose.
    pub base: i64,
    /// Lanes whose value is not computed, and why.
    pub unknown: Mask,
    pub cause: CauseId,
    pub shape: ShapeId,
}

impl Value {
    const LOOSE: Self = Self { shape: ShapeId::LOOSE, ..Self::uniform(0) };

    #[inline(always)]
    pub const fn uniform(base: i64) -> Self {
        Self { base, unknown: 0, cause: 0, shape: ShapeId::FLAT }
    }

    pub const fn unknown(cause: CauseId) -> Self {
        Self { unknown: Mask::MAX, cause, ..Self::uniform(0) }
    }

    #[inline(always)]
    pub fn is_uniform(self) -> bool {
        self.shape == ShapeId::FLAT
    }

    #[inline(always)]
    pub fn is_loose(self) -> bool {
        self.shape == ShapeId::LOOSE
    }

    #[inline(always)]
    fn shaped(self) -> Option<Shaped> {
        (!self.is_loose()).then_some(Shaped { base: self.base, shape: self.shape })
    }

    /// Also unknown wherever `operand` is.
    #[inline(always)]
    pub fn tainted_by(self, operand: Self) -> Self {
        let cause = if operand.unknown != 0 { operand.cause } else { self.cause };
        Self { unknown: self.unknown | operand.unknown, cause, ..self }
    }
}

impl From<Shaped> for Value {
    #[inline(always)]
    fn from(Shaped { base, shape }: Shaped) -> Self {
        Self { shape, ..Self::uniform(base) }
    }
}
