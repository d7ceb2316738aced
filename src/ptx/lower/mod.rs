//! Lowers each instruction to the plainest statements that do the same.

mod arithmetic;
mod bitwise;
mod control;
mod convert;
mod copy;
mod entry;
mod float;
mod hints;
mod inline;
mod matrix;
mod memory;
pub mod parameters;
mod registers;
mod special;
mod sync;
mod warp;
mod word;

pub use entry::lower_entry;
pub use inline::{InlineOperand, lower_inline};
pub use special::is_special;

use super::code::{Code, Instruction, Operand, registers_in};
use super::opcode::{Op, among};
use super::spaces::{self, Spaces};
use super::types::Type;
use super::{Fallible, fail};
use crate::collect::Collect;
use crate::diagnostic::{Diagnostic, Severity, Span};
use crate::ir::{Expr, Stmt, Var};
use crate::map::Map;
use registers::Register;

/// How many warnings and notes one entry may add.
const REMARKS: usize = 10;

struct Lowering<'a> {
    code: &'a Code<'a>,
    memory: memory::Layout,
    /// Blocks in a cluster, along each axis.
    cluster: [u32; 3],

    registers: Vec<Register>,
    spaces: Vec<Spaces>,
    /// The flag that `add.cc` sets and `addc` reads.
    carry: Var,
    next_variable: u32,
    next_label: u32,

    /// The block and the instruction being lowered.
    block: usize,
    span: Span,
    is_guarded: bool,
    /// ptxas leaves its accesses as they are written.
    is_fixed: bool,
    out: Vec<Stmt>,
    /// What brings the instruction's results into the forms that their registers hold.
    conversions: Vec<Stmt>,
    remarks: Vec<Diagnostic>,
    /// The first read of each byte of the parameters at which one starts.
    reads: Map<usize, parameters::Read>,
}

impl<'a> Lowering<'a> {
    /// `given` describes the first registers, which have values at the start.
    fn new(code: &'a Code<'a>, memory: memory::Layout, given: &[Spaces], first_variable: u32) -> Self {
        let carry = Var(first_variable + code.registers.len() as u32);
        Self {
            code,
            memory,
            cluster: [1; 3],
            registers: Register::all(code, given.len(), first_variable),
            spaces: spaces::analyse(code, given),
            carry,
            next_variable: carry.0 + 1,
            next_label: 0,
            block: 0,
            span: Span::default(),
            is_guarded: false,
            is_fixed: false,
            out: Vec::new(),
            conversions: Vec::new(),
            remarks: Vec::new(),
            reads: Map::new(),
        }
    }

    fn fail<T>(&self, message: impl Into<String>) -> Fallible<T> {
        fail(self.span, message)
    }

    /// Adds a warning or a note, once.
    fn remark(&mut self, severity: Severity, message: &str) {
        if self.remarks.len() < REMARKS && self.remarks.iter().all(|remark| remark.message != message) {
            self.remarks.push(Diagnostic::new(severity, self.span, message));
        }
    }

    fn emit(&mut self, stmt: Stmt) {
        self.out.push(stmt);
    }

    fn temporary(&mut self) -> Var {
        self.next_variable += 1;
        Var(self.next_variable - 1)
    }

    /// The expression's present value, in a form that is cheap to repeat.
    fn keep(&mut self, expr: Expr) -> Expr {
        if let Expr::Const(_) = expr {
            return expr;
        }
        let var = self.temporary();
        self.emit(Stmt::Assign(var, expr));
        Expr::Var(var)
    }

    /// Lowers the first of these cases whose condition holds, if any does.
    fn cases<T>(&mut self, cases: &[(Expr, T)], body: &dyn Fn(&mut Self, &T) -> Fallible<()>) -> Fallible<()> {
        let [(condition, case), rest @ ..] = cases else { return Ok(()) };
        match condition {
            Expr::Const(0) => return self.cases(rest, body),
            Expr::Const(_) => return body(self, case),
            _ => {}
        }
        let (outer, was_guarded) = (std::mem::take(&mut self.out), std::mem::replace(&mut self.is_guarded, true));
        body(self, case)?;
        let then = std::mem::take(&mut self.out);
        self.cases(rest, body)?;
        let otherwise = std::mem::replace(&mut self.out, outer);
        self.is_guarded = was_guarded;
        if !then.is_empty() || !otherwise.is_empty() {
            self.emit(Stmt::If { condition: condition.clone(), span: self.span, then, otherwise });
        }
        Ok(())
    }

    fn when(&mut self, condition: Expr, body: &dyn Fn(&mut Self) -> Fallible<()>) -> Fallible<()> {
        self.cases(&[(condition, ())], &|lowering, ()| body(lowering))
    }

    /// All of a block but the branch that ends it.
    fn block(&mut self, index: usize) -> Fallible<Vec<Stmt>> {
        self.block = index;
        for instruction in &self.code.blocks[index].instructions {
            self.span = instruction.span;
            self.is_fixed = !matches!(instruction.op, Op::Load | Op::Store)
                || instruction.qualifiers().any(|word| among("volatile relaxed acquire release mmio", word));
            let guard = self.read(instruction.guard.as_ref().unwrap_or(&Operand::Integer(1)), Type::PREDICATE)?;
            self.when(guard, &|lowering| {
                lowering.instruction(instruction)?;
                lowering.out.append(&mut lowering.conversions);
                Ok(())
            })?;
            self.pass_array_on(instruction);
        }
        Ok(std::mem::take(&mut self.out))
    }

    fn instruction(&mut self, instruction: &Instruction) -> Fallible<()> {
        match instruction.op {
            Op::Arithmetic(op) if instruction.ty().is_float() => self.float(instruction, op),
            Op::Arithmetic(op) => self.integer(instruction, op),
            Op::Bitwise(op) => self.bitwise(instruction, op),
            Op::Move => self.copy(instruction),
            Op::Convert => self.convert(instruction),
            Op::Compare => self.compare(instruction),
            Op::Select | Op::SelectBySign => self.select(instruction),
            Op::Uncomputed => self.uncomputed(instruction),
            Op::ConvertAddress | Op::IsSpace | Op::MapAddress => self.address_arithmetic(instruction),
            Op::CreatePolicy => self.create_policy(instruction),
            Op::Load => self.load(instruction),
            Op::Store => self.store(instruction),
            Op::Atomic | Op::Reduce => self.atomic(instruction),
            Op::Prefetch => self.prefetch(instruction),
            Op::AsyncStore => self.async_store(instruction),
            Op::AsyncCopy => self.async_copy(instruction),
            Op::BulkCopy => self.bulk_copy(instruction),
            Op::TensorCopy => self.tensor_copy(instruction),
            Op::ReplaceInMap => self.replace_in_map(instruction),
            Op::PublishMap => self.publish_map(instruction),
            Op::Commit | Op::Wait => self.group(instruction),
            Op::Barrier | Op::ClusterBarrier => self.barrier(instruction),
            Op::Mbarrier | Op::ArriveAfterCopies => self.mbarrier(instruction),
            Op::Fence | Op::Sleep | Op::Trap => self.order(instruction),
            Op::Shuffle => self.shuffle(instruction),
            Op::Vote | Op::ActiveMask => self.vote(instruction),
            Op::Match => self.match_lanes(instruction),
            Op::WarpReduce => self.reduce_lanes(instruction),
            Op::Elect => self.elect(instruction),
            Op::LoadMatrix | Op::StoreMatrix => self.move_matrices(instruction),
            Op::LoadFragment | Op::StoreFragment => self.move_fragment(instruction),
            Op::Multiply => self.multiply(instruction),
            Op::Unsupported(what) => self.fail(format!("`{}` is not supported: the model {what}", instruction.word)),
            Op::Unknown => self.unknown(instruction),
            // Those that go elsewhere have become the ends of blocks.
            Op::Nothing | Op::Branch | Op::IndexedBranch | Op::Call | Op::Return | Op::Exit => Ok(()),
        }
    }

    /// One that only writes a register from others can run, as long as nothing comes to depend on its result.
    fn unknown(&mut self, instruction: &Instruction) -> Fallible<()> {
        let has_address = instruction.operands.iter().any(|operand| matches!(operand, Operand::Address(_)));
        if has_address || instruction.operands.len() < 2 || registers_in(instruction.operand(0)).is_empty() {
            return self.not_understood(instruction);
        }
        let message = format!("the PTX instruction `{}` is not known, so its result is not computed", instruction.word);
        self.remark(Severity::Warning, &message);
        self.uncomputed(instruction)
    }

    fn not_understood<T>(&self, instruction: &Instruction) -> Fallible<T> {
        self.fail(format!("the PTX instruction `{}` is not supported", instruction.word))
    }

    /// The variables that an instruction reads.
    fn inputs(&self, operands: &[Operand]) -> Vec<Expr> {
        operands.iter().flat_map(registers_in).map(|register| Expr::Var(self.registers[register].var)).collect_vec()
    }

    fn uncomputed(&mut self, instruction: &Instruction) -> Fallible<()> {
        let result = self.keep(Expr::Opaque(self.inputs(instruction.sources()), self.span));
        for register in registers_in(instruction.operand(0)) {
            let var = self.overwrite(register);
            self.emit(Stmt::Assign(var, result.clone()));
        }
        Ok(())
    }
}
