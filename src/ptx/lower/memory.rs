//! Addresses, loads, stores and atomics.
//!
//! An address in shared or local memory, or among the parameters, is an offset. Its generic form lies in a window
//! below the first buffer.

use super::Lowering;
use super::parameters::Read;
use super::registers::TRUTH;
use super::warp::REDUCTIONS;
use super::word::Word;
use crate::collect::Collect;
use crate::diagnostic::Severity;
use crate::hint::Hint;
use crate::ir::{Access, Array, Atomic, AtomicOp, Expr, Field, FloatOp, Int, Known, Stmt, Var};
use crate::ptx::Fallible;
use crate::ptx::code::{Instruction, Name, Operand, registers_in};
use crate::ptx::opcode::Op;
use crate::ptx::spaces::{self, PLAIN};
use crate::ptx::syntax::StateSpace;
use crate::ptx::types::Type;

const WINDOW_BITS: i64 = 40;
/// In the order of their windows.
const WINDOWED: [StateSpace; 3] = [StateSpace::Shared, StateSpace::Local, StateSpace::Parameter];

/// Where the code's variables are. An `asm` statement has none, and no arrays of its own.
#[derive(Default)]
pub struct Layout {
    /// For each of the code's variables, an offset in its space, or a global pointer.
    pub addresses: Vec<i64>,
    /// The pointer to the words at which a cooperative launch's blocks meet.
    pub grid_barrier: i64,
    /// For each windowed space that the code uses, in the order of the kernel's arrays.
    pub arrays: Vec<(StateSpace, Array)>,
    /// Those that it has not used so far.
    pub unused: Vec<(StateSpace, Array)>,
}

impl Layout {
    fn array(&mut self, space: StateSpace) -> Option<usize> {
        self.arrays.extend(self.unused.extract_if(.., |(own, _)| *own == space));
        self.arrays.iter().position(|(own, _)| *own == space)
    }

    pub fn static_shared_bytes(&self) -> i64 {
        let shared = self.arrays.iter().chain(&self.unused).find(|(space, _)| *space == StateSpace::Shared);
        shared.map_or(0, |(_, array)| array.bytes.into())
    }

    fn is_inline(&self) -> bool {
        self.arrays.is_empty() && self.unused.is_empty()
    }
}

/// Lowers an access to one place, with one set of hints.
type Way<'w, L> = dyn Fn(&mut L, &Place, &[Hint]) -> Fallible<()> + 'w;

/// An address in one space.
#[derive(Clone)]
pub struct Place {
    pub space: StateSpace,
    pub address: Expr,
    /// The array that an `asm` statement's operand points into.
    array: Option<usize>,
}

impl Place {
    pub fn plus(&self, bytes: impl Into<Word>) -> Self {
        Self { address: (Word(self.address.clone()) + bytes).0, ..*self }
    }
}

fn window(space: StateSpace) -> i64 {
    WINDOWED.iter().position(|other| *other == space).map_or(0, |index| index as i64 + 1)
}

impl Lowering<'_> {
    /// `cvta`, `isspacep` and `mapa`.
    pub(super) fn address_arithmetic(&mut self, instruction: &Instruction) -> Fallible<()> {
        let (space, source) = (instruction.spaces().next().unwrap_or(StateSpace::Global), instruction.operand(1));
        let (address, result) = (self.word(source, Type::B64)?, instruction.operand(0));
        let start = if self.memory.is_inline() { 0 } else { window(space) << WINDOW_BITS };
        match instruction.op {
            Op::IsSpace => {
                let holder = self.places(&Operand::Address(vec![source.clone()]), None)?.into_iter().rev();
                let truth = holder.fold(Word::from(0), |rest, (is_here, place)| {
                    Word(is_here).choose(i64::from(place.space == space), rest)
                });
                self.write(result, truth.instruction(Int::I64), TRUTH)
            }
            Op::MapAddress => {
                self.note_cluster();
                self.write(result, address.0, Int::I64)
            }
            _ if instruction.has("to") => self.write(result, (address - start).free(), Int::I64),
            _ => self.write(result, (address + start).free(), Int::I64),
        }
    }

    pub(super) fn note_cluster(&mut self) {
        let message = "clusters are estimated: what a block sends to another in its cluster, it receives itself";
        self.remark(Severity::Warning, message);
    }

    /// Where an address may point, each with the condition that it does. A generic one has no `space`.
    pub(super) fn places(&mut self, operand: &Operand, space: Option<StateSpace>) -> Fallible<Vec<(Expr, Place)>> {
        let (Operand::Address(_), Some(base)) = (operand, operand.parts().first()) else {
            return self.fail("expected an address in brackets among this instruction's operands");
        };
        let (address, register) = (self.word(base, Type::B64)?, registers_in(base).first().copied());
        let array = register.and_then(|register| self.registers[register].array);
        let named = match *base {
            Operand::Name(Name::Variable(variable), _) => Some(self.code.variables[variable].space),
            Operand::Name(Name::Parameter(_), _) => Some(StateSpace::Parameter),
            _ => None,
        };
        if let Some(space) = named.or(space) {
            return Ok(vec![(Expr::Const(1), Place { space, address: address.0, array })]);
        }
        let possible = register.map_or(PLAIN, |register| self.spaces[register]);
        let mut places = Vec::new();
        for space in WINDOWED.into_iter().filter(|&space| possible & spaces::of(space) != 0) {
            let number = if self.memory.is_inline() { 0 } else { window(space) };
            let is_here = (address.clone() >> WINDOW_BITS).equals(number).free();
            places.push((is_here, Place { space, address: (address.clone() - (number << WINDOW_BITS)).free(), array }));
        }
        match places.last_mut() {
            Some(last) if possible & PLAIN == 0 => last.0 = Expr::Const(1),
            _ => places.push((Expr::Const(1), Place { space: StateSpace::Global, address: address.0, array })),
        }
        Ok(places)
    }

    /// An address that can only be in `space`, whether it is written as a generic one or not.
    pub(super) fn place_in(&mut self, operand: &Operand, space: StateSpace) -> Fallible<Place> {
        let mut place = self.places(operand, Some(space))?.remove(0).1;
        let is_wide = registers_in(operand).first().is_some_and(|&register| self.code.registers[register].bits == 64);
        if is_wide && WINDOWED.contains(&space) {
            place.address = Word(place.address).to(Int::U32);
        }
        Ok(place)
    }

    /// An array in shared memory, and an offset in it.
    pub(super) fn shared_address(&mut self, operand: &Operand) -> Fallible<(usize, Expr)> {
        let place = self.place_in(operand, StateSpace::Shared)?;
        Ok((self.array(&place)?, place.address))
    }

    fn array(&mut self, place: &Place) -> Fallible<usize> {
        let array = place.array.or_else(|| self.memory.array(place.space));
        array.map_or_else(|| self.fail("this address is not known to be in shared memory"), Ok)
    }

    pub(super) fn access(&mut self, place: &Place, bytes: u8, hints: &[Hint]) -> Fallible<Access> {
        let array = if WINDOWED.contains(&place.space) { Some(self.array(place)?) } else { None };
        let (address, unseen) = (place.address.clone(), place.space == StateSpace::Constant);
        let known = Known { fixed: self.is_fixed, ..Known::default() };
        Ok(Access { array, address, bytes, hints: hints.to_vec(), read_only: false, unseen, known, span: self.span })
    }

    /// One that moves values, but is not an instruction of its own.
    pub(super) fn unseen_access(&mut self, place: &Place, bytes: u8) -> Fallible<Access> {
        Ok(Access { unseen: true, ..self.access(place, bytes, &[])? })
    }

    /// Lowers an access once for each place and each set of hints that it may have.
    pub(super) fn each_way(&mut self, instruction: &Instruction, address: &Operand, body: &Way<Self>) -> Fallible<()> {
        let (places, hints) = (self.places(address, instruction.spaces().next())?, self.hints(instruction)?);
        self.cases(&places, &|lowering, place| lowering.cases(&hints, &|lowering, hints| body(lowering, place, hints)))
    }

    /// The type of each of the scalars that an access moves, and its width in all.
    fn shape(&self, instruction: &Instruction, data: &Operand) -> Fallible<(Type, u8)> {
        let ty = if instruction.ty().width() > 64 { Type::B64 } else { instruction.ty() };
        let bytes = instruction.access_bytes();
        if bytes > 32 || ty.bits < 8 || bytes != data.parts().len() * usize::from(ty.bytes()) {
            return self.fail(format!("the registers do not match the width of `{}`", instruction.word));
        }
        Ok((ty, bytes as u8))
    }

    /// The 64-bit register that holds the parameters' bytes at a constant address, and their place in it.
    fn parameter_at(&self, place: &Place) -> Option<(usize, i64)> {
        let (StateSpace::Parameter, &Expr::Const(address @ 0..)) = (place.space, &place.address) else { return None };
        let register = usize::try_from(address / 8).ok().filter(|&register| register < self.registers.len())?;
        Some((register, address % 8 * 8))
    }

    pub(super) fn note_read(&mut self, place: &Place, read: Read) {
        if let Some((word, bit)) = self.parameter_at(place) {
            self.reads.entry(word * 8 + bit as usize / 8).or_insert(read);
        }
    }

    fn parameter_word(&self, register: usize) -> Word {
        Word(Expr::Var(self.registers[register].var))
    }

    pub(super) fn load(&mut self, instruction: &Instruction) -> Fallible<()> {
        let data = instruction.operand(0);
        let (ty, bytes) = self.shape(instruction, data)?;
        self.each_way(instruction, instruction.operand(1), &|lowering, place, hints| {
            let mut fields = Vec::new();
            for (offset, part) in (0..bytes).step_by(ty.bytes().into()).zip(data.parts()) {
                let int = if ty.is_float() { ty } else { lowering.as_held(part, ty) }.int();
                lowering.note_read(
                    &place.plus(i64::from(offset)),
                    Read { bytes: ty.bytes(), is_float: ty.is_float(), map_axes: None },
                );
                match lowering.parameter_at(&place.plus(i64::from(offset))) {
                    Some((word, bit)) => {
                        lowering.write(part, lowering.parameter_word(word).field(bit, int).free(), int)?
                    }
                    None => fields.push(Field { offset, int: Some(int), value: lowering.result(part, int)? }),
                }
            }
            if !fields.is_empty() {
                let access = lowering.access(place, bytes, hints)?;
                lowering.emit(Stmt::Load(access, fields));
                lowering.acquire(instruction, place);
            }
            Ok(())
        })
    }

    /// What follows an acquiring access must not find older data in L1.
    fn acquire(&mut self, instruction: &Instruction, place: &Place) {
        let acquires = instruction.has("acquire") || instruction.has("acq_rel");
        if acquires && !instruction.has("cta") && place.space == StateSpace::Global {
            self.emit(Stmt::Fence);
        }
    }

    fn stored_fields(&mut self, data: &Operand, ty: Type) -> Fallible<Vec<Field<Expr>>> {
        let mut fields = Vec::new();
        for (index, part) in (0..).zip(data.parts()).filter(|(_, part)| **part != Operand::Sink) {
            let ty = if ty.is_float() { ty } else { self.as_held(part, ty) };
            fields.push(Field { offset: index * ty.bytes(), int: Some(ty.int()), value: self.read(part, ty)? });
        }
        Ok(fields)
    }

    pub(super) fn store(&mut self, instruction: &Instruction) -> Fallible<()> {
        let (ty, bytes) = self.shape(instruction, instruction.operand(1))?;
        let fields = self.stored_fields(instruction.operand(1), ty)?;
        self.each_way(instruction, instruction.operand(0), &|lowering, place, hints| {
            match place.space {
                StateSpace::Parameter if instruction.spaces().next().is_some() => {
                    return fields.iter().try_for_each(|field| lowering.store_parameter(place, field, ty));
                }
                // A generic address that is written through is not a parameter's.
                StateSpace::Parameter => {}
                _ => {
                    let access = lowering.access(place, bytes, hints)?;
                    lowering.emit(Stmt::Store(access, fields.clone()));
                }
            }
            Ok(())
        })
    }

    fn store_parameter(&mut self, place: &Place, field: &Field<Expr>, ty: Type) -> Fallible<()> {
        let Some((register, bit)) = self.parameter_at(&place.plus(i64::from(field.offset))) else {
            return self.fail("a parameter is written at a constant offset");
        };
        let (mask, value) = (Word::ones(i64::from(ty.width())) << bit, Word(field.value.clone()));
        let word = if ty.width() == 64 {
            value
        } else {
            self.parameter_word(register) & !mask.clone() | (value << bit) & mask
        };
        self.emit(Stmt::Assign(self.registers[register].var, word.free()));
        Ok(())
    }

    /// `atom`, and `red`, which returns nothing.
    pub(super) fn atomic(&mut self, instruction: &Instruction) -> Fallible<()> {
        let [address, first, rest @ ..] = instruction.sources() else { return self.not_understood(instruction) };
        let (ty, bytes) = self.shape(instruction, first)?;
        let data = if instruction.has("cas") { rest.first().unwrap_or(&Operand::Sink) } else { first };
        let is_whole = data.parts().len() == 1 && ty.elements == 1;
        let (op, operand) = match is_whole {
            true => (self.atomic_op(instruction, first)?, self.read(data, ty)?),
            false => (AtomicOp::Opaque, Expr::Opaque(self.inputs(std::slice::from_ref(data)), self.span)),
        };
        self.each_way(instruction, address, &|lowering, place, hints| {
            let results =
                instruction.destination().filter(|result| **result != Operand::Sink).map_or(&[][..], Operand::parts);
            let results = results.iter().map(|part| lowering.result(part, ty.int())).try_collect_vec()?;
            let (access, result) = (lowering.access(place, bytes, hints)?, results.first().copied());
            let atomic = Atomic { access, op: op.clone(), int: ty.int(), operand: operand.clone(), result };
            lowering.emit(Stmt::Atomic(Box::new(atomic)));
            results.iter().skip(1).for_each(|&other| lowering.emit(Stmt::Assign(other, Expr::Var(results[0]))));
            lowering.acquire(instruction, place);
            Ok(())
        })
    }

    fn atomic_op(&mut self, instruction: &Instruction, first: &Operand) -> Fallible<AtomicOp> {
        let on_floats = [("add", FloatOp::Add), ("min", FloatOp::Min), ("max", FloatOp::Max)];
        Ok(match (instruction.ty().format(), instruction.choice(&on_floats), instruction.choice(&REDUCTIONS)) {
            (Some(format), Some(op), _) => AtomicOp::Float(op, format),
            (None, _, Some(op)) => AtomicOp::Int(op),
            _ if instruction.has("cas") => AtomicOp::ExchangeIf(self.read(first, instruction.ty())?),
            _ if instruction.has("exch") => AtomicOp::Exchange,
            _ if instruction.has("inc") => AtomicOp::Increment,
            _ if instruction.has("dec") => AtomicOp::Decrement,
            _ => return self.not_understood(instruction),
        })
    }

    /// `st.async` and `red.async`, which count their bytes at a barrier.
    pub(super) fn async_store(&mut self, instruction: &Instruction) -> Fallible<()> {
        self.note_cluster();
        let (ty, bytes) = self.shape(instruction, instruction.operand(1))?;
        let place = self.place_in(instruction.operand(0), StateSpace::Shared)?;
        let (access, mut fields) = (self.access(&place, bytes, &[])?, self.stored_fields(instruction.operand(1), ty)?);
        // The values that arrive are another block's.
        fields.iter_mut().for_each(|field| field.int = None);
        self.emit(Stmt::Store(access, fields));
        self.complete_bytes(instruction.operand(2), i64::from(bytes).into())
    }

    pub(super) fn prefetch(&mut self, instruction: &Instruction) -> Fallible<()> {
        if instruction.has("L1") {
            self.remark(Severity::Note, "a prefetch to L1 is modelled as one to L2");
        }
        self.each_way(instruction, instruction.operand(0), &|lowering, place, hints| {
            if place.space == StateSpace::Global && !instruction.has("tensormap") {
                let access = lowering.access(place, 1, hints)?;
                lowering.emit(Stmt::Prefetch(access));
            }
            Ok(())
        })
    }

    /// A value from memory, with no instruction of its own.
    pub(super) fn peek(&mut self, place: &Place, int: Int, result: Var) -> Fallible<()> {
        let stmt = match self.parameter_at(place) {
            Some((word, bit)) => Stmt::Assign(result, self.parameter_word(word).field(bit, int).free()),
            None => Stmt::Load(
                self.unseen_access(place, int.bits / 8)?,
                vec![Field { offset: 0, int: Some(int), value: result }],
            ),
        };
        self.emit(stmt);
        Ok(())
    }

    /// Puts a value in memory, with no instruction of its own.
    pub(super) fn poke(&mut self, place: &Place, int: Int, value: Expr) -> Fallible<()> {
        let access = self.unseen_access(place, int.bits / 8)?;
        self.emit(Stmt::Store(access, vec![Field { offset: 0, int: Some(int), value }]));
        Ok(())
    }
}
