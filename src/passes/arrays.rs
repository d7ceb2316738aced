//! Keeps a thread's arrays in registers where it can.

use super::tree::{Cell, Node, Unit, each, replace_each};
use crate::ir::{Expr, Space, Stmt, Var, fold};
use crate::map::Map;
use rustc_hash::FxHashMap;

/// An array that is larger than a thread's registers is in local memory, however it is indexed.
const REGISTER_BYTES: u32 = 255 * 4;

/// How an array is used.
#[derive(Default)]
struct Uses {
    /// By offset.
    cells: Map<u32, Cell>,
    /// An index is not a constant, or something other than a load or a store reaches it.
    is_indexed: bool,
    /// The same bytes are taken for scalars of different sizes.
    is_punned: bool,
}

/// Turns each array whose indices are all constant into variables. Returns whether there was one.
pub fn split_arrays(unit: &mut Unit, body: &mut Vec<Node>) -> bool {
    let mut variables = FxHashMap::<(usize, u32), (Var, Cell)>::default();
    let mut sizes = Vec::new();
    for (array, uses) in uses(unit, body) {
        let bytes = unit.kernel.arrays[array].bytes;
        if bytes > REGISTER_BYTES {
            unit.kernel.arrays[array].space = Space::Local;
        } else if !uses.is_indexed {
            unit.kernel.arrays[array].space = Space::Registers;
            if !uses.is_punned {
                variables
                    .extend(uses.cells.into_iter().map(|(offset, cell)| ((array, offset), (unit.variable(), cell))));
                sizes.push(array);
            }
        }
    }
    replace_each(body, &mut |node, out| {
        let held = |cell: &Cell| {
            let (array, offset) = constant_place(unit, &node)?;
            variables.get(&(array, offset + u32::from(cell.offset))).copied()
        };
        let cells = node.layout();
        let Some(held) = cells.iter().map(held).collect::<Option<Vec<_>>>().filter(|held| !held.is_empty()) else {
            return out.push(node);
        };
        for (number, (cell, (var, kept))) in cells.into_iter().zip(held).enumerate() {
            out.push(match &node.stmt {
                Stmt::Load(_, fields) => Node::assign(fields[number].value, cell.read(Expr::Var(var), kept.int)),
                store => Node::assign(var, kept.read(store.exprs()[1 + number].clone(), cell.int)),
            });
        }
    });
    sizes.iter().for_each(|&array| unit.kernel.arrays[array].bytes = 0);
    !sizes.is_empty()
}

/// ptxas keeps an array in registers despite its indices, if choosing among the words takes few instructions.
pub fn select_from_small_arrays(unit: &mut Unit, body: &[Node]) {
    let mut all = FxHashMap::default();
    find_indexing(unit, body, false, &mut all);
    for (array, indexing) in all {
        let array = &mut unit.kernel.arrays[array];
        if array.bytes.div_ceil(4) <= indexing.most_words() {
            array.space = Space::Registers;
        }
    }
}

/// An array's accesses at indices that are not constant.
#[derive(Default)]
struct Indexing {
    count: u32,
    stores: bool,
    in_loop: bool,
    /// One is not a plain load or store of a word.
    is_awkward: bool,
}

impl Indexing {
    /// Read off ptxas 13.0's code for sm_90.
    fn most_words(&self) -> u32 {
        match self {
            Self { is_awkward: true, .. } => 0,
            Self { in_loop: true, stores: true, .. } => 2,
            Self { in_loop: true, .. } => 4,
            Self { stores: false, count: ..=2, .. } => 64,
            Self { stores: false, count, .. } => 48 / count,
            Self { count, .. } => 16 / count,
        }
    }
}

fn find_indexing(unit: &Unit, body: &[Node], in_loop: bool, found: &mut FxHashMap<usize, Indexing>) {
    for node in body {
        for access in node.stmt.accesses().into_iter().filter(|access| unit.is_private(access)) {
            let Some(array) = access.array.filter(|_| constant_place(unit, node).is_none()) else { continue };
            let indexing = found.entry(array).or_default();
            indexing.count += 1;
            indexing.stores |= !node.is_load();
            indexing.in_loop |= in_loop;
            indexing.is_awkward |= access.bytes != 4 || access.known.fixed;
        }
        node.bodies.iter().for_each(|inner| find_indexing(unit, inner, in_loop || node.is_loop(), found));
    }
}

/// An access of an array's whole length can only be at its start.
fn constant_place(unit: &Unit, node: &Node) -> Option<(usize, u32)> {
    let (Stmt::Load(access, _) | Stmt::Store(access, _)) = &node.stmt else { return None };
    let last = unit.kernel.arrays[access.array?].bytes.checked_sub(access.bytes.into())?;
    let offset = fold::constant(&access.address).or((last == 0).then_some(0))?;
    Some((access.array?, u32::try_from(offset).ok().filter(|&offset| offset <= last && !access.known.fixed)?))
}

fn uses(unit: &Unit, body: &[Node]) -> Map<usize, Uses> {
    let mut all = Map::<usize, Uses>::new();
    each(body, &mut |node| {
        for array in
            node.stmt.accesses().into_iter().filter(|access| unit.is_private(access)).filter_map(|access| access.array)
        {
            let uses = all.entry(array).or_default();
            let Some((_, offset)) = constant_place(unit, node) else {
                uses.is_indexed = true;
                continue;
            };
            for cell in node.layout() {
                let known = uses.cells.entry(offset + u32::from(cell.offset)).or_insert(cell);
                uses.is_punned |= known.bytes != cell.bytes || cell.int.is_none();
            }
        }
    });
    for uses in all.values_mut() {
        let mut neighbours = uses.cells.iter().zip(uses.cells.keys().skip(1));
        uses.is_punned |= neighbours.any(|((offset, cell), next)| offset + u32::from(cell.bytes) > *next);
    }
    all
}
