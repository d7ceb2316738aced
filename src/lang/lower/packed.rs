//! Scalars of a packed struct in memory. As nvcc does, they move in pieces no wider than the struct is aligned.

use super::value::{Place, Region, Value};
use super::{Lowerer, fold};
use crate::hint::Hint;
use crate::ir::{BinaryOp, Expr, Int};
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

    /// The same bytes as another type. Each scalar is shifted together from those that it overlaps.
    fn reinterpreted(&mut self, value: Value, ty: Type) -> Fallible<Value> {
        let (sources, mut parts) = (self.leaves(&value.ty)?, Vec::new());
        for to in self.leaves(&ty)? {
            let first = sources.partition_point(|from| from.offset + u64::from(from.bytes) <= to.offset);
            let overlapped = sources.iter().zip(&value.parts).skip(first);
            let mut bits = Expr::Const(0);
            for (from, part) in overlapped.take_while(|(from, _)| from.offset < to.offset + u64::from(to.bytes)) {
                let unsigned = Int { signed: false, ..from.int };
                let own = fold::cast(fold::cast(part.expr.clone(), Some(from.int), unsigned), Some(unsigned), Int::U64);
                let shift = if from.offset < to.offset { BinaryOp::Shr } else { BinaryOp::Shl };
                let own = self.operation(shift, Int::U64, own, Expr::Const(8 * from.offset.abs_diff(to.offset) as i64));
                bits = self.operation(BinaryOp::Or, Int::U64, bits, own);
            }
            parts.push(fold::cast(bits, Some(Int::U64), to.int).into());
        }
        Ok(Value { ty, parts })
    }
}
