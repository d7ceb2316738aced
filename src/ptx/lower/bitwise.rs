//! Integer instructions that rearrange bits.

use super::Lowering;
use super::arithmetic::CONNECTIVES;
use super::registers::TRUTH;
use super::word::{Word, not};
use crate::ir::fold::{binary, fused, unary};
use crate::ir::{BinaryOp, Expr, Int, UnaryOp};
use crate::ptx::Fallible;
use crate::ptx::code::Instruction;
use crate::ptx::opcode::Bitwise;
use crate::ptx::types::{Class, Type};

/// For each of `prmt`'s modes, the bytes that each of the four selectors picks, as in the plain form.
const PERMUTATIONS: [(&str, [u16; 4]); 6] = [
    ("f4e", [0x3210, 0x4321, 0x5432, 0x6543]),
    ("b4e", [0x5670, 0x6701, 0x7012, 0x0123]),
    ("rc8", [0x0000, 0x1111, 0x2222, 0x3333]),
    ("ecl", [0x3210, 0x3211, 0x3222, 0x3333]),
    ("ecr", [0x0000, 0x1110, 0x2210, 0x3210]),
    ("rc16", [0x1010, 0x3232, 0x1010, 0x3232]),
];

impl Lowering<'_> {
    pub(super) fn bitwise(&mut self, instruction: &Instruction, op: Bitwise) -> Fallible<()> {
        let (ty, first) = (instruction.ty(), instruction.operand(1));
        let held = self.as_held(first, ty).signless();
        let (value, int) = match op {
            Bitwise::And | Bitwise::Or | Bitwise::Xor => {
                let op =
                    CONNECTIVES.iter().find(|row| row.0 == instruction.opcode()).map_or(BinaryOp::And, |row| row.1);
                let [a, b] = self.sources(instruction, held)?;
                let int = if ty.class == Class::Predicate { Int::I32 } else { held.int() };
                (binary(op, int, a.0, b.0, self.span), held.int())
            }
            Bitwise::Not if ty.class == Class::Predicate => (not(self.read(first, ty)?), TRUTH),
            Bitwise::Not => (self.word(first, held)?.with(BinaryOp::Xor, held.int(), -1).0, held.int()),
            Bitwise::LogicalNot => (self.word(first, held)?.equals(0).instruction(Int::I64), TRUTH),
            Bitwise::Shl | Bitwise::Shr => {
                let (op, ty) = if op == Bitwise::Shl { (BinaryOp::Shl, held) } else { (BinaryOp::Shr, ty) };
                let (value, count) = (self.read(first, ty)?, self.read(instruction.operand(2), Type::U32)?);
                (binary(op, ty.int(), value, count, self.span), ty.int())
            }
            Bitwise::PopCount => (unary(UnaryOp::PopCount, ty.int(), self.read(first, ty)?), TRUTH),
            Bitwise::LeadingZeros => (unary(UnaryOp::LeadingZeros, ty.int(), self.read(first, ty)?), TRUTH),
            Bitwise::Reverse => (unary(UnaryOp::ReverseBits, ty.int(), self.read(first, ty)?), ty.int()),
            Bitwise::Table => return self.table(instruction),
            Bitwise::Find => (self.find(instruction)?.instruction(Int::I32), Int::I32),
            _ => (self.field(instruction, op)?.instruction(ty.signless().int()), ty.signless().int()),
        };
        self.write(instruction.operand(0), value, int)
    }

    /// `lop3`: any function of three inputs, given as its truth table.
    fn table(&mut self, instruction: &Instruction) -> Fallible<()> {
        let [a, b, c, table] = self.sources(instruction, Type::S32)?;
        let term = |row: i64| {
            let literal = |input: &Word, bit: i64| if row & bit != 0 { input.clone() } else { !input.clone() };
            ((table.clone() >> row) & 1).choose(literal(&a, 4) & literal(&b, 2) & literal(&c, 1), 0)
        };
        let value = (0..8).fold(Word::from(0), |all, row| all | term(row));
        let mut results = vec![(fused(1, value.0.clone()), Int::I32)];
        if let Some(connective) = instruction.choice(&CONNECTIVES) {
            let other = self.word(instruction.operand(5), Type::PREDICATE)?;
            results.push((value.equals(0).equals(0).with(connective, Int::I32, other).free(), TRUTH));
        }
        self.write_parts(instruction.operand(0), results)
    }

    /// `bfind`: the place of the highest bit that differs from the sign, or -1.
    fn find(&mut self, instruction: &Instruction) -> Fallible<Word> {
        let ty = instruction.ty();
        let [a] = self.sources(instruction, ty)?;
        let magnitude = if ty.class == Class::Signed { a.clone().max(!a) } else { a };
        let zeros = Word(unary(UnaryOp::LeadingZeros, ty.unsigned().int(), magnitude.0.clone()));
        let found = if instruction.has("shiftamt") { zeros } else { Word::from(i64::from(ty.bits) - 1) - zeros };
        Ok(magnitude.equals(0).choose(-1, found))
    }

    /// Those that cut runs of bits out of their sources.
    fn field(&mut self, instruction: &Instruction, op: Bitwise) -> Fallible<Word> {
        let (ty, wide) = (instruction.ty(), Int { bits: 64, ..instruction.ty().int() });
        let [a] = self.sources(instruction, ty)?;
        let mut unsigned = |index| self.word(instruction.operand(index), Type::U32);
        let count = |count: Word| if instruction.has("clamp") { count.min(32) } else { count & 31 };
        let extend = |value: Word, length: Word| match ty.class {
            Class::Signed => {
                let spare = Word::from(64) - length.min(64);
                (value << spare.clone()).with(BinaryOp::Shr, wide, spare)
            }
            _ => value & Word::ones(length),
        };
        Ok(match op {
            Bitwise::Extract => extend(a.with(BinaryOp::Shr, wide, unsigned(2)? & 255), unsigned(3)? & 255),
            Bitwise::Extend => extend(a, count(unsigned(2)?)),
            Bitwise::Mask => Word::ones(count(unsigned(2)?)) << count(a),
            Bitwise::Insert => {
                let position = unsigned(3)? & 255;
                let mask = Word::ones(unsigned(4)? & 255) << position.clone();
                self.word(instruction.operand(2), ty)? & !mask.clone() | (a << position) & mask
            }
            Bitwise::Funnel if instruction.has("l") => ((unsigned(2)? << 32 | a) << count(unsigned(3)?)) >> 32,
            Bitwise::Funnel => (unsigned(2)? << 32 | a) >> count(unsigned(3)?),
            _ => permute(unsigned(2)? << 32 | a, unsigned(3)?, instruction.choice(&PERMUTATIONS)),
        })
    }
}

/// Each of the selector's four digits picks a byte, or with its top bit the byte's sign.
fn permute(bytes: Word, selector: Word, mode: Option<[u16; 4]>) -> Word {
    let selector = match mode {
        Some(rows) => {
            let table = rows.iter().rev().fold(0, |table, &row| table << 16 | i64::from(row));
            Word(Expr::Const(table)) >> ((selector & 3) * 16)
        }
        None => selector,
    };
    (0..4).fold(Word::from(0), |all, place| {
        let digit = selector.clone() >> (4 * place);
        let byte = (bytes.clone() >> ((digit.clone() & 7) * 8)) & 255;
        all | (digit & 8).choose((byte.clone() >> 7) * 255, byte) << (8 * place)
    })
}
