//! Branches, loops and barriers at which the threads of a warp or a block may diverge.

use kopt_dialects::{Access, Function, Kind, Loop, Op, PassContext, Predicate, Value, ops};

use crate::{
    analysis::{
        Uniformity, UniformityAnalysis,
        dataflow::{Dataflow, Solution},
        flow::{self, EdgeKind},
    },
    source_names::at_line,
};

const BRANCH: &str = "divergent branch: a warp whose threads differ here runs both ways";
const LOOP: &str = "divergent loop: a warp iterates until its last thread is done";

pub(super) fn explain<'a>(function: Function<'a>, cx: &PassContext<'a>) {
    let uniformity = cx.analysis::<UniformityAnalysis>(function);
    let trends = Trends { uniformity: &uniformity, solution: Solution::default() }.solve(function.body());
    for op in function.0.walk() {
        if flow::is_structured(op) && trends.of_all(&flow::control_operands(op)) == Trend::Irregular {
            let what = if matches!(op.kind(), Kind::For | Kind::While) { LOOP } else { BRANCH };
            op.missed("divergence", || format!("{what}; give neighbouring threads work of the same kind"));
        } else if op.is_block_barrier() && !ops::Barrier(op).unaligned() {
            explain_barrier(op, &uniformity);
        }
    }
}

fn explain_barrier<'a>(op: Op<'a>, uniformity: &UniformityAnalysis<'a>) {
    if let Some(ancestor) = op.enclosing().find(|&ancestor| uniformity.of_control(ancestor) != Uniformity::Block) {
        let (what, line) = (if ancestor.kind() == Kind::If { "branch" } else { "loop" }, at_line(ancestor));
        op.missed("divergence", || {
            format!(
                "divergent barrier: the threads of a block may diverge at the {what}{line}, so this takes the slower \
                 unaligned form, and hangs if some wait at another; move it out of the {what}"
            )
        });
    }
}

/// How a value changes from one thread to the next.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Trend {
    #[default]
    Uniform,
    /// It rises or falls with the ids, or tests such a value against a bound. Only the warps at the bound diverge.
    Monotonic,
    Irregular,
}

struct Trends<'a, 'u> {
    uniformity: &'u UniformityAnalysis<'a>,
    solution: Solution<'a, Trend>,
}

impl<'a> Trends<'a, '_> {
    fn of(&self, value: Value<'a>) -> Trend {
        match self.uniformity.of(value) {
            Uniformity::Varying => self.solution.get(&value).copied().unwrap_or(Trend::Irregular),
            _ => Trend::Uniform,
        }
    }

    fn of_all(&self, values: &[Value<'a>]) -> Trend {
        values.iter().map(|&value| self.of(value)).max().unwrap_or_default()
    }
}

impl<'a> Dataflow<'a> for Trends<'a, '_> {
    type Fact = Trend;

    fn solution(&mut self) -> &mut Solution<'a, Trend> {
        &mut self.solution
    }

    fn join(one: Trend, other: Trend) -> Trend {
        one.max(other)
    }

    fn top(_: Value<'a>) -> Trend {
        Trend::Irregular
    }

    fn transfer(&self, op: Op<'a>) -> Option<Trend> {
        use {Kind::*, Trend::*};
        let operands = op.operands();
        Some(match (op.kind(), self.of_all(&operands)) {
            // kopt's own tests of whether buffers overlap.
            (PtrToInt, _) => Uniform,
            (kind, _) if kind.is_launch_id() => Monotonic,
            // Choosing one thread, as in `if (id == 0)`, makes one warp diverge.
            (CmpI, Monotonic) if matches!(op.keyword(), Predicate::Eq | Predicate::Ne) => {
                if operands.iter().any(|&side| self.of(side) == Uniform) { Monotonic } else { Irregular }
            }
            (AddI | SubI | MulI | ShLI | ExtSI | ExtUI | TruncI | MinSI | MaxSI | MinUI | MaxUI | CmpI, trend) => trend,
            (AndI | OrI | XOrI | Select, trend) if op.result().scalar().bits() == 1 => trend,
            (_, Uniform) if op.is_effect_free() && !operands.is_empty() || Access::of(op).is_some() => Uniform,
            _ => Irregular,
        })
    }

    fn induction_variable(&self, counted: &Loop<'a>) -> Trend {
        self.of_all(&[counted.lower, counted.step])
    }

    fn incoming(&self, source: Value<'a>, _: EdgeKind) -> Option<Trend> {
        Some(self.of(source))
    }

    fn control_dependence(&self, op: Op<'a>) -> Option<Trend> {
        Some(self.of_all(&flow::control_operands(op)))
    }
}
