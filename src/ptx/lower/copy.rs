//! Asynchronous copies, and the tensor maps that describe some of them.

use super::Lowering;
use super::hints::without_policy;
use super::memory::Place;
use super::parameters::Read;
use super::word::{Word, not};
use crate::ir::fold::unary;
use crate::ir::{Axis, Direction, Expr, Field, Int, Stmt, TensorCopy, UnaryOp};
use crate::ptx::code::{Instruction, Operand, registers_in};
use crate::ptx::syntax::StateSpace;
use crate::ptx::types::Type;
use crate::ptx::{Fallible, tensor_map};

/// The bytes of each element type that `tensormap.replace` numbers, one hexadecimal digit each from the right.
const ELEMENT_SIZES: i64 = 0x4_4284_4288_4421;

/// The global side of a bulk copy.
struct Tensor {
    base: Expr,
    element_bytes: Expr,
    axes: Vec<Axis>,
}

impl Lowering<'_> {
    /// `cp.async`. A fourth operand gives the bytes to read, or says to read none; zeros fill the rest.
    pub(super) fn async_copy(&mut self, instruction: &Instruction) -> Fallible<()> {
        let Expr::Const(bytes @ (4 | 8 | 16)) = self.read(instruction.operand(2), Type::U32)? else {
            return self.fail("an asynchronous copy takes a constant 4, 8 or 16 bytes");
        };
        let to = self.place_in(instruction.operand(0), StateSpace::Shared)?;
        let from = self.place_in(instruction.operand(1), StateSpace::Global)?;
        let is_predicate =
            |operand| registers_in(operand).iter().any(|&register| self.code.registers[register] == Type::PREDICATE);
        let (reads, read) = match without_policy(instruction).get(3) {
            Some(ignores) if is_predicate(ignores) => (not(self.read(ignores, Type::PREDICATE)?), Expr::Const(bytes)),
            Some(size) => self.read(size, Type::S32).map(|size| (size.clone(), size))?,
            None => (Expr::Const(1), Expr::Const(bytes)),
        };
        if !matches!(reads, Expr::Const(1..)) {
            let access = self.access(&to, bytes as u8, &[])?;
            self.emit(Stmt::zero_fill(access));
        }
        let hints = self.hints(instruction)?;
        self.when(reads, &|lowering| {
            lowering.cases(&hints, &|lowering, hints| {
                let (from, to) = (lowering.access(&from, bytes as u8, hints)?, lowering.access(&to, bytes as u8, &[])?);
                lowering.emit(Stmt::AsyncLoad { from, to, read: read.clone() });
                Ok(())
            })
        })
    }

    /// `cp.async.bulk` of a run of bytes.
    pub(super) fn bulk_copy(&mut self, instruction: &Instruction) -> Fallible<()> {
        let size = if instruction.has("prefetch") { 1 } else { 2 };
        let bytes = self.read(instruction.operand(size), Type::U32)?;
        let Some(side) = instruction.spaces().position(|space| space == StateSpace::Global) else {
            self.note_cluster();
            return self.complete_bytes(instruction.operand(3), Word(bytes));
        };
        let base = self.place_in(instruction.operand(side), StateSpace::Global)?.address;
        let axis = Axis { size: bytes.clone(), stride: Expr::Const(1), start: Expr::Const(0), length: bytes };
        self.move_box(instruction, side, 3, Tensor { base, element_bytes: Expr::Const(1), axes: vec![axis] })
    }

    /// `cp.async.bulk.tensor`, whose global side is `[map, {x, y}]`.
    pub(super) fn tensor_copy(&mut self, instruction: &Instruction) -> Fallible<()> {
        let side = instruction.spaces().position(|space| space == StateSpace::Global).unwrap_or(0);
        let operand = instruction.operand(side);
        let starts = operand.parts().get(1).map_or(&[][..], Operand::parts);
        if !(1..=tensor_map::MOST_AXES).contains(&starts.len()) {
            return self.fail("a tensor copy takes a map and from 1 to 5 coordinates, as in `[map, {x, y}]`");
        }
        let map = self.places(operand, None)?;
        let read = Read { bytes: tensor_map::BYTES as u8, is_float: false, map_axes: Some(starts.len()) };
        map.iter().for_each(|(_, place)| self.note_read(place, read));
        let element_bytes = self.map_field(&map, tensor_map::ELEMENT_BYTES, Int::U32)?;
        let mut axes = Vec::new();
        for (axis, start) in (0..).zip(starts) {
            axes.push(Axis {
                size: self.map_field(&map, tensor_map::SIZES + 4 * axis, Int::U32)?,
                stride: match axis {
                    0 => element_bytes.clone(),
                    _ => self.map_field(&map, tensor_map::STRIDES + 8 * (axis - 1), Int::I64)?,
                },
                start: self.read(start, Type::S32)?,
                length: self.map_field(&map, tensor_map::BOX + 4 * axis, Int::U32)?,
            });
        }
        let base = self.map_field(&map, tensor_map::BASE, Int::I64)?;
        self.move_box(instruction, side, 2, Tensor { base, element_bytes, axes })
    }

    fn map_field(&mut self, map: &[(Expr, Place)], offset: i64, int: Int) -> Fallible<Expr> {
        let field = self.temporary();
        self.cases(map, &|lowering, place| lowering.peek(&place.plus(offset), int, field))?;
        Ok(Expr::Var(field))
    }

    /// `side` is the place of the global operand, and `barrier` that of a load's barrier.
    fn move_box(&mut self, instruction: &Instruction, side: usize, barrier: usize, tensor: Tensor) -> Fallible<()> {
        let direction = match side {
            _ if instruction.has("prefetch") => Direction::ToL2,
            0 if instruction.has("reduce") => Direction::ReduceToGlobal,
            0 => Direction::ToGlobal,
            _ => {
                let (array, offset) = self.shared_address(instruction.operand(barrier))?;
                Direction::ToShared(array, offset)
            }
        };
        let (array, offset) = match direction {
            Direction::ToL2 => (0, Expr::Const(0)),
            _ => self.shared_address(instruction.operand(usize::from(side == 0)))?,
        };
        if instruction.has("multicast::cluster") {
            // Each other block that it goes to sends as much to this one.
            self.note_cluster();
            let blocks = unary(UnaryOp::PopCount, Int::U32, self.read(instruction.operand(barrier + 1), Type::U16)?);
            let bytes = tensor
                .axes
                .iter()
                .fold(Word(tensor.element_bytes.clone()), |all, axis| all * Word(axis.length.clone()));
            self.complete_bytes(instruction.operand(barrier), bytes * (Word(blocks) - 1))?;
        }
        let (Tensor { base, element_bytes, axes }, span) = (tensor, self.span);
        let copy = TensorCopy { direction, base, element_bytes, axes, array, offset, hints: Vec::new(), span };
        let hints = self.hints(instruction)?;
        self.cases(&hints, &|lowering, hints| {
            lowering.emit(Stmt::TensorCopy(Box::new(TensorCopy { hints: hints.clone(), ..copy.clone() })));
            Ok(())
        })
    }

    /// `tensormap.replace`, with which a kernel builds a map of its own.
    pub(super) fn replace_in_map(&mut self, instruction: &Instruction) -> Fallible<()> {
        let arrays = [
            ("global_address", (tensor_map::BASE, 0, Type::B64)),
            ("elemtype", (tensor_map::ELEMENT_BYTES, 0, Type::U32)),
            ("global_stride", (tensor_map::STRIDES, 8, Type::B64)),
            ("global_dim", (tensor_map::SIZES, 4, Type::U32)),
            ("box_dim", (tensor_map::BOX, 4, Type::U32)),
        ];
        // The other fields say how a box is laid out in shared memory.
        let Some((start, step, ty)) = instruction.choice(&arrays) else { return Ok(()) };
        let axis = if step == 0 { 0.into() } else { self.word(instruction.operand(1), Type::U32)? };
        let mut value = self.word(instruction.operand(1 + usize::from(step > 0)), ty)?;
        if instruction.has("elemtype") {
            value = (Word::from(ELEMENT_SIZES) >> (value * 4)) & 15;
        }
        let places = self.places(instruction.operand(0), instruction.spaces().next())?;
        self.cases(&places, &|lowering, map| {
            lowering.poke(&map.plus(axis.clone() * step + start), ty.int(), value.clone().free())
        })
    }

    /// `tensormap.cp_fenceproxy`: the warp copies a map from shared to global memory, four bytes a lane.
    pub(super) fn publish_map(&mut self, instruction: &Instruction) -> Fallible<()> {
        let own = || super::special::lane() * 4;
        let to = self.place_in(instruction.operand(0), StateSpace::Global)?.plus(own());
        let from = self.place_in(instruction.operand(1), StateSpace::Shared)?.plus(own());
        let value = self.temporary();
        self.peek(&from, Int::U32, value)?;
        let access = self.access(&to, 4, &[])?;
        self.emit(Stmt::Store(access, vec![Field { offset: 0, int: Some(Int::U32), value: Expr::Var(value) }]));
        Ok(())
    }
}
