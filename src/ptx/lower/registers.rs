//! Reads and writes operands.
//!
//! A register holds bits, but its variable holds them extended by sign or by zeros. Each keeps the form of the first
//! value that it is given, so most instructions need no cast.

use super::Lowering;
use super::word::{Word, cast, fits, not};
use crate::collect::Collect;
use crate::ir::{Expr, Float, Int, Stmt, Var};
use crate::ptx::Fallible;
use crate::ptx::code::{Code, Instruction, Name, Operand, registers_in};
use crate::ptx::types::{Class, Type};

/// A type in which 0 and 1 fit every other.
pub const TRUTH: Int = Int { bits: 8, signed: false };

#[derive(Clone, Copy)]
pub struct Register {
    pub var: Var,
    pub form: Option<Int>,
    /// Its value, and the block that gave it.
    pub constant: Option<(i64, usize)>,
    /// Several blocks write it, so a constant holds only within its own.
    is_shared: bool,
    /// In an `asm` statement, the kernel's array that it is an address in.
    pub array: Option<usize>,
}

impl Register {
    /// The first `given` have values at the start.
    pub fn all(code: &Code, given: usize, first_variable: u32) -> Vec<Self> {
        let new = |index| Self { var: Var(index), form: None, constant: None, is_shared: false, array: None };
        let mut registers = (first_variable..).take(code.registers.len()).map(new).collect_vec();
        let mut writers = vec![Some(0); given];
        writers.resize(registers.len(), None);
        for (index, block) in code.blocks.iter().enumerate() {
            for register in block.instructions.iter().filter_map(Instruction::destination).flat_map(registers_in) {
                registers[register].is_shared |= writers[register].replace(index).is_some_and(|other| other != index);
            }
        }
        registers
    }
}

impl Type {
    /// How a value of this type is held.
    pub(super) fn int(self) -> Int {
        match self.class {
            Class::Predicate => TRUTH,
            class => Int { bits: self.width().clamp(8, 64), signed: class == Class::Signed && self.elements == 1 },
        }
    }

    /// The type to work in where the sign does not change the result's bits. Most indices are signed.
    pub(super) fn signless(self) -> Self {
        let is_integer = matches!(self.class, Class::Bits | Class::Unsigned) && self.elements == 1;
        if is_integer { Self { class: Class::Signed, ..self } } else { self }
    }

    pub(super) fn unsigned(self) -> Self {
        Self::scalar(Class::Unsigned, self.width())
    }

    /// Of one element, if its values are computed.
    pub(super) fn format(self) -> Option<Float> {
        match (self.class, self.bits) {
            (Class::Float, 16) => Some(Float::Half),
            (Class::BrainFloat, _) => Some(Float::Bfloat16),
            (Class::Float | Class::TensorFloat, 32) => Some(Float::Single),
            (Class::Float, _) => Some(Float::Double),
            _ => None,
        }
    }
}

impl Lowering<'_> {
    /// The form that a register's variable has, which is settled now if it had none.
    fn form(&mut self, register: usize, signed: bool) -> Int {
        let ty = self.code.registers[register];
        let form = if ty.class == Class::Predicate { TRUTH } else { Int { signed, ..ty.int() } };
        *self.registers[register].form.get_or_insert(form)
    }

    /// A register's value, and its form.
    pub(super) fn register(&mut self, index: usize) -> (Expr, Int) {
        let (Register { var, constant, is_shared, .. }, form) = (self.registers[index], self.form(index, true));
        match constant {
            Some((value, block)) if block == self.block || !is_shared => (Expr::Const(value), form),
            _ => (Expr::Var(var), form),
        }
    }

    /// An operand's value, in the form of `ty`.
    pub(super) fn read(&mut self, operand: &Operand, ty: Type) -> Fallible<Expr> {
        let real = |value: f64, bits: i64| Expr::Const(ty.int().wrap(ty.format().map_or(bits, |to| to.encode(value))));
        Ok(match *operand {
            Operand::Name(Name::Register(register), 0) => {
                let (value, form) = self.register(register);
                cast(value, form, ty.int())
            }
            Operand::Name(Name::Special(name), 0) => self.special(name, ty.int()),
            Operand::Name(name @ (Name::Register(_) | Name::Special(_)), offset) => {
                (self.word(&Operand::Name(name, 0), ty)? + offset).to(ty.int())
            }
            Operand::Name(Name::Variable(variable), offset) => {
                (Word::from(self.memory.addresses[variable]) + offset).to(ty.int())
            }
            Operand::Name(Name::Parameter(first), offset) => (Word::from(first as i64 * 8) + offset).to(ty.int()),
            Operand::Not(name) => not(self.read(&Operand::Name(name, 0), Type::PREDICATE)?),
            Operand::Integer(value) if ty.class == Class::Predicate => Expr::Const((value != 0).into()),
            Operand::Integer(value) => Expr::Const(ty.int().wrap(value)),
            Operand::Single(bits) => real(f32::from_bits(bits).into(), bits.into()),
            Operand::Double(bits) => real(f64::from_bits(bits), bits as i64),
            Operand::List(ref parts) if parts.len() == 1 => self.read(&parts[0], ty)?,
            _ => return self.fail("expected a register or a number among this instruction's operands"),
        })
    }

    pub(super) fn word(&mut self, operand: &Operand, ty: Type) -> Fallible<Word> {
        self.read(operand, ty).map(Word)
    }

    /// The operands that follow the destination, each in the form of `ty`.
    pub(super) fn sources<const N: usize>(&mut self, instruction: &Instruction, ty: Type) -> Fallible<[Word; N]> {
        let mut words = std::array::from_fn(|_| Word::from(0));
        for (index, word) in (1..).zip(&mut words) {
            *word = self.word(instruction.operand(index), ty)?;
        }
        Ok(words)
    }

    /// The type in which to move bits of type `ty` to or from this operand, with no cast if that can be.
    pub(super) fn as_held(&self, operand: &Operand, ty: Type) -> Type {
        match registers_in(operand).first().and_then(|&register| self.registers[register].form) {
            _ if ty.class == Class::Predicate => ty,
            Some(Int { bits, signed }) if bits == ty.width() => {
                Type::scalar(if signed { Class::Signed } else { Class::Unsigned }, bits)
            }
            None if ty.width() >= 32 => ty.signless(),
            _ => ty,
        }
    }

    /// The register that an operand names, or `None` for `_`.
    fn destination(&self, operand: &Operand) -> Fallible<Option<usize>> {
        match operand {
            Operand::Name(Name::Register(register), 0) => Ok(Some(*register)),
            Operand::Sink => Ok(None),
            Operand::List(parts) if parts.len() == 1 => self.destination(&parts[0]),
            _ => self.fail("this instruction's result must go to a register"),
        }
    }

    /// Gives a register a value whose form is `int`.
    pub(super) fn write(&mut self, operand: &Operand, value: Expr, int: Int) -> Fallible<()> {
        let Some(register) = self.destination(operand)? else { return Ok(()) };
        let value =
            cast(value, int, self.form(register, int.signed || int.bits < self.code.registers[register].width()));
        let var = self.overwrite(register);
        if let (Expr::Const(constant), false) = (&value, self.is_guarded) {
            self.registers[register].constant = Some((*constant, self.block));
        }
        self.emit(Stmt::Assign(var, value));
        Ok(())
    }

    /// Writes the parts of `{a, b}` or `a|b` at once. Values that have no part to go to are dropped.
    pub(super) fn write_parts(&mut self, operand: &Operand, mut values: Vec<(Expr, Int)>) -> Fallible<()> {
        values.truncate(operand.parts().len());
        let (written, mut overlaps) = (self.inputs(std::slice::from_ref(operand)), false);
        for (value, _) in values.iter().skip(1) {
            value.each_variable(&mut |var| overlaps |= written.contains(&Expr::Var(var)));
        }
        if overlaps {
            values = values.into_iter().map(|(value, int)| (self.keep(value), int)).collect_vec();
        }
        operand.parts().iter().zip(values).try_for_each(|(part, (value, int))| self.write(part, value, int))
    }

    /// The variable in which a statement is to leave an operand's new value, whose form is `int`.
    pub(super) fn result(&mut self, operand: &Operand, int: Int) -> Fallible<Var> {
        let Some(register) = self.destination(operand)? else { return Ok(self.temporary()) };
        let (form, var) = (self.form(register, int.signed), self.overwrite(register));
        if !fits(int, form) {
            self.conversions.push(Stmt::Assign(var, cast(Expr::Var(var), int, form)));
        }
        Ok(var)
    }

    /// A register's variable, of whose value nothing is known from here on.
    pub(super) fn overwrite(&mut self, register: usize) -> Var {
        self.registers[register].constant = None;
        self.registers[register].var
    }

    /// What is worked out from an address in an array is in the same array.
    pub(super) fn pass_array_on(&mut self, instruction: &Instruction) {
        let values = instruction.sources().iter().filter(|source| !matches!(source, Operand::Address(_)));
        if let Some(array) = values.flat_map(registers_in).find_map(|register| self.registers[register].array) {
            for register in instruction.destination().map(registers_in).unwrap_or_default() {
                self.registers[register].array = Some(array);
            }
        }
    }

    /// Applies an operation to each element of the packed sources, or to the one that they have.
    pub(super) fn elementwise(
        &mut self,
        sources: &[Operand],
        ty: Type,
        operation: &dyn Fn(Vec<Expr>) -> Expr,
    ) -> Fallible<Vec<Expr>> {
        let values = sources.iter().map(|source| self.read(source, ty)).try_collect_vec()?;
        if ty.elements == 1 {
            return Ok(vec![operation(values)]);
        }
        let element =
            |value: &Expr, index: u8| Word(value.clone()).field(i64::from(index * ty.bits), ty.element().int()).0;
        Ok((0..ty.elements)
            .map(|index| operation(values.iter().map(|value| element(value, index)).collect_vec()))
            .collect_vec())
    }
}

/// Joins elements of so many bits each, the first lowest.
pub fn pack(elements: Vec<Expr>, bits: u8) -> Word {
    let placed = (0..)
        .zip(elements)
        .map(|(index, element)| (Word(element) & Word::ones(i64::from(bits))) << (index * i64::from(bits)));
    placed.fold(Word::from(0), |all, element| all | element)
}
