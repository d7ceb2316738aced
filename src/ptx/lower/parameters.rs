//! What an entry's parameters seem to hold, going by how it uses them. A launch can be guessed from that.

use super::entry::Lowered;
use super::word::Word;
use crate::collect::Collect;
use crate::ir::{
    BinaryOp, Builtin, Direction, Expr, Int, Kernel, MbarrierOp, Stmt, UnaryOp, Var, each_statement, each_statement_mut,
};
use crate::map::Map;
use crate::ptx::syntax::Function;
use crate::ptx::tensor_map::TensorMap;

const USUAL_BOX_BYTES: i64 = 8192;

/// How an entry reads a scalar of its parameters. Their bytes are numbered through all of their words.
#[derive(Clone, Copy)]
pub struct Read {
    pub bytes: u8,
    pub is_float: bool,
    /// It is a tensor map with this many axes.
    pub map_axes: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Pointer,
    /// Declared as a pointer, and never read.
    Null,
    Integer,
    /// An integer that is added to a block's index, so that a launch can go on from another.
    FirstBlock,
    Float,
    TensorMap {
        axes: usize,
    },
    /// Never read, and too wide or too deep in a struct to be a size.
    Unused,
}

pub struct Scalar {
    /// Its parameter, and its place in that.
    pub parameter: usize,
    pub offset: usize,
    pub bytes: u8,
    pub role: Role,
    /// The word that it lies in.
    word: usize,
}

/// What the kernel does with each variable's value, or with copies of it.
#[derive(Clone, Copy, Default)]
struct Use {
    is_added_to_an_address: bool,
    is_number: bool,
    is_float: bool,
    shifts_blocks: bool,
}

/// In the order of their bytes. Every parameter has at least one.
pub fn scalars(entry: &Function, lowered: &Lowered) -> Vec<Scalar> {
    let (uses, mut scalars, mut first_word) = (uses(&lowered.kernel), Vec::new(), 0);
    for (parameter, declared) in entry.parameters.iter().enumerate() {
        let (start, before, mut free) = (first_word * 8, scalars.len(), 0);
        for (at, read) in lowered.reads.iter().filter(|(at, _)| (start..start + declared.words() * 8).contains(at)) {
            let (offset, word) = (at - start, at / 8);
            if offset < free {
                continue;
            }
            let role = match read.map_axes {
                Some(axes) => Role::TensorMap { axes },
                None if read.is_float || declared.ty.is_float() || !declared.is_array && uses[word].is_float => {
                    Role::Float
                }
                None if !declared.is_array && uses[word].shifts_blocks => Role::FirstBlock,
                None if read.bytes < 8 => Role::Integer,
                None if declared.is_pointer || uses[word].is_added_to_an_address && !uses[word].is_number => {
                    Role::Pointer
                }
                None => Role::Integer,
            };
            free = offset + usize::from(read.bytes);
            scalars.push(Scalar { parameter, offset, bytes: read.bytes, role, word });
        }
        if scalars.len() == before {
            let role = match declared.ty.width() {
                _ if declared.is_pointer => Role::Null,
                32 if !declared.is_array && !declared.ty.is_float() => Role::Integer,
                _ => Role::Unused,
            };
            scalars.push(Scalar { parameter, offset: 0, bytes: declared.ty.bytes(), role, word: first_word });
        }
        first_word += declared.words();
    }
    scalars
}

fn uses(kernel: &Kernel) -> Vec<Use> {
    let count = kernel.variables as usize;
    let (mut terms, mut copies) = (vec![Vec::new(); count], vec![Vec::new(); count]);
    let (mut addresses, mut numbers, mut floats) = (Vec::new(), Vec::new(), Vec::new());
    let (mut is_block_index, mut shifts) = (vec![false; count], Vec::new());
    each_statement(&kernel.body, &mut |stmt| {
        if let Stmt::Assign(Var(var), value) = stmt {
            let names_block = |expr: &Expr| match bare(expr) {
                Expr::Var(Var(var)) => is_block_index[*var as usize],
                other => matches!(other, Expr::Builtin(Builtin::BlockIdx, _)),
            };
            if let Expr::Binary(BinaryOp::Add, Int { bits: 32, .. }, pair, _) = bare(value) {
                shifts
                    .extend((0..2).filter(|&side| names_block(&pair[side])).filter_map(|side| copied(&pair[1 - side])));
            }
            is_block_index[*var as usize] = names_block(value);
        }
        if let Stmt::Assign(Var(var), value) | Stmt::Shuffle { result: Var(var), value, .. } = stmt {
            add_terms(value, &mut terms[*var as usize]);
            copies[*var as usize].extend(copied(value));
        }
        let global = stmt.accesses().into_iter().filter(|access| access.array.is_none());
        global.for_each(|access| add_terms(&access.address, &mut addresses));
        if let Stmt::TensorCopy(copy) = stmt {
            add_terms(&copy.base, &mut addresses);
        }
        stmt.exprs().into_iter().for_each(|expr| add_factors(expr, &mut numbers, &mut floats));
    });
    let (addresses, numbers, floats) =
        (sources(addresses, &terms), sources(numbers, &copies), sources(floats, &copies));
    let shifts = sources(shifts, &copies);
    let of = |var: usize| Use {
        is_added_to_an_address: addresses[var],
        is_number: numbers[var],
        is_float: floats[var],
        shifts_blocks: shifts[var] && !numbers[var],
    };
    (0..count).map(of).collect_vec()
}

fn bare(expr: &Expr) -> &Expr {
    match expr {
        Expr::Fused(_, inner) | Expr::Unary(UnaryOp::Cast, _, inner) => bare(inner),
        _ => expr,
    }
}

fn copied(expr: &Expr) -> Option<usize> {
    if let Expr::Var(Var(var)) = bare(expr) { Some(*var as usize) } else { None }
}

/// The variables that an expression adds up, or chooses between.
fn add_terms(expr: &Expr, terms: &mut Vec<usize>) {
    let parts = match expr {
        Expr::Var(Var(var)) => return terms.push(*var as usize),
        Expr::Binary(BinaryOp::Add | BinaryOp::And | BinaryOp::Or, Int { bits: 64, .. }, ..) | Expr::Fused(..) => {
            expr.operands()
        }
        Expr::Binary(BinaryOp::Sub, ..) => &expr.operands()[..1],
        Expr::Select(_) => &expr.operands()[1..],
        _ => &[],
    };
    parts.iter().for_each(|part| add_terms(part, terms));
}

/// The variables that an expression treats as no pointer is treated, and those that it treats as floats.
fn add_factors(expr: &Expr, numbers: &mut Vec<usize>, floats: &mut Vec<usize>) {
    use BinaryOp::*;
    match expr {
        Expr::Binary(Mul | Div | Rem | Shl | Lt | Le | Min | Max, ..) => {
            numbers.extend(expr.operands().iter().filter_map(copied))
        }
        Expr::Float(op, ..) if op.takes_floats() => floats.extend(expr.operands().iter().filter_map(copied)),
        _ => {}
    }
    expr.operands().iter().for_each(|operand| add_factors(operand, numbers, floats));
}

/// Marks these variables, and all that they are made from.
fn sources(mut pending: Vec<usize>, made_from: &[Vec<usize>]) -> Vec<bool> {
    let mut marked = vec![false; made_from.len()];
    while let Some(var) = pending.pop() {
        if !std::mem::replace(&mut marked[var], true) {
            pending.extend(&made_from[var]);
        }
    }
    marked
}

/// An even share, among the loads that follow, of the first bytes that the kernel tells a barrier to expect.
pub fn box_bytes(kernel: &Kernel) -> i64 {
    let mut batches = Vec::new();
    each_statement(&kernel.body, &mut |stmt| match (stmt, batches.last_mut()) {
        (Stmt::Mbarrier(barrier), _) if let MbarrierOp::Arrive { bytes: Expr::Const(bytes @ 1..), .. } = barrier.op => {
            batches.push((bytes, 0));
        }
        (Stmt::TensorCopy(copy), Some((_, loads))) if matches!(copy.direction, Direction::ToShared(..)) => *loads += 1,
        _ => {}
    });
    batches.into_iter().find_map(|(bytes, loads)| bytes.checked_div(loads)).unwrap_or(USUAL_BOX_BYTES)
}

/// The same kernel with one variable for each scalar as its parameters. It starts by packing them into its words.
pub fn taking_scalars(lowered: Lowered, scalars: &[Scalar]) -> Kernel {
    let (mut kernel, shift) = (lowered.kernel, scalars.len() as u32);
    each_statement_mut(&mut kernel.body, &mut |stmt| {
        stmt.results_mut().into_iter().for_each(|var| var.0 += shift);
        stmt.exprs_mut().into_iter().for_each(|expr| renumber(expr, shift));
    });
    let mut words = Map::new();
    for (number, scalar) in
        (0..).zip(scalars).filter(|(_, it)| lowered.reads.contains_key(&(it.word * 8 + it.offset % 8)))
    {
        let word = words.entry(scalar.word).or_insert_with(|| Word::from(0));
        *word = word.clone() | Word(Expr::Var(Var(number))) << (scalar.offset % 8 * 8) as i64;
    }
    for scalar in scalars {
        let Role::TensorMap { axes } = scalar.role else { continue };
        let map = TensorMap::guess(axes, box_bytes(&kernel)).encode().unwrap_or_default();
        words.extend((scalar.word..).zip(map.as_chunks().0.iter().map(|word| i64::from_le_bytes(*word).into())));
    }
    kernel.body.splice(..0, words.into_iter().map(|(word, value)| Stmt::Assign(Var(word as u32 + shift), value.0)));
    Kernel { variables: kernel.variables + shift, ..kernel }
}

fn renumber(expr: &mut Expr, shift: u32) {
    match expr {
        Expr::Var(var) => var.0 += shift,
        _ => expr.operands_mut().iter_mut().for_each(|operand| renumber(operand, shift)),
    }
}
