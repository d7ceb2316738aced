//! Orders any graph of blocks so that each branch goes forwards, or back to an entry of a loop around it.
//!
//! A loop is a strongly connected component. With the edges to its entries cut, its inside is ordered in the same way.

use super::code::Block;
use super::{Fallible, limits, too_deep};
use crate::collect::Collect;

pub enum Region {
    Block(usize),
    /// It has several entries only if the graph is irreducible.
    Loop {
        entries: Vec<usize>,
        body: Vec<Region>,
    },
}

struct Graph<'a> {
    blocks: &'a [Block<'a>],
    predecessors: Vec<Vec<usize>>,
    /// The innermost component that each block has been put in so far, and the last one in which it was visited.
    component: Vec<usize>,
    visited: Vec<Option<usize>>,
    components: usize,
    is_entry: Vec<bool>,
}

/// Blocks that cannot be reached must have no branches, and are left out.
pub fn order<'a>(blocks: &'a [Block<'a>]) -> Fallible<Vec<Region>> {
    let count = blocks.len();
    let mut graph = Graph {
        blocks,
        predecessors: vec![Vec::new(); count],
        component: vec![0; count],
        visited: vec![None; count],
        components: 0,
        is_entry: vec![false; count],
    };
    for (index, block) in blocks.iter().enumerate() {
        block.end.targets().iter().for_each(|&target| graph.predecessors[target].push(index));
    }
    let reached = graph.postorder(&[0]);
    graph.regions(reached, 0)
}

impl Graph<'_> {
    /// Of the entries' component. A branch's own target is visited first, so that what follows it stays next to it.
    fn postorder(&mut self, entries: &[usize]) -> Vec<usize> {
        let (within, mut finished) = (self.component[entries[0]], Vec::new());
        let mut path = entries.iter().map(|&entry| (entry, 0)).collect_vec();
        while let Some((block, edge)) = path.pop() {
            let Some(&next) = self.blocks[block].end.targets().get(edge) else {
                finished.push(block);
                continue;
            };
            path.push((block, edge + 1));
            if self.component[next] == within && !self.is_entry[next] && self.visited[next] != Some(within) {
                self.visited[next] = Some(within);
                path.push((next, 0));
            }
        }
        finished
    }

    /// Kosaraju's second pass, which meets the components in topological order.
    fn regions(&mut self, postorder: Vec<usize>, depth: usize) -> Fallible<Vec<Region>> {
        let (within, mut regions) = (self.component[postorder[0]], Vec::new());
        if depth > limits::CONTROL_NESTING {
            return too_deep(self.blocks[postorder[0]].span);
        }
        for &first in postorder.iter().rev() {
            if self.component[first] != within {
                continue;
            }
            let mut members = self.split_off(first, within);
            if members.len() == 1 && (self.is_entry[first] || !self.predecessors[first].contains(&first)) {
                regions.push(Region::Block(first));
                continue;
            }
            members
                .retain(|&block| self.predecessors[block].iter().any(|&from| self.component[from] != self.components));
            members.iter().for_each(|&entry| self.is_entry[entry] = true);
            let inside = self.postorder(&members);
            regions.push(Region::Loop { body: self.regions(inside, depth + 1)?, entries: members });
        }
        Ok(regions)
    }

    /// Makes a new component of the blocks from which `first` can be reached.
    fn split_off(&mut self, first: usize, within: usize) -> Vec<usize> {
        self.components += 1;
        self.component[first] = self.components;
        let (mut members, mut next) = (vec![first], 0);
        while let Some(&block) = members.get(next) {
            next += 1;
            for &from in self.predecessors[block].iter().filter(|_| !self.is_entry[block]) {
                if self.component[from] == within {
                    self.component[from] = self.components;
                    members.push(from);
                }
            }
        }
        members
    }
}
