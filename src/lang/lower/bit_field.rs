//! Bit-fields. Those in a row share an integer of their type, which each access loads or stores whole.

use super::Lowerer;
use super::value::{Bits, Operand, Place, Value};
use crate::ir::Int;
use crate::lang::types::{INT, Layout, SIZE, Type};
use crate::lang::{Fallible, ast};

impl Lowerer {
    /// The bits of a struct's next field, if it is a bit-field. Past bit 0, they are in the last field's integer.
    pub(super) fn next_bits(
        &mut self,
        id: usize,
        field: &ast::Variable,
        ty: &Type,
        layout: &Layout,
    ) -> Fallible<Option<Bits>> {
        let (unit, align) = (8 * self.layouts.bytes(ty), self.field_align(id, ty));
        let count = field.width.as_ref().map(|width| self.integer(width)).transpose()?.map(|count| count as u64);
        if count.is_some_and(|count| !ty.is_integer() || count == 0 || count > unit) {
            return self.fail("a bit-field is an integer, with from one to all of its type's bits");
        }
        if count.is_some() && 8 * align < unit {
            return self.unsupported("bit-fields of several bytes in a packed struct are");
        }
        if self.structs[id].union {
            return Ok(count.map(|count| Bits { first: 0, count: count as u8 }));
        }
        // Where C++ would put it, in bits.
        let last = self.structs[id].fields.last().and_then(|last| Some((last, last.bits?)));
        let end = last.map_or(8 * layout.bytes, |(last, bits)| 8 * last.offset + u64::from(bits.first + bits.count));
        let start =
            if count.is_some_and(|count| end % unit + count <= unit) { end } else { end.next_multiple_of(8 * align) };
        let first = if count.is_some() { start % unit } else { 0 };
        let joins_last = first > 0 && last.is_some_and(|(last, _)| 8 * self.layouts.bytes(&last.ty) == unit);
        if start - first < 8 * layout.bytes && !joins_last {
            return self.unsupported("bit-fields that share a word with a field of another size are");
        }
        Ok(count.map(|count| Bits { first: first as u8, count: count as u8 }))
    }

    pub(super) fn load_bits(&mut self, place: Place, bits: Bits) -> Fallible<Value> {
        let signed = place.ty.int().is_some_and(|int| int.signed);
        let wide = Int { bits: (8 * self.layouts.bytes(&place.ty) as u8).max(32), signed };
        let (ty, word) = (place.ty.clone(), self.load(Place { bits: None, ..place }, &[])?);
        let word = self.convert(Operand::Value(word), &Type::Int(Int { signed: false, ..wide }))?;
        let by = |count: u8| Value::constant(INT, count.into());
        let top = self.arithmetic("<<", word, by(wide.bits - bits.first - bits.count))?;
        let top = self.convert(Operand::Value(top), &Type::Int(wide))?;
        let value = self.arithmetic(">>", top, by(wide.bits - bits.count))?;
        self.convert(Operand::Value(value), &ty)
    }

    pub(super) fn store_bits(&mut self, place: Place, bits: Bits, value: Value, initial: bool) -> Fallible<()> {
        let unit = Type::Int(place.ty.int().unwrap_or(Int::U32));
        let place = Place { bits: None, ty: unit.clone(), ..self.pinned(place) };
        let mask = (u64::MAX >> (64 - bits.count) << bits.first) as i64;
        let word = if initial && bits.first == 0 { Value::constant(INT, 0) } else { self.load(place.clone(), &[])? };
        let others = self.arithmetic("&", word, Value::constant(SIZE, !mask))?;
        let value = self.arithmetic("*", value, Value::constant(SIZE, 1 << bits.first))?;
        let own = self.arithmetic("&", value, Value::constant(SIZE, mask))?;
        let word = self.arithmetic("|", others, own)?;
        let word = self.convert(Operand::Value(word), &unit)?;
        self.store(place, word, &[], initial)
    }
}
