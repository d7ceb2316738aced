//! Scalars of a packed struct in memory. As nvcc does, they move in pieces no wider than the struct is aligned.

use super::Lowerer;
use super::value::{Place, Region, Value};
use crate::hint::Hint;
use crate::ir::Int;
use crate::lang::Fallible;
use crate::lang::types::Type;

impl Lowerer {
    /// The array of pieces that a place moves as, if one of its scalars is not aligned.
    pub(super) fn pieces_of(&self, place: &Place) -> Option<Type> {
        let member =
            self.member_at(place, 0).filter(|_| !self.folding && !matches!(place.region, Region::Object(_)))?;
        let known = u64::from(member.record_align) | u64::from(member.offset);
        let leaves = self.layouts.leaves(&place.ty)?;
        leaves.iter().find(|leaf| (known | leaf.offset) % u64::from(leaf.bytes) != 0)?;
        let bytes = self.layouts.bytes(&place.ty);
        let piece: u64 = 1 << (known | bytes | 4).trailing_zeros();
        Some(Type::Array(Type::Int(Int { bits: 8 * piece as u8, signed: false }).into(), bytes / piece))
    }

    #[inline(never)]
    pub(super) fn load_pieces(&mut self, place: Place, pieces: Type, hints: &[Hint]) -> Fallible<Value> {
        let (ty, value) = (place.ty.clone(), self.load(Place { ty: pieces, ..place }, hints)?);
        self.reinterpreted(value, ty)
    }

    #[inline(never)]
    pub(super) fn store_pieces(&mut self, place: Place, pieces: Type, value: Value, hints: &[Hint]) -> Fallible<()> {
        let value = self.reinterpreted(value, pieces.clone())?;
        self.store(Place { ty: pieces, ..place }, value, hints, false)
    }

    fn reinterpreted(&mut self, value: Value, ty: Type) -> Fallible<Value> {
        let copy = self.temporary(value.ty.clone());
        self.store(copy.clone(), value, &[], true)?;
        self.load(Place { ty, ..copy }, &[])
    }
}
