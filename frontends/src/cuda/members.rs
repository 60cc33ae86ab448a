//! Explicit member masks.
//!
//! A warp operation of `spmd` joins the lanes that structured control flow brought to it. CUDA's waits for the lanes
//! in its mask that have not finished. The two differ if a member is elsewhere and goes on to another warp operation,
//! as when both arms of a branch shuffle under a full mask. Whether that happens depends on run-time values, so
//! where the control flow allows it, the kernel tests for it and ends with an error.

use kopt_dialects::{Builder, Function, Kind, Op, Predicate, Scalar, Value};
use rustc_hash::FxHashSet;

const APART: &str = "a lane in this warp operation's member mask is in another branch or round of a loop";

/// Whether an intrinsic has a member mask.
pub(super) fn takes_mask(name: &str) -> bool {
    ["shfl.sync.", "vote.", "match.", "redux.sync.", "bar.warp."].iter().any(|start| name.starts_with(start))
        && name.split('.').any(|word| word == "sync")
}

/// What one kernel's warp operations must check.
#[derive(Default)]
pub(crate) struct Members<'a> {
    /// The operations with a member mask, and all that hold one.
    holders: FxHashSet<Op<'a>>,
    /// The lanes at the outermost branch or loop that may keep members apart.
    gathered: Option<Value<'a>>,
}

impl<'a> Members<'a> {
    /// `builder` is at the start of what `kernel` becomes.
    pub(crate) fn of(builder: Builder<'a>, kernel: Function<'a>) -> Self {
        let masked = kernel.0.walk().into_iter().filter(|&op| super::intrinsic_name(op).is_some_and(takes_mask));
        let holders: FxHashSet<_> = masked.flat_map(Op::ancestors).collect();
        if !holders.is_empty() {
            let is_warp = builder.compare_with(Predicate::Eq, builder.op(Kind::GangSize, &[]).value(Scalar::I32), 32);
            assert(builder, is_warp, "CUDA's warp operations need gangs of 32");
        }
        Self { holders, gathered: None }
    }

    /// Call it before translating `op`, and give [`Self::leave`] the result afterwards.
    pub(crate) fn enter(&mut self, builder: Builder<'a>, op: Op<'a>) -> Option<Value<'a>> {
        let outer = self.gathered;
        if outer.is_none() && self.holders.contains(&op) && self.may_part(op) {
            self.gathered = Some(builder.op(Kind::ActiveMask, &[]).value(Scalar::I32));
        }
        outer
    }

    pub(crate) fn leave(&mut self, outer: Option<Value<'a>>) {
        self.gathered = outer;
    }

    /// Ends the launch if a lane of `mask` may wait elsewhere.
    pub(super) fn check(&self, builder: Builder<'a>, mask: Value<'a>) {
        if let Some(gathered) = self.gathered {
            let absent = builder.apply(Kind::XOrI, &[gathered, builder.op(Kind::ActiveMask, &[]).value(Scalar::I32)]);
            assert(builder, builder.compare_with(Predicate::Eq, builder.apply(Kind::AndI, &[absent, mask]), 0), APART);
        }
    }

    /// Whether lanes that miss a warp operation in a branch or loop can reach another.
    fn may_part(&self, op: Op<'a>) -> bool {
        if op.kind() == Kind::While {
            return self.goes_on(op, Vec::new());
        }
        let (holding, plain): (Vec<_>, Vec<_>) =
            op.blocks().into_iter().partition(|arm| arm.ops().iter().any(|inner| self.holders.contains(inner)));
        let yields_zero = |result: &Value<'a>| {
            plain.iter().all(|arm| arm.terminator().operand(result.position()).constant() == Some(0))
        };
        holding.len() > 1 || self.goes_on(op, op.results().into_iter().filter(yields_zero).collect())
    }

    /// Whether lanes that have passed `op` can reach a warp operation. For them, `zeros` are zero: structuring makes
    /// a way out of a loop into such a flag.
    fn goes_on(&self, op: Op<'a>, mut zeros: Vec<Value<'a>>) -> bool {
        for later in std::iter::successors(op.next(), |it| it.next()) {
            if self.holders.contains(&later) {
                return true;
            }
            if later.kind() == Kind::TruncI && zeros.contains(&later.operand(0)) {
                zeros.push(later.result());
            }
        }
        let (Some(block), Some(parent)) = (op.block(), op.parent()) else { return false };
        let end = block.terminator();
        match parent.kind() {
            Kind::Func => false,
            Kind::While => {
                end.kind() != Kind::Condition || !zeros.contains(&end.operand(0)) || self.goes_on(parent, Vec::new())
            }
            _ => {
                let is_zero = |value: Value<'a>| zeros.contains(&value) || value.constant() == Some(0);
                self.goes_on(
                    parent,
                    parent.results().into_iter().filter(|it| is_zero(end.operand(it.position()))).collect(),
                )
            }
        }
    }
}

fn assert<'a>(builder: Builder<'a>, condition: Value<'a>, message: &str) {
    builder.op(Kind::Assert, &[condition]).attr("message", builder.string_attr(message)).build();
}
