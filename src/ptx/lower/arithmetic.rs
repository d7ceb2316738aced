//! Integer arithmetic, comparisons and selections.

use super::registers::{TRUTH, pack};
use super::word::Word;
use super::{Lowering, float};
use crate::collect::Collect;
use crate::ir::fold::{binary, fused, select};
use crate::ir::{BinaryOp, Expr, FloatOp, Int, Stmt};
use crate::ptx::Fallible;
use crate::ptx::code::{Instruction, Operand};
use crate::ptx::opcode::{Arithmetic, Op};
use crate::ptx::types::{Class, Type};

/// Each relation as an operation, and whether its operands change places.
const RELATIONS: [(&str, (BinaryOp, bool)); 10] = [
    ("eq", (BinaryOp::Eq, false)),
    ("ne", (BinaryOp::Ne, false)),
    ("lt", (BinaryOp::Lt, false)),
    ("le", (BinaryOp::Le, false)),
    ("gt", (BinaryOp::Lt, true)),
    ("ge", (BinaryOp::Le, true)),
    ("lo", (BinaryOp::Lt, false)),
    ("ls", (BinaryOp::Le, false)),
    ("hi", (BinaryOp::Lt, true)),
    ("hs", (BinaryOp::Le, true)),
];
pub const CONNECTIVES: [(&str, BinaryOp); 3] = [("and", BinaryOp::And), ("or", BinaryOp::Or), ("xor", BinaryOp::Xor)];

/// The nearest value that a type holds.
pub fn saturate(value: Word, int: Int) -> Word {
    let spare = 64 - int.bits;
    match int {
        Int { signed: true, .. } => value.max(i64::MIN >> spare).min(i64::MAX >> spare),
        Int { bits: 64, .. } => value.max(0),
        _ => value.max(0).min(Word::ones(i64::from(int.bits))),
    }
}

impl Lowering<'_> {
    pub(super) fn integer(&mut self, instruction: &Instruction, op: Arithmetic) -> Fallible<()> {
        let (ty, span) = (instruction.ty(), self.span);
        let (op, ty) = match op {
            Arithmetic::Add | Arithmetic::Sub | Arithmetic::Mad if uses_carry(instruction) => {
                return self.with_carry(instruction, op);
            }
            Arithmetic::Add => (BinaryOp::Add, ty.signless()),
            Arithmetic::Sub => (BinaryOp::Sub, ty.signless()),
            Arithmetic::Div => (BinaryOp::Div, ty),
            Arithmetic::Rem => (BinaryOp::Rem, ty),
            Arithmetic::Min => (BinaryOp::Min, ty),
            Arithmetic::Max => (BinaryOp::Max, ty),
            _ => {
                let (value, int) = self.compound(instruction, op)?;
                return self.write(instruction.operand(0), value, int);
            }
        };
        let int = ty.element().int();
        let mut results = self.elementwise(&instruction.operands[1..3], ty, &|operands| {
            let (a, b) = (operands[0].clone(), operands[1].clone());
            match instruction.choice(&[("sat", true), ("relu", false)]) {
                Some(true) => saturate(Word(a).with(op, Int::I64, Word(b)), int).instruction(int),
                Some(false) => Word(binary(op, int, a, b, span)).max(0).instruction(int),
                None => binary(op, int, a, b, span),
            }
        })?;
        let value = if ty.elements == 1 { results.remove(0) } else { pack(results, ty.bits).instruction(ty.int()) };
        self.write(instruction.operand(0), value, ty.int())
    }

    /// What is not one operation on two operands of the result's type.
    fn compound(&mut self, instruction: &Instruction, op: Arithmetic) -> Fallible<(Expr, Int)> {
        let (ty, int) = (instruction.ty(), instruction.ty().int());
        let value = match op {
            Arithmetic::Mul => return self.product(instruction).map(|(product, ty)| (product, ty.int())),
            Arithmetic::Mad => {
                let (product, ty) = self.product(instruction)?;
                let (addend, int) = (self.word(instruction.operand(3), ty)?, ty.int());
                let sum = match instruction.has("sat") {
                    true => saturate(Word(product) + addend, int),
                    false => Word(product).with(BinaryOp::Add, int, addend),
                };
                return Ok((fused(if is_long_product(instruction) { 4 } else { 1 }, sum.0), int));
            }
            Arithmetic::Neg => {
                let [a] = self.sources(instruction, ty)?;
                Word::from(0).with(BinaryOp::Sub, int, a).0
            }
            Arithmetic::Abs => {
                let [a] = self.sources(instruction, ty)?;
                a.clone().max(Word::from(0) - a).instruction(int)
            }
            Arithmetic::Sad => {
                let [a, b, c] = self.sources(instruction, ty)?;
                (a.clone().with(BinaryOp::Max, int, b.clone()) - a.with(BinaryOp::Min, int, b) + c).instruction(int)
            }
            Arithmetic::Dot => return Ok((self.dot(instruction)?.instruction(Int::I32), Int::I32)),
            _ => return self.not_understood(instruction),
        };
        Ok((value, int))
    }

    /// The part of the first two sources' product that the instruction keeps, and its type.
    fn product(&mut self, instruction: &Instruction) -> Fallible<(Expr, Type)> {
        let ty = instruction.ty();
        let [a, b] = self.sources(instruction, ty)?;
        if instruction.opcode().ends_with("24") {
            let narrow = |factor: Word| (factor << 40).with(BinaryOp::Shr, Int { bits: 64, ..ty.int() }, 40);
            let product = (narrow(a) * narrow(b)) >> if instruction.has("hi") { 16 } else { 0 };
            return Ok((product.instruction(ty.int()), ty));
        }
        if instruction.has("wide") {
            let wide = Type { bits: ty.bits.min(32) * 2, ..ty.element() };
            return Ok((fused(1, binary(BinaryOp::Mul, wide.int(), a.0, b.0, self.span)), wide));
        }
        if instruction.has("hi") {
            return Ok((binary(BinaryOp::MulHigh, ty.int(), a.0, b.0, self.span), ty));
        }
        let ([a, b], ty) = (self.sources(instruction, ty.signless())?, ty.signless());
        Ok((binary(BinaryOp::Mul, ty.int(), a.0, b.0, self.span), ty))
    }

    /// `dp4a` and `dp2a`.
    fn dot(&mut self, instruction: &Instruction) -> Fallible<Word> {
        let [a, b, sum] = self.sources(instruction, Type::U32)?;
        let is_signed = |index: usize| instruction.types.get(index).is_some_and(|ty| ty.class == Class::Signed);
        let (terms, first_byte) =
            (if instruction.opcode() == "dp4a" { 4 } else { 2 }, 2 * i64::from(instruction.has("hi")));
        let (left, right) = (Int { bits: 32 / terms, signed: is_signed(0) }, Int { bits: 8, signed: is_signed(1) });
        Ok((0..i64::from(terms)).fold(sum, |sum, term| {
            sum + a.clone().field(term * i64::from(left.bits), left) * b.clone().field((first_byte + term) * 8, right)
        }))
    }

    /// `add.cc`, `addc` and their like, from which wider integers are built.
    fn with_carry(&mut self, instruction: &Instruction, op: Arithmetic) -> Fallible<()> {
        let (ty, int) = (instruction.ty().unsigned(), instruction.ty().unsigned().int());
        let [a, b] = match op {
            Arithmetic::Mad => {
                [Word(Word(self.product(instruction)?.0).to(int)), self.word(instruction.operand(3), ty)?]
            }
            _ => self.sources(instruction, ty)?,
        };
        let op = if op == Arithmetic::Sub { BinaryOp::Sub } else { BinaryOp::Add };
        // A subtraction sets the flag where it does not borrow, and compilers' code mixes the two kinds.
        let inverted = i64::from(op == BinaryOp::Sub);
        let carry = if instruction.opcode().ends_with('c') { Word(Expr::Var(self.carry)) ^ inverted } else { 0.into() };
        let partial = a.clone().with(op, int, b);
        let result = Word(self.keep(fused(1, partial.clone().with(op, int, carry).0)));
        if instruction.has("cc") {
            let wrapped = |before: Word, after: Word| match op {
                BinaryOp::Add => after.with(BinaryOp::Lt, int, before),
                _ => before.with(BinaryOp::Lt, int, after),
            };
            let carry = wrapped(a, partial.clone()) | wrapped(partial, result.clone());
            self.emit(Stmt::Assign(self.carry, (carry ^ inverted).free()));
        }
        self.write(instruction.operand(0), result.0, int)
    }

    /// `setp`, and `set`, whose result is a number.
    pub(super) fn compare(&mut self, instruction: &Instruction) -> Fallible<()> {
        let ty = instruction.ty();
        let mut truths = self.relation(instruction)?;
        if instruction.opcode() == "setp" && ty.elements == 1 {
            truths.push(Word(truths[0].clone()).equals(0).0);
        }
        if let Some(connective) = instruction.choice(&CONNECTIVES) {
            let other = self.word(instruction.operand(3), Type::PREDICATE)?;
            truths = truths
                .into_iter()
                .map(|truth| fused(1, Word(truth).with(connective, Int::I32, other.clone()).0))
                .collect_vec();
        }
        if instruction.opcode() == "setp" {
            let priced = |(index, truth): (usize, Expr)| match index {
                0 if ty.elements == 1 => (truth, TRUTH),
                _ => (fused((index == 0).into(), truth), TRUTH),
            };
            return self.write_parts(instruction.operand(0), truths.into_iter().enumerate().map(priced).collect_vec());
        }
        let result = instruction.types.first().copied().unwrap_or(Type::U32);
        let yes = result.format().map_or(-1, |format| format.encode(1.0));
        let elements = truths.into_iter().map(|truth| Word(truth).choose(yes, 0).0).collect_vec();
        let value = pack(elements, result.width() / ty.elements).instruction(result.int());
        self.write(instruction.operand(0), value, result.int())
    }

    /// Whether the first two sources stand in the instruction's relation, for each of their elements.
    fn relation(&mut self, instruction: &Instruction) -> Fallible<Vec<Expr>> {
        let (ty, span, sources) = (instruction.ty(), self.span, &instruction.operands[1..3]);
        if let (Some(format), Some(relation)) = (ty.format(), instruction.choice(&float::RELATIONS)) {
            return self.elementwise(sources, ty, &|operands| relation.test(format, &operands, span));
        }
        let Some((op, swaps)) = instruction.choice(&RELATIONS) else { return self.not_understood(instruction) };
        let ty = match op {
            BinaryOp::Eq | BinaryOp::Ne => self.as_held(&sources[0], ty),
            _ if ["lo", "ls", "hi", "hs"].iter().any(|word| instruction.has(word)) => ty.unsigned(),
            _ => ty,
        };
        let [a, b] = self.sources(instruction, ty)?;
        let (a, b) = if swaps { (b, a) } else { (a, b) };
        Ok(vec![binary(op, ty.int(), a.0, b.0, span)])
    }

    /// `selp`, and `slct`, which chooses by a number's sign.
    pub(super) fn select(&mut self, instruction: &Instruction) -> Fallible<()> {
        let (last, chooser) = (instruction.ty(), instruction.operand(3));
        let condition = match (instruction.op, last.format()) {
            (Op::Select, _) => self.read(chooser, Type::PREDICATE)?,
            (_, Some(format)) => {
                Expr::Float(FloatOp::Le, format, vec![Expr::Const(0), self.read(chooser, last)?], self.span)
            }
            _ => Word::from(-1).below(self.word(chooser, Type::S32)?).0,
        };
        let like = instruction.operands[1..3].iter().find(|source| matches!(source, Operand::Name(..)));
        let ty = instruction.types.first().copied().unwrap_or(last);
        let ty = if ty.is_float() { ty } else { self.as_held(like.unwrap_or(&Operand::Sink), ty) };
        let [a, b] = self.sources(instruction, ty)?;
        self.write(instruction.operand(0), select(condition, a.0, b.0), ty.int())
    }
}

fn uses_carry(instruction: &Instruction) -> bool {
    instruction.has("cc") || instruction.opcode().ends_with('c')
}

/// The multiplier is 32 bits wide.
fn is_long_product(instruction: &Instruction) -> bool {
    instruction.ty().bits == 64
}
