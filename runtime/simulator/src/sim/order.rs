//! Orders a function's basic blocks so that running the lowest first makes diverged lanes reconverge.
//!
//! The text's order will not do: compilers move a rare arm after the code that it rejoins. In this one, a block comes
//! after all that lead to it, and a loop's blocks come before those that follow the loop.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;

use super::program::{Action, Op};

/// Loops that nest deeper keep the text's order, which costs only speed and accuracy of counts.
const MAX_DEPTH: usize = 16;

struct Orderer<'a, 'm> {
    /// The function's instructions, and the position of the first in the program.
    ops: &'a mut [Op<'m>],
    base: usize,
    /// Where each block starts, and then where the last ends.
    starts: Vec<usize>,
    successors: Vec<Vec<usize>>,
    rank: usize,
}

/// Where an instruction can jump to, and whether it can go on to the next.
fn exits<'a>(op: &'a Op) -> (&'a [usize], bool) {
    match &op.action {
        Action::Branch(target) => (std::slice::from_ref(target), op.guard.is_some()),
        Action::Switch { targets, .. } => (targets, op.guard.is_some()),
        Action::Return | Action::Exit | Action::Trap => (&[], op.guard.is_some()),
        _ => (&[], true),
    }
}

/// Fills in the places of the function that starts at `base` and ends, with a return, where `ops` does.
pub fn assign_places(ops: &mut [Op], base: usize) {
    let ops = &mut ops[base..];
    let mut starts = vec![0, ops.len()];
    for (index, op) in ops.iter().enumerate() {
        let (targets, continues) = exits(op);
        starts.extend(targets.iter().map(|target| target - base));
        starts.extend((!continues || !targets.is_empty()).then_some(index + 1));
    }
    starts.sort_unstable();
    starts.dedup();
    let successors = starts[1..].iter().map(|&end| {
        let (targets, continues) = exits(&ops[end - 1]);
        let next = targets.iter().map(|target| target - base).chain(continues.then_some(end));
        next.map(|start| starts.partition_point(|&other| other < start)).collect()
    });
    let (successors, blocks) = (successors.collect(), Vec::from_iter(0..starts.len() - 1));
    Orderer { ops, base, starts, successors, rank: 0 }.order(&blocks, None, 0);
}

impl Orderer<'_, '_> {
    /// Ranks some blocks, leaving out the edges back to the head of their loop.
    fn order(&mut self, blocks: &[usize], head: Option<usize>, depth: usize) {
        let mut graph = DiGraph::<usize, ()>::new();
        let nodes: FxHashMap<usize, NodeIndex> = blocks.iter().map(|&block| (block, graph.add_node(block))).collect();
        for &block in blocks {
            for next in self.successors[block].iter().filter(|&&next| Some(next) != head) {
                graph.extend_with_edges(nodes.get(next).map(|&next| (nodes[&block], next)));
            }
        }
        for component in kosaraju_scc(&graph).into_iter().rev() {
            let mut members: Vec<usize> = component.iter().map(|&node| graph[node]).collect();
            members.sort_unstable();
            let is_entered = |block: &usize| {
                let mut before = graph.neighbors_directed(nodes[block], petgraph::Incoming);
                before.any(|node| members.binary_search(&graph[node]).is_err())
            };
            let head = members.iter().copied().find(is_entered).unwrap_or(members[0]);
            if members.len() > 1 && depth < MAX_DEPTH {
                self.order(&members, Some(head), depth + 1);
            } else {
                members.iter().for_each(|&block| self.place(block));
            }
            self.ops[self.starts[head]].place.rank_again = self.base + self.rank;
            self.rank += 1;
        }
    }

    fn place(&mut self, block: usize) {
        self.ops[self.starts[block]].place.meets = true;
        for op in &mut self.ops[self.starts[block]..self.starts[block + 1]] {
            op.place.rank = self.base + self.rank;
            self.rank += 1;
        }
    }
}
