//! Picks a node for each class, counting shared work once.
//!
//! egg's extractor prices each class as a tree, so four elements each pay for the whole of their wide load, and it is
//! never chosen. This one keeps reference counts and makes one change at a time, from two starts: the input as it is,
//! and a greedy choice that splits shared costs. So the result is never worse than the input.

use egg::Id;
use kopt_dialects::Chip;
use petgraph::{algo::kosaraju_scc, graph::DiGraph};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{
    cost::{self, Cost},
    graph::{Head, Node},
    import::Imported,
};

const MAX_SWEEPS: usize = 6;

/// One change can swap a whole long chain for another, so the search ends after this many visits for each class.
const VISITS_PER_CLASS: usize = 32;
const VISITS_FOR_ANY: usize = 1 << 20;

/// The node of each class that is needed.
pub(super) type Choices = FxHashMap<Id, Node>;

pub(super) struct Extraction {
    pub choices: Choices,
    pub cost: Cost,
    /// The cost of the input's own nodes.
    pub cost_before: Cost,
}

struct Candidate {
    node: Node,
    cost: Cost,
    /// Positions in [`Problem::classes`].
    children: SmallVec<[usize; 3]>,
}

impl Candidate {
    fn summary(&self) -> (Cost, SmallVec<[u32; 4]>) {
        (self.cost, self.children.iter().map(|&child| child as u32).collect())
    }
}

struct Problem {
    /// Children come before their users, whichever candidates are chosen. The first candidate is the class's own first
    /// node.
    classes: Vec<(Id, Vec<Candidate>)>,
    roots: Vec<usize>,
    /// Sets of (class, candidate) changes that are profitable only together.
    group_moves: Vec<Vec<(usize, usize)>>,
}

pub(super) fn extract(imported: &Imported<'_>, chip: Chip) -> Extraction {
    let problem = Problem::new(imported, chip);
    let as_given = Solution::new(&problem, vec![0; problem.classes.len()]);
    let greedy = problem.greedy(&as_given.references);
    // A class that the input does not use starts at its greedy choice, in case a later change uses it.
    let start = greedy.iter().zip(&as_given.references).map(|(&best, &uses)| if uses > 0 { 0 } else { best }).collect();
    let solutions = [start, greedy].map(|choices| Solution::new(&problem, choices).improved());
    let best = solutions.iter().min_by_key(|solution| solution.cost).expect("there are two");
    let needed = problem.classes.iter().enumerate().filter(|&(class, _)| best.references[class] > 0);
    let choices = needed.map(|(class, (id, candidates))| (*id, candidates[best.choices[class]].node.clone())).collect();
    Extraction { choices, cost: best.cost, cost_before: as_given.cost }
}

impl Problem {
    fn new(imported: &Imported<'_>, chip: Chip) -> Self {
        let graph = &imported.graph;
        let mut ids: Vec<_> = graph.classes().map(|class| class.id).collect();
        ids.sort_by_key(|&id| graph[id].data.birth);
        let nodes_of = |id: Id| match graph[id].data {
            super::graph::Class { ty, constant: Some(bits), .. } => {
                vec![Node { head: Head::Constant(ty, bits), children: SmallVec::new() }]
            }
            class => {
                let mut first = graph.id_to_node(class.birth).clone();
                first.children.iter_mut().for_each(|child| *child = graph.find(*child));
                let others = graph[id].nodes.iter().filter(|&node| *node != first).cloned().collect::<Vec<_>>();
                [first].into_iter().chain(others).collect()
            }
        };
        let mut nodes: Vec<_> = ids.iter().map(|&id| nodes_of(id)).collect();

        // Within a cycle, a node may only use older classes. Every class's first node does.
        let ages: FxHashMap<_, _> = ids.iter().enumerate().map(|(age, &id)| (id, age as u32)).collect();
        let mut uses = DiGraph::<(), ()>::new();
        for (age, nodes) in nodes.iter().enumerate() {
            uses.extend_with_edges([(age as u32, age as u32)]);
            uses.extend_with_edges(nodes.iter().flat_map(|node| &node.children).map(|child| (age as u32, ages[child])));
        }
        let order = kosaraju_scc(&uses).into_iter().flat_map(|mut cycle| {
            cycle.sort_unstable();
            cycle
        });
        let order: Vec<_> = order.map(|age| age.index()).collect();
        let positions: FxHashMap<_, _> =
            order.iter().enumerate().map(|(position, &age)| (ids[age], position)).collect();

        let class = |(position, &age): (usize, &usize)| {
            let candidate = |node: Node| {
                let children: SmallVec<_> = node.children.iter().map(|child| positions[child]).collect();
                children.iter().all(|&child| child < position).then(|| Candidate {
                    cost: cost::of(chip, graph, &node),
                    node,
                    children,
                })
            };
            (ids[age], std::mem::take(&mut nodes[age]).into_iter().filter_map(candidate).collect::<Vec<_>>())
        };
        let classes: Vec<_> = order.iter().enumerate().map(class).collect();
        let position = |id| positions[&graph.find(id)];
        let lane_move = |&(lane, part): &(Id, Id)| {
            let is_part = |candidate: &Candidate| {
                matches!(candidate.node.head, Head::StandIn(_)) && candidate.children[0] == position(part)
            };
            Some((position(lane), classes[position(lane)].1.iter().position(is_part)?))
        };
        Self {
            roots: imported.replaced.iter().filter(|old| old.is_root).map(|old| position(old.class)).collect(),
            group_moves: imported
                .lane_groups
                .iter()
                .map(|lanes| lanes.iter().filter_map(lane_move).collect())
                .collect(),
            classes,
        }
    }

    /// Each class's cheapest candidate, if a child's cost is split among the users that it has in the input.
    fn greedy(&self, references: &[u32]) -> Vec<usize> {
        let mut shares = Vec::<Cost>::with_capacity(self.classes.len());
        let choose = |(class, (_, candidates)): (usize, &(Id, Vec<Candidate>))| {
            let price = |candidate: &Candidate| {
                candidate.children.iter().fold(candidate.cost, |sum, &child| sum.saturating_add(shares[child]))
            };
            let (price, index) = candidates.iter().map(price).zip(0..).min().expect("the first node is a candidate");
            let sharers = match candidates[index].node.head {
                Head::Load { ty, .. } if references[class] == 0 => ty.count() as Cost,
                _ => references[class].max(1).into(),
            };
            shares.push(price / sharers);
            index
        };
        self.classes.iter().enumerate().map(choose).collect()
    }
}

struct Solution<'p> {
    problem: &'p Problem,
    choices: Vec<usize>,
    /// The cost and children of each choice. A traversal of the candidates themselves would miss the CPU's caches.
    chosen: Vec<(Cost, SmallVec<[u32; 4]>)>,
    /// How many roots and needed nodes use each class.
    references: Vec<u32>,
    /// The cost of the needed classes' nodes.
    cost: Cost,
    pending: Vec<u32>,
    visits: usize,
}

impl<'p> Solution<'p> {
    fn new(problem: &'p Problem, choices: Vec<usize>) -> Self {
        let chosen = choices.iter().zip(&problem.classes).map(|(&choice, class)| class.1[choice].summary()).collect();
        let references = vec![0; choices.len()];
        let mut solution = Self { problem, chosen, references, choices, cost: 0, pending: Vec::new(), visits: 0 };
        solution.count(&problem.roots, 1);
        solution
    }

    /// Adds 1 or -1 to the references of each class. A class that becomes live or dead passes the change on to its
    /// children.
    fn count(&mut self, classes: &[usize], change: i32) {
        self.pending.extend(classes.iter().map(|&class| class as u32));
        while let Some(class) = self.pending.pop().map(|class| class as usize) {
            self.visits += 1;
            let before = self.references[class];
            self.references[class] = before.wrapping_add_signed(change);
            if before.min(self.references[class]) == 0 {
                let (cost, children) = &self.chosen[class];
                self.cost += Cost::from(change) * cost;
                children.iter().for_each(|&child| self.pending.push(child));
            }
        }
    }

    /// Returns the candidate that the class had.
    fn switch(&mut self, class: usize, candidate: usize) -> usize {
        let previous = std::mem::replace(&mut self.choices[class], candidate);
        let [old, new] = [previous, candidate].map(|choice| &self.problem.classes[class].1[choice]);
        self.chosen[class] = new.summary();
        if self.references[class] > 0 {
            self.cost += new.cost - old.cost;
            // Incrementing before decrementing stops the traversal at the children that the two share.
            self.count(&new.children, 1);
            self.count(&old.children, -1);
        }
        previous
    }

    /// Makes the changes if together they lower the cost.
    fn attempt(&mut self, changes: &[(usize, usize)]) {
        if self.visits > VISITS_FOR_ANY + VISITS_PER_CLASS * self.choices.len() {
            return;
        }
        let before = self.cost;
        let undo: SmallVec<[_; 4]> =
            changes.iter().map(|&(class, candidate)| (class, self.switch(class, candidate))).collect();
        if self.cost >= before {
            undo.into_iter().rev().for_each(|(class, candidate)| _ = self.switch(class, candidate));
        }
    }

    fn improved(mut self) -> Self {
        let problem = self.problem;
        for _ in 0..MAX_SWEEPS {
            let before = self.cost;
            problem.group_moves.iter().for_each(|changes| self.attempt(changes));
            for (class, (_, candidates)) in problem.classes.iter().enumerate().rev() {
                for candidate in 0..candidates.len() {
                    if self.references[class] > 0 && candidate != self.choices[class] {
                        self.attempt(&[(class, candidate)]);
                    }
                }
            }
            if self.cost == before {
                break;
            }
        }
        self
    }
}
