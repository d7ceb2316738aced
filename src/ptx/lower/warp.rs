//! Instructions between the lanes of a warp.

use super::Lowering;
use super::registers::TRUTH;
use super::special::lane;
use super::word::{Word, not};
use crate::ir::fold::unary;
use crate::ir::{BinaryOp, Expr, Int, Stmt, UnaryOp};
use crate::ptx::Fallible;
use crate::ptx::code::{Instruction, Operand};
use crate::ptx::opcode::Op;
use crate::ptx::types::Type;

pub const REDUCTIONS: [(&str, BinaryOp); 6] = [
    ("add", BinaryOp::Add),
    ("min", BinaryOp::Min),
    ("max", BinaryOp::Max),
    ("and", BinaryOp::And),
    ("or", BinaryOp::Or),
    ("xor", BinaryOp::Xor),
];

/// Only the forms with `.sync` wait for their members.
fn awaited(instruction: &Instruction, members: Word) -> Expr {
    if instruction.has("sync") { members.0 } else { Expr::Const(0) }
}

impl Lowering<'_> {
    /// The lanes that take part. The forms without `.sync` name none, and mean all.
    fn members(&mut self, instruction: &Instruction, index: usize) -> Fallible<Word> {
        self.word(instruction.operands.get(index).unwrap_or(&Operand::Integer(-1)), Type::U32)
    }

    /// The last operand but one holds a limit, and above it a mask that splits the warp into segments.
    pub(super) fn shuffle(&mut self, instruction: &Instruction) -> Fallible<()> {
        let ty = self.as_held(instruction.operand(1), Type::B32);
        let (value, [_, step, control]) =
            (self.read(instruction.operand(1), ty)?, self.sources(instruction, Type::U32)?);
        let (step, segments) = (step & 31, (control.clone() >> 8) & 31);
        let first = lane() & segments.clone();
        let limit = first.clone() | control & 31 & !segments.clone();
        let source = match instruction.choice(&[("up", 'u'), ("down", 'd'), ("bfly", 'b'), ("idx", 'i')]) {
            Some('u') => lane() - step,
            Some('d') => lane() + step,
            Some('b') => lane() ^ step,
            Some(_) => first | step & !segments,
            None => return self.not_understood(instruction),
        };
        let is_inside = match limit.0 {
            _ if instruction.has("up") => source.clone().below(limit).equals(0),
            Expr::Const(31) if !instruction.has("down") => 1.into(),
            _ => limit.below(source.clone()).equals(0),
        };
        let (result, lane) = (self.temporary(), is_inside.clone().choose(source, lane()).free());
        let members = awaited(instruction, self.members(instruction, 4)?);
        self.emit(Stmt::Shuffle { result, value, lane, members, unseen: false });
        self.write_parts(instruction.operand(0), vec![(Expr::Var(result), ty.int()), (is_inside.free(), TRUTH)])
    }

    fn ballot(&mut self, instruction: &Instruction, condition: Expr, members: Word) -> Word {
        let result = self.temporary();
        self.emit(Stmt::Ballot(result, condition, awaited(instruction, members.clone())));
        Word(Expr::Var(result)) & members
    }

    pub(super) fn vote(&mut self, instruction: &Instruction) -> Fallible<()> {
        let condition = match instruction.op {
            Op::ActiveMask => Expr::Const(1),
            _ => self.read(instruction.operand(1), Type::PREDICATE)?,
        };
        let members = self.members(instruction, 2)?;
        let mut none = |condition| self.ballot(instruction, condition, members.clone()).equals(0);
        let (value, int) = match instruction.choice(&[("all", "all"), ("any", "any"), ("uni", "uni")]) {
            Some("all") => (none(not(condition)), TRUTH),
            Some("any") => (none(condition).equals(0), TRUTH),
            Some(_) => (none(not(condition.clone())) | none(condition), TRUTH),
            None => (self.ballot(instruction, condition, members), Int::U32),
        };
        self.write(instruction.operand(0), value.free(), int)
    }

    pub(super) fn match_lanes(&mut self, instruction: &Instruction) -> Fallible<()> {
        let (value, members) = (self.read(instruction.operand(1), instruction.ty())?, self.members(instruction, 2)?);
        let result = self.temporary();
        self.emit(Stmt::Match(result, value, members.0.clone()));
        let same = Word(Expr::Var(result)) & members.clone();
        if instruction.has("any") {
            return self.write(instruction.operand(0), same.free(), Int::U32);
        }
        let all = self.ballot(instruction, Expr::Const(1), members).equals(same.clone());
        self.write_parts(
            instruction.operand(0),
            vec![(all.clone().choose(same, 0).free(), Int::U32), (all.free(), TRUTH)],
        )
    }

    pub(super) fn reduce_lanes(&mut self, instruction: &Instruction) -> Fallible<()> {
        let ty = instruction.ty();
        let (Some(op), false) = (instruction.choice(&REDUCTIONS), ty.is_float()) else {
            return self.uncomputed(instruction);
        };
        let (value, mask) = (self.read(instruction.operand(1), ty)?, self.members(instruction, 2)?.0);
        let result = self.result(instruction.operand(0), ty.int())?;
        self.emit(Stmt::Reduce { result, op, int: ty.int(), value, mask });
        Ok(())
    }

    /// The lowest member wins.
    pub(super) fn elect(&mut self, instruction: &Instruction) -> Fallible<()> {
        let reversed = unary(UnaryOp::ReverseBits, Int::U32, self.members(instruction, 1)?.0);
        let leader = Word(unary(UnaryOp::LeadingZeros, Int::U32, reversed));
        let is_leader = lane().with(BinaryOp::Eq, Int::I32, leader.clone()).0;
        self.write_parts(instruction.operand(0), vec![(leader.free(), TRUTH), (is_leader, TRUTH)])
    }
}
