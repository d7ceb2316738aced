//! Barriers, fences and waiting for groups.

use super::Lowering;
use super::registers::TRUTH;
use super::word::{Word, not};
use crate::ir::{Barrier, Expr, Int, Mbarrier, MbarrierOp, Queue, Stmt};
use crate::ptx::Fallible;
use crate::ptx::code::{Instruction, Operand};
use crate::ptx::opcode::Op;
use crate::ptx::types::Type;

/// Whether an instruction's scope takes in other SMs.
pub fn reaches_other_sms(instruction: &Instruction) -> bool {
    ["cluster", "gpu", "gl", "sys"].iter().any(|scope| instruction.has(scope))
}

impl Lowering<'_> {
    /// Fences, sleeps and traps.
    pub(super) fn order(&mut self, instruction: &Instruction) -> Fallible<()> {
        let stmt = match instruction.op {
            Op::Trap => Stmt::Trap(self.span),
            Op::Sleep => Stmt::Pause(self.read(instruction.operand(0), Type::U32)?),
            _ if instruction.opcode() == "bar" => Stmt::SyncWarp(self.read(instruction.operand(0), Type::U32)?),
            _ if instruction.has("proxy") || instruction.has("release") || !reaches_other_sms(instruction) => {
                Stmt::Order
            }
            _ => Stmt::Fence,
        };
        self.emit(stmt);
        Ok(())
    }

    /// Commits a group, or waits for some.
    pub(super) fn group(&mut self, instruction: &Instruction) -> Fallible<()> {
        let queue = match instruction.opcode() {
            "wgmma" => Queue::Matrices,
            _ if instruction.has("bulk") => Queue::TensorCopies,
            _ => Queue::Copies,
        };
        if !instruction.has("wait_group") {
            self.emit(Stmt::Commit(queue));
        }
        if instruction.op == Op::Wait {
            let pending = self.read(instruction.operands.first().unwrap_or(&Operand::Integer(0)), Type::U32)?;
            let Expr::Const(pending) = pending else { return self.fail("the number of groups must be a constant") };
            self.emit(Stmt::Await(queue, pending as u32));
        }
        Ok(())
    }

    pub(super) fn barrier(&mut self, instruction: &Instruction) -> Fallible<()> {
        let mut barrier = Barrier::of_block(self.span);
        if instruction.op == Op::ClusterBarrier {
            if instruction.has("wait") {
                self.emit(Stmt::Barrier(Box::new(barrier)));
            }
            return Ok(());
        }
        let (mut sources, count) = (instruction.sources(), self.temporary());
        if let (true, [rest @ .., condition]) = (instruction.has("red"), sources) {
            // All threads agree if none disagrees.
            let condition = self.read(condition, Type::PREDICATE)?;
            barrier.count = Some((count, if instruction.has("and") { not(condition) } else { condition }));
            sources = rest;
        }
        barrier.id = self.read(sources.first().unwrap_or(&Operand::Sink), Type::U32)?;
        barrier.threads = sources.get(1).map(|threads| self.read(threads, Type::U32)).transpose()?;
        barrier.waits = !instruction.has("arrive");
        self.emit(Stmt::Barrier(Box::new(barrier)));
        let count = Word(Expr::Var(count));
        match instruction.destination() {
            Some(result) if instruction.has("popc") => self.write(result, count.0, Int::I32),
            Some(result) if instruction.has("and") => self.write(result, count.equals(0).free(), TRUTH),
            Some(result) => self.write(result, Word::from(0).below(count).free(), TRUTH),
            None => Ok(()),
        }
    }

    /// The state that an arrival returns is its phase's parity.
    pub(super) fn mbarrier(&mut self, instruction: &Instruction) -> Fallible<()> {
        let (sources, result) = (instruction.sources(), instruction.destination().unwrap_or(&Operand::Sink));
        let (array, offset) = self.shared_address(sources.first().unwrap_or(&Operand::Sink))?;
        let amount = self.word(sources.get(1).unwrap_or(&Operand::Integer(1)), Type::U32)?;
        let op = match instruction.qualifiers().next().unwrap_or_default() {
            "async" => MbarrierOp::AfterCopies { counts: instruction.has("noinc") },
            "init" => MbarrierOp::Init(amount.0),
            "inval" => return Ok(()),
            "expect_tx" => expect(amount),
            "complete_tx" => expect(Word::from(0) - amount),
            name @ ("arrive" | "arrive_drop") => {
                let (count, bytes) =
                    if instruction.has("expect_tx") { (Expr::Const(1), amount.0) } else { (amount.0, Expr::Const(0)) };
                let parity = (*result != Operand::Sink).then(|| self.result(result, TRUTH)).transpose()?;
                MbarrierOp::Arrive { count, bytes, leaves: name == "arrive_drop", parity }
            }
            name @ ("test_wait" | "try_wait") => MbarrierOp::Test {
                parity: (amount & 1).free(),
                suspends: name == "try_wait",
                result: self.result(result, TRUTH)?,
            },
            _ => return self.not_understood(instruction),
        };
        self.emit(Stmt::Mbarrier(Box::new(Mbarrier { array, offset, op, span: self.span })));
        Ok(())
    }

    /// Counts bytes as having arrived at the barrier that this operand addresses.
    pub(super) fn complete_bytes(&mut self, barrier: &Operand, bytes: Word) -> Fallible<()> {
        let ((array, offset), op) = (self.shared_address(barrier)?, expect(Word::from(0) - bytes));
        self.emit(Stmt::Mbarrier(Box::new(Mbarrier { array, offset, op, span: self.span })));
        Ok(())
    }
}

fn expect(bytes: Word) -> MbarrierOp {
    MbarrierOp::Arrive { count: Expr::Const(0), bytes: bytes.free(), leaves: false, parity: None }
}
