//! An entry with its calls inlined and its names resolved, as a graph of basic blocks.

use super::opcode::Op;
use super::syntax::{self, Declaration, SourceLine};
use super::types::Type;
use crate::collect::Collect;
use crate::diagnostic::Span;

pub type Instruction<'a> = syntax::Instruction<'a, Name<'a>>;
pub type Operand<'a> = syntax::Operand<Name<'a>>;

#[derive(Default)]
pub struct Code<'a> {
    /// It starts at the first, to which nothing branches.
    pub blocks: Vec<Block<'a>>,
    /// An entry's parameters come first, or an `asm` statement's operands.
    pub registers: Vec<Type>,
    /// Those in memory that it names.
    pub variables: Vec<Declaration>,
    /// How many it was made from, counting each call's.
    pub statements: usize,
    /// The user's own line for each instruction that has an address.
    pub origins: Vec<(Span, SourceLine<'a>)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Name<'a> {
    Register(usize),
    /// Its bytes are held in 64-bit registers, from this one on.
    Parameter(usize),
    Variable(usize),
    /// `%tid.x` and its like.
    Special(&'a str),
}

#[derive(Default)]
pub struct Block<'a> {
    pub instructions: Vec<Instruction<'a>>,
    pub end: End<'a>,
    /// ptxas may not unroll the loop that it heads.
    pub is_rolled: bool,
    /// Of its label, or of the branch that ends it.
    pub span: Span,
}

#[derive(Clone, Default)]
pub enum End<'a> {
    #[default]
    Finish,
    Trap,
    Jump(usize),
    /// To the first block if the guard holds, or else to the second.
    Branch(Operand<'a>, [usize; 2]),
    Indexed(Operand<'a>, Vec<usize>),
}

/// How many jumps in a row are followed, which also ends a cycle of them.
const JUMPS: usize = 8;

impl Name<'_> {
    pub fn variable(self) -> Option<usize> {
        if let Self::Variable(variable) = self { Some(variable) } else { None }
    }
}

impl End<'_> {
    pub fn targets(&self) -> &[usize] {
        match self {
            Self::Finish | Self::Trap => &[],
            Self::Jump(target) => std::slice::from_ref(target),
            Self::Branch(_, targets) => targets,
            Self::Indexed(_, targets) => targets,
        }
    }
}

impl<'a> Code<'a> {
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction<'a>> {
        self.blocks.iter().flat_map(|block| &block.instructions)
    }

    /// Sends branches past blocks that only jump, and makes each failed assertion a guarded trap where it is tested.
    pub fn simplify(&mut self) {
        for index in 0..self.blocks.len() {
            let End::Branch(guard, targets) = self.blocks[index].end.clone() else { continue };
            let targets = targets.map(|target| self.past_empty_blocks(target));
            let trapping = (0..2).find_map(|side| Some((side, self.trap_after(targets[side])?)));
            let block = &mut self.blocks[index];
            let Some((side, span)) = trapping else {
                block.end = End::Branch(guard, targets);
                continue;
            };
            let guard = Some(if side == 0 { guard } else { negated(guard) });
            let (types, operands) = (Vec::new(), Vec::new());
            block.instructions.push(Instruction { op: Op::Trap, word: "trap", types, guard, operands, span });
            block.end = End::Jump(targets[1 - side]);
        }
        self.empty_unreached_blocks();
    }

    fn empty_unreached_blocks(&mut self) {
        let (mut is_reached, mut pending) = (vec![false; self.blocks.len()], vec![0]);
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut is_reached[index], true) {
                pending.extend(self.blocks[index].end.targets());
            }
        }
        for (block, _) in self.blocks.iter_mut().zip(is_reached).filter(|(_, is_reached)| !is_reached) {
            *block = Block::default();
        }
    }

    /// This block, and those that it jumps on to.
    fn jumps_from(&self, first: usize) -> impl Iterator<Item = usize> {
        let next = |&index: &usize| if let End::Jump(next) = self.blocks[index].end { Some(next) } else { None };
        std::iter::successors(Some(first), next).take(JUMPS)
    }

    fn past_empty_blocks(&self, first: usize) -> usize {
        let works = |block: &Block| !block.instructions.is_empty() || !matches!(block.end, End::Jump(_));
        self.jumps_from(first).find(|&index| works(&self.blocks[index])).unwrap_or(first)
    }

    fn trap_after(&self, first: usize) -> Option<Span> {
        let mut blocks = self.jumps_from(first).map(|index| &self.blocks[index]);
        blocks.find(|block| matches!(block.end, End::Trap)).map(|block| block.span)
    }
}

fn negated(guard: Operand) -> Operand {
    match guard {
        Operand::Name(name, _) => Operand::Not(name),
        Operand::Not(name) => Operand::Name(name, 0),
        constant => Operand::Integer((constant == Operand::Integer(0)).into()),
    }
}

/// The registers in an operand.
pub fn registers_in(operand: &Operand) -> Vec<usize> {
    let register = |name: &Name| if let Name::Register(register) = *name { Some(register) } else { None };
    operand.names().into_iter().filter_map(register).collect_vec()
}
