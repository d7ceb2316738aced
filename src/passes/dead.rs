//! Drops the loads and the arithmetic whose results nothing needs, and narrows a load to the words that are needed.

use super::Change;
use super::tree::{Node, Unit, is_movable, replace_each};
use crate::collect::Collect;
use crate::ir::{Access, Field, Space, Stmt, Var, fold};

pub fn drop_dead_code(unit: &mut Unit, body: &mut Vec<Node>) {
    let needs = Needs::of(unit, body, false);
    replace_each(body, &mut |node, out| match &node.stmt {
        Stmt::Assign(var, _) if !needs.has(*var) => {}
        Stmt::If { .. } | Stmt::Block(..) if node.bodies.iter().all(Vec::is_empty) => {}
        Stmt::Load(access, fields) if is_movable(access) && !fields.iter().all(|field| needs.has(field.value)) => {
            let (mut needed, mut words) = (Vec::new(), 0);
            for (field, cell) in fields.iter().zip(node.layout()).filter(|(field, _)| needs.has(field.value)) {
                words |= (cell.offset..cell.offset + cell.bytes).fold(0, |words, byte| words | 1 << (byte / 4));
                needed.push(field.clone());
            }
            let pieces = pieces(words, 0, access.bytes);
            if pieces != [(0, access.bytes)] {
                unit.record(access, if pieces.is_empty() { Change::Dropped } else { Change::Narrowed });
            }
            out.extend(pieces.into_iter().map(|(offset, bytes)| piece(access, &needed, offset, bytes)));
        }
        _ => out.push(node),
    });
}

/// Whether one load of so many bytes is the best for a mask of its words. ptxas spares one word in four.
pub fn is_worth_loading(words: u32, bytes: u8) -> bool {
    4 * words.count_ones() >= 3 * u32::from(bytes.div_ceil(4))
}

/// The offsets and widths of the loads that cover a mask of words.
fn pieces(words: u32, offset: u8, bytes: u8) -> Vec<(u8, u8)> {
    let here = words >> (offset / 4) & ((1 << bytes.div_ceil(4)) - 1);
    match here {
        0 => Vec::new(),
        _ if is_worth_loading(here, bytes) => vec![(offset, bytes)],
        _ => [offset, offset + bytes / 2].into_iter().flat_map(|half| pieces(words, half, bytes / 2)).collect_vec(),
    }
}

fn piece(whole: &Access, fields: &[Field<Var>], offset: u8, bytes: u8) -> Node {
    let mut access = Access { address: fold::offset(whole.address.clone(), offset.into()), bytes, ..whole.clone() };
    access.known.member.iter_mut().for_each(|member| member.offset += u32::from(offset));
    let inside = fields.iter().filter(|field| (offset..offset + bytes).contains(&field.offset));
    Stmt::Load(access, inside.map(|field| Field { offset: field.offset - offset, ..*field }).collect_vec()).into()
}

/// A graph whose vertices are the variables, the arrays, the kernel's effect and the branches.
pub struct Needs {
    /// If a vertex is needed, so are these.
    edges: Vec<Vec<usize>>,
    needed: Vec<bool>,
    effect: usize,
    keeps_loads: bool,
}

impl Needs {
    /// With `keeps_loads`, the address of each load from memory is needed, whether or not its value is.
    pub fn of(unit: &Unit, body: &[Node], keeps_loads: bool) -> Self {
        let effect = unit.kernel.variables as usize + unit.kernel.arrays.len();
        let mut needs = Self { edges: vec![Vec::new(); effect + 1], needed: Vec::new(), effect, keeps_loads };
        needs.link(unit, body, effect);
        needs.needed = vec![false; needs.edges.len()];
        let mut reached = vec![effect];
        while let Some(vertex) = reached.pop() {
            if !std::mem::replace(&mut needs.needed[vertex], true) {
                reached.append(&mut needs.edges[vertex]);
            }
        }
        needs
    }

    pub fn has(&self, var: Var) -> bool {
        self.needed[var.0 as usize]
    }

    fn link(&mut self, unit: &Unit, body: &[Node], branch: usize) {
        for node in body {
            let vertex = self.add_statement(unit, node, branch);
            let inner = if matches!(node.stmt, Stmt::If { .. }) { vertex } else { branch };
            node.bodies.iter().for_each(|body| self.link(unit, body, inner));
        }
    }

    #[inline(never)]
    fn add_statement(&mut self, unit: &Unit, node: &Node, branch: usize) -> usize {
        let (vertex, mut inputs) = (self.edges.len(), vec![branch]);
        node.each_read(&mut |var| inputs.push(var.0 as usize));
        node.stmt.results().into_iter().for_each(|var| self.edges[var.0 as usize].push(vertex));
        // While unused loads are sought, a value is not used just because a thread's own array holds it.
        let own_array = |access: &Access| {
            let is_own = |&array: &usize| matches!(unit.kernel.arrays[array].space, Space::Local | Space::Registers);
            access.array.filter(is_own).filter(|_| self.keeps_loads).map(|array| unit.kernel.variables as usize + array)
        };
        match &node.stmt {
            Stmt::Assign(..) | Stmt::If { .. } | Stmt::Block(..) => {}
            Stmt::Load(access, _) if let Some(array) = own_array(access) => inputs.push(array),
            Stmt::Store(access, _) if let Some(array) = own_array(access) => self.edges[array].push(vertex),
            Stmt::Load(access, _) if is_movable(access) && !self.keeps_loads => {}
            _ => self.edges[self.effect].push(vertex),
        }
        self.edges.push(inputs);
        vertex
    }
}
