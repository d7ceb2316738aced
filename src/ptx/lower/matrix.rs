//! The tensor cores' instructions, and the loads and stores that feed them.

use super::Lowering;
use super::special::lane;
use super::word::Word;
use crate::collect::Collect;
use crate::ir::{Expr, Field, Int, Matrix, Stmt};
use crate::ptx::Fallible;
use crate::ptx::code::{Instruction, Operand, registers_in};
use crate::ptx::opcode::Op;
use crate::ptx::syntax::StateSpace;
use crate::ptx::types::Type;

const WARPS_IN_A_GROUP: u32 = 4;
/// `ldmatrix` moves matrices of 8 rows, each of 16 bytes.
const ROWS: i64 = 8;
const ROW_BYTES: u8 = 16;

/// Reads `m16n8k16`.
fn shape(qualifier: &str) -> Option<[u32; 3]> {
    let (m, rest) = qualifier.strip_prefix('m')?.split_once('n')?;
    let (n, k) = rest.split_once('k')?;
    let size = |digits: &str| digits.parse().ok().filter(|size| (1..=256).contains(size));
    Some([size(m)?, size(n)?, size(k)?])
}

impl Lowering<'_> {
    /// `mma`, `wmma.mma` and `wgmma`.
    pub(super) fn multiply(&mut self, instruction: &Instruction) -> Fallible<()> {
        let Some([m, n, k]) = instruction.qualifiers().find_map(shape) else { return self.not_understood(instruction) };
        // `wmma` leaves out the factors' type if it is `f16`.
        let factor_bits = if instruction.types.len() > 2 { instruction.types[1].bits } else { 16 };
        let stored_k = if instruction.qualifiers().any(|word| word.starts_with("sp")) { k / 2 } else { k };
        let asynchronous = instruction.opcode() == "wgmma";
        let (mut multiply_adds, mut shared_bytes) = (m * n * stored_k, 0);
        if asynchronous {
            // The second factor comes from shared memory, and so does the first unless it is in registers.
            let first = if matches!(instruction.operand(1), Operand::List(_)) { 0 } else { m * stored_k };
            shared_bytes = (first + n * k) * u32::from(factor_bits) / 8 / WARPS_IN_A_GROUP;
            multiply_adds /= WARPS_IN_A_GROUP;
        }
        let inputs = self.inputs(if asynchronous { &instruction.operands } else { instruction.sources() });
        let outputs =
            registers_in(instruction.operand(0)).into_iter().map(|register| self.overwrite(register)).collect_vec();
        let matrix =
            Matrix { multiply_adds, factor_bits, shared_bytes, asynchronous, inputs, outputs, span: self.span };
        self.emit(Stmt::Matrix(Box::new(matrix)));
        Ok(())
    }

    /// `ldmatrix` and `stmatrix`. Each of the first lanes gives a row's address, and every lane gets two elements of
    /// each matrix. Compilers move indices this way too, so the values follow in accesses of their own.
    pub(super) fn move_matrices(&mut self, instruction: &Instruction) -> Fallible<()> {
        let loads = instruction.op == Op::LoadMatrix;
        let (data, address) = (instruction.operand(usize::from(!loads)), instruction.operand(usize::from(loads)));
        let mut rows = self.place_in(address, StateSpace::Shared)?;
        rows.address = self.keep(rows.address);
        let access = self.access(&rows, ROW_BYTES, &[])?;
        let has_row = if data.parts().len() < 4 { lane().below(ROWS * data.parts().len() as i64) } else { 1.into() };
        self.when(has_row.free(), &|lowering| {
            lowering.emit(if loads {
                Stmt::Load(access.clone(), Vec::new())
            } else {
                Stmt::Store(access.clone(), Vec::new())
            });
            Ok(())
        })?;
        // A lane's elements lie side by side in a row, or one above the other if the matrix is transposed.
        let (group, member) = (lane() >> 2, lane() & 3);
        let (int, pieces) = match instruction.has("trans") {
            false => (Int::U32, vec![(group, member * 4)]),
            true => (Type::U16.int(), (0..2).map(|half| (member.clone() * 2 + half, group.clone() * 2)).collect_vec()),
        };
        for (matrix, register) in (0..).zip(data.parts()) {
            let mut whole = if loads { 0.into() } else { self.word(register, Type::U32)? };
            for (half, (row, column)) in (0..).zip(pieces.clone()) {
                let (mut place, start, value) = (rows.clone(), self.temporary(), self.temporary());
                self.emit(Stmt::Shuffle {
                    members: Expr::Const(0),
                    result: start,
                    value: rows.address.clone(),
                    lane: (row + matrix * ROWS).free(),
                    unseen: true,
                });
                place.address = (Word(Expr::Var(start)) + column).free();
                if loads {
                    self.peek(&place, int, value)?;
                    whole = whole | Word(Expr::Var(value)) << (16 * half);
                } else {
                    self.poke(&place, int, whole.clone().field(16 * half, int).free())?;
                }
            }
            if loads {
                self.write(register, whole.free(), Int::U32)?;
            }
        }
        Ok(())
    }

    /// `wmma.load` and `wmma.store`, which ptxas splits into accesses of 8 rows, with four lanes to a row.
    pub(super) fn move_fragment(&mut self, instruction: &Instruction) -> Fallible<()> {
        let loads = instruction.op == Op::LoadFragment;
        let (data, address) = (instruction.operand(usize::from(!loads)), instruction.operand(usize::from(loads)));
        let shape =
            instruction.qualifiers().find_map(shape).filter(|sizes| sizes.iter().all(|size| size.is_power_of_two()));
        let Some([m, n, k]) = shape else { return self.not_understood(instruction) };
        let factor = instruction.choice(&[("a", [m, k]), ("b", [k, n])]);
        let [height, width] = factor.unwrap_or([m, n]).map(i64::from);
        let (rows, length) = if instruction.has("col") { (width, height) } else { (height, width) };
        let bits = i64::from(instruction.ty().bits);
        let row_bytes = length * bits / 8;
        // An accumulator's lane holds two neighbours, and a factor's lane a word.
        let lane_bytes =
            if factor.is_some() { bits.max(32) / 8 } else { bits / 4 }.clamp(1, 16).min((row_bytes / 4).max(1));
        let stride = self.word(instruction.operands.get(2).unwrap_or(&Operand::Integer(length)), Type::U32)?;
        let stride = Word(self.keep((stride * bits / 8).free()));
        let own = Word(self.keep(((lane() >> 2) * stride.clone() + (lane() & 3) * lane_bytes).instruction(Int::I64)));
        let corners = (0..row_bytes)
            .step_by(4 * lane_bytes as usize)
            .flat_map(|column| (0..rows).step_by(8).map(move |row| (row, column)));
        let corners = corners.take(32).collect_vec();
        let (registers, value) = (registers_in(data), Expr::Opaque(Vec::new(), self.span));
        self.each_way(instruction, address, &|lowering, place, hints| {
            let mut first = place.plus(own.clone());
            first.address = lowering.keep(first.address);
            for (index, &(row, column)) in corners.iter().enumerate() {
                let access =
                    lowering.access(&first.plus(stride.clone() * row).plus(column), lane_bytes as u8, hints)?;
                let own = registers.iter().skip(index).step_by(corners.len());
                let stmt = match loads {
                    true => Stmt::Load(
                        access,
                        own.map(|&register| Field { offset: 0, int: None, value: lowering.overwrite(register) })
                            .collect_vec(),
                    ),
                    false => {
                        let value = own
                            .map(|&register| Expr::Var(lowering.registers[register].var))
                            .next()
                            .unwrap_or(value.clone());
                        Stmt::Store(access, vec![Field { offset: 0, int: None, value }])
                    }
                };
                lowering.emit(stmt);
            }
            Ok(())
        })
    }
}
