//! Early exits for threads that return.
//!
//! In structured code a `return` is a flag, under which a thread skips to the kernel's end. On the way it would take
//! part in the votes that compute masks, and wait there for lanes that are at a barrier, which in turn waits for it to
//! finish. So where a branch takes some lanes to a barrier, the rest of the kernel is tail-duplicated for the others,
//! which then exit.

use kopt_dialects::{Builder, Function, Kind, Op, Result, Translate, Value, Values, ops};
use kopt_passes::analysis::{PathFacts, Uniformity, UniformityAnalysis};
use kopt_passes::warp::waits_for_others;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Lowering, sources::MaskSources};

/// One item on a thread's path to the end of the kernel.
pub(super) enum Rest<'a> {
    Run(Op<'a>),
    /// A branch or loop ends with these results.
    Give {
        results: Values<'a>,
        values: Values<'a>,
    },
}

/// For a branch and the outcome of its condition: what the lanes that go this way do after their arm.
pub(super) type Exits<'a> = FxHashMap<(Op<'a>, bool), Vec<Rest<'a>>>;

/// Whether a kernel runs unseen code that may hold `exit`.
pub(super) fn may_exit_unseen(kernel: Function<'_>) -> bool {
    let exits =
        |op: Op<'_>| ops::AnyOpaque::of(op).is_some_and(|it| String::from_utf8_lossy(it.code()).contains("exit"));
    let is_foreign = |op: Op<'_>| op.kind() == Kind::Func && op.entry(0).is_none();
    let own = kernel.0.walk();
    let callees = kernel.0.parent().filter(|_| own.iter().any(|op| op.kind() == Kind::Call)).map(Op::walk);
    callees.unwrap_or(own).into_iter().any(|op| exits(op) || is_foreign(op))
}

pub(super) fn find<'a>(
    kernel: Function<'a>,
    uniformity: &UniformityAnalysis<'a>,
    masks: &MaskSources<'a>,
) -> Exits<'a> {
    let mut exits = Exits::default();
    if !masks.is_computed(kernel.0) {
        return exits;
    }
    let ops = kernel.0.walk();
    let ancestors_of = |wanted: fn(Op<'a>) -> bool| {
        let mut found = FxHashSet::default();
        ops.iter().filter(|&&op| wanted(op)).for_each(|op| _ = op.ancestors().all(|ancestor| found.insert(ancestor)));
        found
    };
    let (waiting, convergent) = (ancestors_of(waits_for_others), ancestors_of(|op| op.kind().is_convergent()));
    for &branch in &ops {
        if branch.kind() != Kind::If
            || !waiting.contains(&branch)
            || uniformity.of_control(branch) != Uniformity::Varying
        {
            continue;
        }
        for taken in [true, false] {
            let mut path =
                Path { masks, convergent: &convergent, facts: PathFacts::default(), rest: Vec::new(), votes: false };
            path.facts.assume(branch.operand(0), taken);
            if path.follow(branch, taken).is_some() && path.votes {
                exits.insert((branch, taken), path.rest);
            }
        }
    }
    exits
}

/// The path from the end of an arm to the end of the kernel.
struct Path<'a, 'p> {
    masks: &'p MaskSources<'a>,
    /// The convergent operations, and their ancestors.
    convergent: &'p FxHashSet<Op<'a>>,
    facts: PathFacts<'a>,
    rest: Vec<Rest<'a>>,
    /// Whether it passes a vote that computes a mask.
    votes: bool,
}

impl<'a> Path<'a, '_> {
    /// Fails if the lanes of this arm may reconverge with others.
    fn follow(&mut self, branch: Op<'a>, taken: bool) -> Option<()> {
        let mut left = branch;
        if let Some(arm) = branch.entry(usize::from(!taken)) {
            arm.body().into_iter().for_each(|op| self.facts.evaluate(op));
            self.give(branch, &arm.terminator().operands());
        }
        loop {
            let op = left.next()?;
            left = match op.kind() {
                Kind::Return => return Some(()),
                Kind::Yield | Kind::Condition => self.leave(op)?,
                _ => self.pass(op).map(|()| op)?,
            };
        }
    }

    /// Returns the branch or loop that `end` leaves for good.
    fn leave(&mut self, end: Op<'a>) -> Option<Op<'a>> {
        let (parent, passed) = (end.parent()?, end.operands());
        match (parent.kind(), end.kind()) {
            (Kind::If, _) => self.give(parent, &passed),
            (Kind::While, Kind::Condition) if self.facts.of(passed[0]) == Some(0) => {
                self.votes |= self.masks.is_computed(parent);
                self.give(parent, &passed[1..]);
            }
            _ => return None,
        }
        Some(parent)
    }

    fn pass(&mut self, op: Op<'a>) -> Option<()> {
        self.votes |= self.masks.is_computed(op);
        match (op.kind() == Kind::If).then(|| self.facts.of(op.operand(0))).flatten() {
            Some(outcome) => {
                let Some(arm) = op.entry(usize::from(outcome == 0)) else { return Some(()) };
                arm.body().into_iter().try_for_each(|inner| self.pass(inner))?;
                self.give(op, &arm.terminator().operands());
            }
            None if self.convergent.contains(&op) => return None,
            None => {
                self.facts.evaluate(op);
                self.rest.push(Rest::Run(op));
            }
        }
        Some(())
    }

    fn give(&mut self, parent: Op<'a>, values: &[Value<'a>]) {
        let results = parent.results();
        results.iter().zip(values).for_each(|(&result, &value)| self.facts.copy(result, value));
        self.rest.push(Rest::Give { results, values: values.into() });
    }
}

impl<'a> Lowering<'a> {
    /// Ends the arm's threads, if they have an early exit. The duplicated operations are lowered again in their own
    /// place.
    pub(super) fn exit(&mut self, builder: Builder<'a>, branch: Op<'a>, taken: bool) -> Result<()> {
        let Some(rest) = self.exits.remove(&(branch, taken)) else { return Ok(()) };
        for step in &rest {
            match step {
                Rest::Run(op) => self.translate(builder.at(op.location()), *op)?,
                Rest::Give { results, values } => {
                    let parts = self.mapping.all(values);
                    self.bind(builder, results, &parts)?;
                }
            }
        }
        builder.op(Kind::SimtExit, &[]).build();
        self.exits.insert((branch, taken), rest);
        Ok(())
    }
}
