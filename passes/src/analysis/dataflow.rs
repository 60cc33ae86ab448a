//! The sparse forward dataflow solver.
//!
//! An analysis gives a lattice and a transfer function. The solver visits the function once in program order, joining
//! facts along the edges of [`flow`]. A worklist then spreads what the back edges changed, to a fixed point.

use kopt_dialects::{Block, Kind, Loop, Op, Value};
use rustc_hash::FxHashMap;

use super::flow::{self, EdgeKind};

/// The fact of each value that has one.
pub(crate) type Solution<'a, Fact> = FxHashMap<Value<'a>, Fact>;

pub(crate) trait Dataflow<'a>: Sized {
    /// An element of a lattice of finite height.
    type Fact: Copy + PartialEq;

    fn solution(&mut self) -> &mut Solution<'a, Self::Fact>;

    /// The least upper bound.
    fn join(one: Self::Fact, other: Self::Fact) -> Self::Fact;

    /// The overdefined fact, for values that come from regions with unknown control flow.
    fn top(value: Value<'a>) -> Self::Fact;

    /// The transfer function, for an operation without regions. `None` leaves its results without a fact.
    fn transfer(&self, op: Op<'a>) -> Option<Self::Fact>;

    /// The fact of a counted loop's index.
    fn induction_variable(&self, counted: &Loop<'a>) -> Self::Fact;

    /// The fact that `source` passes along an edge, if any.
    fn incoming(&self, source: Value<'a>, edge: EdgeKind) -> Option<Self::Fact>;

    /// The fact that the results of a branch or loop inherit from its condition or bounds.
    fn control_dependence(&self, _: Op<'a>) -> Option<Self::Fact> {
        None
    }

    /// Adapts a fact to the value's type. `None` if values of that type are not tracked.
    fn fit(_: Value<'a>, fact: Self::Fact) -> Option<Self::Fact> {
        Some(fact)
    }

    /// Solves for all the values in `body`, starting from the facts already in the solution.
    fn solve(mut self, body: Block<'a>) -> Self {
        let mut solver = Solver { analysis: &mut self, worklist: Vec::new(), is_first_visit: true };
        solver.visit(body);
        solver.is_first_visit = false;
        while let Some(value) = solver.worklist.pop() {
            value.uses().into_iter().for_each(|(user, position)| solver.revisit(user, position));
        }
        self
    }
}

struct Solver<'a, 's, A> {
    analysis: &'s mut A,
    /// The values whose facts have changed since their users saw them.
    worklist: Vec<Value<'a>>,
    /// The first visit reaches users after their definitions, so only back edges need the worklist.
    is_first_visit: bool,
}

impl<'a, A: Dataflow<'a>> Solver<'a, '_, A> {
    fn visit(&mut self, block: Block<'a>) {
        for op in block.ops() {
            if op.region_count() == 0 && !matches!(op.kind(), Kind::Yield | Kind::Condition) {
                self.evaluate(op);
                continue;
            }
            op.operands().into_iter().enumerate().for_each(|(position, source)| self.forward(source, op, position));
            let blocks = op.blocks();
            if !flow::is_structured(op) {
                let opaque = op.results().into_iter().chain(blocks.iter().flat_map(|block| block.arguments()));
                opaque.for_each(|value| self.raise(value, A::top(value), EdgeKind::Forward));
            }
            self.evaluate_index(op);
            blocks.into_iter().for_each(|inner| self.visit(inner));
            if flow::is_structured(op) {
                self.evaluate_control(op);
            }
        }
    }

    fn revisit(&mut self, user: Op<'a>, position: usize) {
        if let Some(op) = flow::controlled(user, position) {
            self.evaluate_index(op);
            self.evaluate_control(op);
        } else if user.region_count() > 0 || matches!(user.kind(), Kind::Yield | Kind::Condition) {
            self.forward(user.operand(position), user, position);
        } else {
            self.evaluate(user);
        }
    }

    fn evaluate(&mut self, op: Op<'a>) {
        let results = op.results();
        if let Some(fact) = results.first().and_then(|_| self.analysis.transfer(op)) {
            results.into_iter().for_each(|result| self.raise(result, fact, EdgeKind::Forward));
        }
    }

    fn evaluate_index(&mut self, op: Op<'a>) {
        if let Some(counted) = Loop::of(op) {
            self.raise(counted.index, self.analysis.induction_variable(&counted), EdgeKind::Forward);
        }
    }

    fn evaluate_control(&mut self, op: Op<'a>) {
        if let Some(fact) = self.analysis.control_dependence(op) {
            op.results().into_iter().for_each(|result| self.raise(result, fact, EdgeKind::Forward));
        }
    }

    fn forward(&mut self, source: Value<'a>, user: Op<'a>, position: usize) {
        for edge in flow::edges(user, position) {
            if let Some(fact) = self.analysis.incoming(source, edge.kind) {
                self.raise(edge.target, fact, edge.kind);
            }
        }
    }

    fn raise(&mut self, value: Value<'a>, fact: A::Fact, edge: EdgeKind) {
        let Some(fact) = A::fit(value, fact) else { return };
        let solution = self.analysis.solution();
        let joined = solution.get(&value).map_or(fact, |&known| A::join(known, fact));
        let has_changed = solution.insert(value, joined) != Some(joined);
        if has_changed && (edge == EdgeKind::Back || !self.is_first_visit) {
            self.worklist.push(value);
        }
    }
}
