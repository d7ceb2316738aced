//! Which memories the generic address in each register may point into, wherever in the code it is read.

use super::code::{Code, Instruction, Name, Operand, registers_in};
use super::opcode::{Arithmetic, Bitwise, Op};
use super::syntax::StateSpace;
use crate::collect::Collect;

/// A set of the constants below.
pub type Spaces = u8;

/// A number, or a pointer to global memory.
pub const PLAIN: Spaces = 1;
pub const SHARED: Spaces = 2;
pub const LOCAL: Spaces = 4;
pub const PARAMETER: Spaces = 8;

pub fn of(space: StateSpace) -> Spaces {
    match space {
        StateSpace::Shared => SHARED,
        StateSpace::Local => LOCAL,
        StateSpace::Parameter => PARAMETER,
        _ => PLAIN,
    }
}

/// How an instruction's result follows from its sources.
#[derive(Clone, Copy)]
enum Rule {
    Is(Spaces),
    /// It is one of them.
    Copy,
    /// A pointer plus a number is a pointer of the same kind.
    Sum,
    Difference,
    /// It may be a plain number, or a part of one of them.
    Mix,
}

struct Flow {
    rule: Rule,
    from: Vec<usize>,
    to: Vec<usize>,
}

/// `given` holds the sets of the first registers, which have values at the start.
pub fn analyse(code: &Code, given: &[Spaces]) -> Vec<Spaces> {
    // One more register stands for all of memory, and another for any constant.
    let (memory, constant) = (code.registers.len(), code.registers.len() + 1);
    let mut sets = given.to_vec();
    sets.resize(memory, 0);
    sets.extend([PLAIN, PLAIN]);
    let flows = code.instructions().map(|instruction| flow(instruction, memory, constant)).collect_vec();
    let mut readers = vec![Vec::new(); sets.len()];
    for (index, flow) in flows.iter().enumerate() {
        flow.from.iter().for_each(|&register| readers[register].push(index));
    }
    let mut pending = (0..flows.len()).rev().collect_vec();
    while let Some(index) = pending.pop() {
        let result = flows[index].result(&sets);
        for &register in &flows[index].to {
            if result & !sets[register] != 0 {
                sets[register] |= result;
                pending.extend(&readers[register]);
            }
        }
    }
    sets
}

impl Flow {
    fn result(&self, sets: &[Spaces]) -> Spaces {
        let sources = || self.from.iter().map(|&register| sets[register]);
        let any = sources().fold(0, |all, set| all | set);
        match self.rule {
            Rule::Is(set) => set,
            Rule::Copy => any,
            Rule::Sum => any & !PLAIN | sources().fold(PLAIN, |all, set| all & set),
            Rule::Difference if sources().skip(1).any(|set| set & !PLAIN != 0) => any | PLAIN,
            Rule::Difference => sources().next().unwrap_or(PLAIN),
            Rule::Mix => any | PLAIN,
        }
    }
}

fn flow(instruction: &Instruction, memory: usize, constant: usize) -> Flow {
    let holders = |operands: &[Operand]| -> Vec<usize> {
        let holder = |operand: &Operand| match operand.parts().first() {
            Some(&Operand::Name(Name::Parameter(first), _)) if matches!(operand, Operand::Address(_)) => vec![first],
            _ if matches!(operand, Operand::Address(_)) => vec![memory],
            _ => Some(registers_in(operand)).filter(|registers| !registers.is_empty()).unwrap_or(vec![constant]),
        };
        operands.iter().flat_map(holder).collect_vec()
    };
    let mut sources = instruction.sources();
    let mut to = instruction.destination().map(registers_in).unwrap_or_default();
    let rule = match instruction.op {
        Op::ConvertAddress if !instruction.has("to") => Rule::Is(instruction.spaces().next().map_or(PLAIN, of)),
        Op::ConvertAddress | Op::Compare => Rule::Is(PLAIN),
        Op::Store => {
            (to, sources) = (holders(&instruction.operands[..1]), &instruction.operands[1..2]);
            Rule::Copy
        }
        Op::Select | Op::MapAddress => {
            sources = &sources[..sources.len().saturating_sub(1)];
            Rule::Copy
        }
        Op::Move | Op::Load if to.len() == 1 => Rule::Copy,
        Op::Arithmetic(Arithmetic::Add) | Op::Bitwise(Bitwise::Or) => Rule::Sum,
        Op::Bitwise(Bitwise::And) if matches!(instruction.operand(2), Operand::Integer(..0)) => Rule::Sum,
        Op::Arithmetic(Arithmetic::Sub) => Rule::Difference,
        _ => Rule::Mix,
    };
    to.retain(|&register| register != constant);
    Flow { rule, from: holders(sources), to }
}
