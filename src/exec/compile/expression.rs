//! Registers, and the steps that compute an expression.

use super::{Compiler, INSTRUCTION, Variable};
use crate::diagnostic::Span;
use crate::exec::code::{Cause, Op};
use crate::exec::frame::{Reg, Value};
use crate::ir::{BinaryOp, Builtin, Expr, UnaryOp};

impl Compiler<'_> {
    pub(super) fn register(&mut self, start: Value) -> Reg {
        self.code.registers.push(start);
        self.code.registers.len() as Reg - 1
    }

    /// Lasts until the next statement.
    pub(super) fn temporary(&mut self) -> Reg {
        if self.temporaries_used == self.temporaries.len() {
            let reg = self.register(Value::default());
            self.temporaries.push(reg);
        }
        self.temporaries_used += 1;
        self.temporaries[self.temporaries_used - 1]
    }

    pub(super) fn constant(&mut self, value: i64) -> Reg {
        let reg = self.constants.get(&value).copied().unwrap_or_else(|| self.register(Value::uniform(value)));
        *self.constants.entry(value).or_insert(reg)
    }

    fn constant_in(&self, reg: Reg) -> Option<i64> {
        let value = self.code.registers[reg as usize].base;
        (self.constants.get(&value) == Some(&reg)).then_some(value)
    }

    pub(super) fn cause(&mut self, span: Span, cause: Cause) -> u16 {
        self.code.causes.push((span, cause));
        (self.code.causes.len() - 1).min(u16::MAX.into()) as u16
    }

    pub(super) fn unknown(&mut self, span: Span, cause: Cause) -> Reg {
        let cause = self.cause(span, cause);
        self.register(Value::unknown(cause))
    }

    /// A variable's register. One that may be read after the warp has stopped is saved with the warp.
    fn variable(&mut self, var: usize) -> Reg {
        let Variable { reg, born, saved } = self.variables[var];
        let Some(reg) = reg else {
            let (reg, saved) = (self.register(Value::default()), self.usage[var].escapes);
            self.variables[var] = Variable { reg: Some(reg), born: (self.stops, self.depth), saved };
            self.code.saved.extend(saved.then_some(reg));
            self.code.zeroed.extend(saved.then_some(reg));
            return reg;
        };
        if !saved && born != (self.stops, self.depth) {
            self.variables[var].saved = true;
            self.code.saved.push(reg);
        }
        reg
    }

    /// `compute` returns the register with the value, which it may put straight in the one that it is offered.
    pub(super) fn assign(&mut self, var: usize, compute: impl FnOnce(&mut Self, Option<Reg>) -> Reg) {
        let usage = self.usage[var];
        let defines = self.variables[var].reg.is_none() && !usage.escapes;
        let to = self.variable(var);
        let from = compute(self, defines.then_some(to));
        if defines && usage.writes == 1 && self.constant_in(from).is_some() {
            self.variables[var] = Variable { reg: Some(from), saved: true, born: (0, 0) };
        } else if from != to {
            self.emit(Op::Move { to, from, blend: !defines });
        }
    }

    /// Emits the steps for a value and returns its register: `to`, if it is given and a step is needed.
    pub(super) fn value(&mut self, expr: &Expr, to: Option<Reg>) -> Reg {
        if let Some((axis, per_block)) = self.grid_index(expr) {
            return self.step(to, |to| Op::ThreadIndex { to, axis, per_block });
        }
        let (grid, block) = (self.launch.grid, self.launch.block);
        match *expr {
            Expr::Const(value) => self.constant(value),
            Expr::Var(var) => self.variable(var.0 as usize),
            Expr::Fused(_, ref inner) => self.value(inner, to),
            Expr::Opaque(_, span) | Expr::Float(.., span) => self.unknown(span, Cause::FloatingPoint),
            Expr::Builtin(builtin, axis) => match (builtin, grid[axis as usize], block[axis as usize]) {
                (Builtin::GridDim, side, _) | (Builtin::BlockDim, _, side) => self.constant(side.into()),
                (Builtin::BlockIdx, 1, _) | (Builtin::ThreadIdx, _, 1) => self.constant(0),
                (Builtin::BlockIdx, ..) => self.step(to, |to| Op::BlockIndex { to, axis }),
                (Builtin::ThreadIdx, ..) => self.step(to, |to| Op::ThreadIndex { to, axis, per_block: 0 }),
                _ => self.unknown(self.span, Cause::FloatingPoint),
            },
            Expr::Unary(op, int, ref operand) => {
                let a = self.value(operand, None);
                match self.constant_in(a) {
                    Some(a) => self.constant(op.apply(int, a)),
                    None => self.step(to, |to| Op::Unary { op, int, to, a }),
                }
            }
            Expr::Binary(op, int, ref operands, span) => {
                let [a, b] = operands.each_ref().map(|operand| self.value(operand, None));
                self.span = span;
                match self.constant_in(a).zip(self.constant_in(b)).and_then(|(a, b)| op.apply(int, a, b)) {
                    Some(folded) => self.constant(folded),
                    None => self.step(to, |to| Op::Binary { op, int, to, a, b }),
                }
            }
            Expr::Select(ref operands) => {
                let [condition, a, b] = operands.each_ref().map(|operand| self.value(operand, None));
                self.step(to, |to| Op::Select { to, condition, a, b })
            }
        }
    }

    /// Spots `blockIdx.x * blockDim.x + threadIdx.x` and its like, with which nearly every warp begins.
    fn grid_index(&self, expr: &Expr) -> Option<(u8, u32)> {
        let (thread, product) = match expr {
            Expr::Unary(UnaryOp::Cast, int, inner) if int.bits >= 32 => return self.grid_index(inner),
            Expr::Binary(BinaryOp::Add, _, sum, _) => match &**sum {
                [thread, Expr::Binary(BinaryOp::Mul, _, product, _)]
                | [Expr::Binary(BinaryOp::Mul, _, product, _), thread] => (thread, product),
                _ => return None,
            },
            _ => return None,
        };
        let &Expr::Builtin(Builtin::ThreadIdx, axis) = thread else { return None };
        let block = Expr::Builtin(Builtin::BlockIdx, axis);
        let per_block = match product.iter().find(|factor| **factor != block).filter(|_| product.contains(&block))? {
            Expr::Builtin(Builtin::BlockDim, side) => self.launch.block[usize::from(*side)],
            Expr::Const(factor) => u32::try_from(*factor).ok()?,
            _ => return None,
        };
        (u64::from(self.launch.grid[usize::from(axis)]) * u64::from(per_block) + 1024 < 1 << 31)
            .then_some((axis, per_block))
    }

    fn step(&mut self, to: Option<Reg>, op: impl FnOnce(Reg) -> Op) -> Reg {
        let to = to.unwrap_or_else(|| self.temporary());
        self.emit(op(to));
        to
    }

    /// An address as `index * scale + offset`, so that the access itself does the last of the arithmetic.
    pub(super) fn address(&mut self, expr: &Expr) -> (Reg, i64, i64) {
        let known = |expr: &Expr| match expr {
            Expr::Const(value) => Some(*value),
            Expr::Var(var) => self.constant_in(self.variables[var.0 as usize].reg?),
            _ => None,
        };
        if let Expr::Binary(op @ (BinaryOp::Add | BinaryOp::Mul), int, operands, _) = expr
            && int.bits == 64
            && let [a, b] = &**operands
            && let Some((constant, rest)) = known(a).zip(Some(b)).or(known(b).zip(Some(a)))
        {
            let (index, scale, offset) = self.address(rest);
            return match op {
                BinaryOp::Add => (index, scale, offset.wrapping_add(constant)),
                _ => (index, scale.wrapping_mul(constant), offset.wrapping_mul(constant)),
            };
        }
        (self.value(expr, None), 1, 0)
    }

    /// About how many machine instructions an expression takes.
    pub(super) fn instructions(&self, expr: &Expr) -> u32 {
        use BinaryOp::*;
        // A multiply and an add fuse, and unrolling turns most of them into an access's fixed offset.
        let linear = if self.batch > 1 { INSTRUCTION / 16 } else { INSTRUCTION / 2 };
        let (own, operands): (u32, &[Expr]) = match expr {
            Expr::Const(_) | Expr::Var(_) | Expr::Builtin(..) => (0, &[]),
            Expr::Fused(count, _) => (u32::from(*count) * INSTRUCTION, &[]),
            Expr::Opaque(operands, _) | Expr::Float(_, _, operands, _) => {
                (if operands.is_empty() { 0 } else { INSTRUCTION }, operands)
            }
            Expr::Select(operands) => (INSTRUCTION, &**operands),
            Expr::Unary(UnaryOp::Cast, _, operand) => (0, std::slice::from_ref(operand)),
            Expr::Unary(op, _, operand) => {
                (if *op == UnaryOp::Hash { 8 } else { 1 } * INSTRUCTION, std::slice::from_ref(operand))
            }
            Expr::Binary(op, _, operands, _) => match (op, &operands[1]) {
                (Div | Rem, Expr::Const(divisor)) => {
                    (if divisor.count_ones() == 1 { 1 } else { 4 } * INSTRUCTION, &**operands)
                }
                (Div | Rem, _) => (12 * INSTRUCTION, &**operands),
                (Add | Sub | Mul | Shl | Lt | Le | Eq | Ne, _) => (linear, &**operands),
                _ => (INSTRUCTION, &**operands),
            },
        };
        operands.iter().fold(own, |sum, operand| sum.saturating_add(self.instructions(operand)))
    }
}
