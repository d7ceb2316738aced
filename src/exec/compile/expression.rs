//! Registers, and the steps that compute an expression.

use super::Compiler;
use crate::collect::Collect;
use crate::diagnostic::Span;
use crate::exec::code::{Cause, Formula, Op};
use crate::exec::values::{CauseId, Reg, Value};
use crate::ir::{BinaryOp, Builtin, Expr, UnaryOp, Var};
use crate::passes::slice::Need;

impl Compiler<'_> {
    pub(super) fn register(&mut self) -> Reg {
        self.code.registers.push(Value::default());
        self.fixed.push(false);
        self.code.registers.len() as Reg - 1
    }

    /// A register that no other value shares.
    pub(super) fn fixed_register(&mut self, start: Value) -> Reg {
        let reg = self.register();
        (self.code.registers[reg as usize], self.fixed[reg as usize]) = (start, true);
        reg
    }

    pub(super) fn constant(&mut self, value: i64) -> Reg {
        let reg = self.constants.get(&value).copied().unwrap_or_else(|| self.fixed_register(Value::uniform(value)));
        *self.constants.entry(value).or_insert(reg)
    }

    pub(super) fn constant_in(&self, reg: Reg) -> Option<i64> {
        let value = self.code.registers[reg as usize].base;
        (self.constants.get(&value) == Some(&reg)).then_some(value)
    }

    pub(super) fn cause(&mut self, span: Span, cause: Cause) -> CauseId {
        self.code.causes.push((span, cause));
        (self.code.causes.len() - 1).min(CauseId::MAX.into()) as CauseId
    }

    pub(super) fn unknown(&mut self, span: Span, cause: Cause) -> Reg {
        let cause = self.cause(span, cause);
        self.fixed_register(Value::unknown(cause))
    }

    pub(super) fn is_unknown(&self, reg: Reg) -> bool {
        self.code.registers[reg as usize].unknown_lanes() != 0
    }

    pub(super) fn need(&self, var: Var) -> Need {
        self.needs.variables[var.0 as usize]
    }

    pub(super) fn variable(&mut self, var: Var) -> Reg {
        let reg = self.variables[var.0 as usize].unwrap_or_else(|| self.register());
        *self.variables[var.0 as usize].get_or_insert(reg)
    }

    pub(super) fn assign(&mut self, var: Var, from: Reg) {
        let is_only_write = self.writes[var.0 as usize] == 1 && self.variables[var.0 as usize].is_none();
        if is_only_write && self.fixed[from as usize] {
            self.variables[var.0 as usize] = Some(from);
            return;
        }
        let to = self.variable(var);
        match self.code.steps.last_mut() {
            // The step that made the value may as well write the variable.
            Some(step) if step.to == from && self.latest_temporary == Some(from) => step.to = to,
            _ => self.emit_to(to, Op::Move, &[from]),
        }
    }

    /// Emits the steps for a value and returns its register. Floats are computed only for what steers.
    pub(super) fn value(&mut self, expr: &Expr, need: Need) -> Reg {
        if let Some((axis, per_block)) = self.grid_index(expr) {
            return self.step(Op::ThreadIndex { axis, per_block }, &[]);
        }
        let op = match *expr {
            Expr::Const(value) => return self.constant(value),
            Expr::Var(var) if self.variables[var.0 as usize].is_none() && self.need(var) == Need::None => {
                return self.unknown(self.span, Cause::Opaque);
            }
            Expr::Var(var) => return self.variable(var),
            Expr::Builtin(builtin, axis) => return self.builtin(builtin, axis),
            Expr::Fused(_, ref inner) => return self.value(inner, need),
            Expr::Float(op, format, ..) if need >= Need::Steering => Op::Float(op, format),
            Expr::Opaque(_, span) | Expr::Float(.., span) => return self.unknown(span, Cause::Opaque),
            Expr::Unary(op, int, _) => Op::Unary(op, int),
            Expr::Binary(op @ (BinaryOp::Div | BinaryOp::Rem), int, _, span) => {
                Op::Binary(op, int, self.cause(span, Cause::DivisionByZero))
            }
            Expr::Binary(op, int, ..) => Op::Binary(op, int, 0),
            Expr::Select(_) => Op::Select,
        };
        let operands: Vec<Reg> = expr.operands().iter().map(|operand| self.value(operand, need)).collect_vec();
        self.fold(op, &operands).unwrap_or_else(|| self.step(op, &operands))
    }

    /// The result's register, if no step is needed.
    fn fold(&mut self, op: Op, operands: &[Reg]) -> Option<Reg> {
        let known = |number: usize| operands.get(number).map_or(Some(0), |&reg| self.constant_in(reg));
        let folded = match op {
            Op::Select => return known(0).map(|condition| operands[if condition != 0 { 1 } else { 2 }]),
            Op::Binary(BinaryOp::And, ..) => BinaryOp::And.apply(crate::ir::Int::I64, known(0)?, known(1)?)?,
            _ if let Some(&unknown) = operands.iter().find(|&&reg| self.is_unknown(reg)) => return Some(unknown),
            Op::Unary(UnaryOp::Cast, int) if int.bits == 64 => return Some(operands[0]),
            Op::Binary(op, int, _) => op.apply(int, known(0)?, known(1)?)?,
            Op::Unary(op, int) => op.apply(int, known(0)?),
            Op::Float(op, format) => op.apply(format, [known(0)?, known(1)?, known(2)?]),
            _ => return None,
        };
        Some(self.constant(folded))
    }

    fn builtin(&mut self, builtin: Builtin, axis: u8) -> Reg {
        let (grid, block) = (self.launch.grid[usize::from(axis)], self.launch.block[usize::from(axis)]);
        match builtin {
            Builtin::GridDim => self.constant(grid.into()),
            Builtin::BlockDim => self.constant(block.into()),
            Builtin::SmCount => self.constant(self.figures.sms.into()),
            Builtin::DynamicSharedBytes => self.constant(self.launch.dynamic_shared_bytes.into()),
            Builtin::BlockIdx if grid == 1 => self.constant(0),
            Builtin::ThreadIdx if block == 1 => self.constant(0),
            Builtin::ThreadIdx => self.step(Op::ThreadIndex { axis, per_block: 0 }, &[]),
            _ => self.step(Op::Builtin(builtin, axis), &[]),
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

    /// Emits a step whose result is a new register.
    pub(super) fn step(&mut self, op: Op, from: &[Reg]) -> Reg {
        let to = self.register();
        self.emit_to(to, op, from);
        self.latest_temporary = Some(to);
        to
    }

    /// An address as `index * scale + offset`, so that the access itself does the last of the arithmetic.
    pub(super) fn address(&mut self, expr: &Expr, need: Need) -> (Reg, i64, i64) {
        let known = |expr: &Expr| match expr {
            Expr::Const(value) => Some(*value),
            Expr::Var(var) => self.constant_in(self.variables[var.0 as usize]?),
            _ => None,
        };
        if let Expr::Binary(op @ (BinaryOp::Add | BinaryOp::Mul), int, operands, _) = expr
            && int.bits == 64
            && let [a, b] = &**operands
            && let Some((constant, rest)) = known(a).zip(Some(b)).or(known(b).zip(Some(a)))
        {
            let (index, scale, offset) = self.address(rest, need);
            return match op {
                BinaryOp::Add => (index, scale, offset.wrapping_add(constant)),
                _ => (index, scale.wrapping_mul(constant), offset.wrapping_mul(constant)),
            };
        }
        (self.value(expr, need), 1, 0)
    }

    /// A formula runs in the middle of an access, so its registers are its own.
    pub(super) fn formula(&mut self, formula: &Expr) -> Formula {
        let index = self.register();
        let variables = std::mem::replace(&mut self.variables, vec![Some(index)]);
        let result = self.value(formula, Need::Steering);
        self.variables = variables;
        self.fixed[index as usize..].fill(true);
        self.code.spans.clear();
        Formula { steps: std::mem::take(&mut self.code.steps), index, result }
    }
}
