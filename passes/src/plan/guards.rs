//! The conditions under which an instance of a flat kernel reaches an operation, such as `row < m && col < n`.

use kopt_dialects::{
    Axis, Builder, Cloner, Function, Keyword, Kind, Op, Predicate, Result, Scalar, Translate, Types, Value, Values,
};

use super::{
    blocks::uncast,
    recipe::Assumption,
    slice::{Position, Slice},
};
use crate::analysis::conditions::Literal;

/// A conjunction that can be tested for any instance, anywhere.
#[derive(Clone, Default)]
pub(super) struct Guard<'a>(Vec<(Literal<'a>, Slice<'a>)>);

/// The literals that hold at `op`, the outermost first.
fn literals(op: Op<'_>) -> Vec<Literal<'_>> {
    let mut found = Vec::new();
    for inner in op.ancestors() {
        let Some(branch) = inner.parent().filter(|parent| parent.kind() == Kind::If) else { continue };
        let literal = Literal { condition: branch.operand(0), holds: inner.block() == branch.entry(0) };
        found.splice(..0, literal.conjuncts());
    }
    found
}

/// The axis and the limit of `id < limit`.
fn upper_bound(literal: Literal<'_>) -> Option<(Axis, Value<'_>)> {
    let (id, limit) = match literal.comparison()? {
        (Predicate::Slt | Predicate::Ult, id, limit) | (Predicate::Sgt | Predicate::Ugt, limit, id) => (id, limit),
        _ => return None,
    };
    let id = uncast(id).def_of(Kind::GlobalId).filter(|id| id.result().scalar().bits() >= 32)?;
    Slice::of(&[limit], None)?.is_uniform().then_some((id.keyword(), limit))
}

impl<'a> Guard<'a> {
    /// The guard of an operation that only branches enclose.
    pub fn of(op: Op<'a>) -> Option<Self> {
        op.enclosing().all(|ancestor| ancestor.kind() == Kind::If).then_some(())?;
        let sliced = |literal: Literal<'a>| {
            Slice::of(&[literal.condition], None).filter(Slice::is_speculatable).map(|slice| (literal, slice))
        };
        literals(op).into_iter().map(sliced).collect::<Option<_>>().map(Self)
    }

    /// Whether the instances that pass form a rectangle in x and y that starts at 0. Then the first of a row or column
    /// passes if any of it does.
    pub fn is_rectangular(&self) -> bool {
        self.0.iter().all(|(literal, slice)| slice.axes[..2] == [false; 2] || upper_bound(*literal).is_some())
    }

    /// Builds the test for the instance at `position`.
    pub fn build(&self, builder: Builder<'a>, position: Position<'a>) -> Result<Value<'a>> {
        let mut passes = builder.int(Scalar::BOOL, 1);
        for (literal, slice) in &self.0 {
            let mut cloner = Cloner::default();
            slice.build(builder, position, &mut cloner)?;
            let holds = builder.with_constant(Kind::XOrI, cloner.0.get(literal.condition), (!literal.holds).into());
            // A later literal may be poison where an earlier one fails.
            passes = builder.select(passes, holds, builder.int(Scalar::BOOL, 0));
        }
        Ok(passes)
    }
}

/// For each axis, a parameter such that the instances from there on do nothing, and so may be added to a launch.
pub(super) fn covers(kernel: Function<'_>) -> Vec<Assumption> {
    let is_harmless =
        |op: &Op<'_>| matches!(op.kind(), Kind::If | Kind::Return) || op.region_count() == 0 && op.is_pure();
    let mut guarded = kernel.0.walk().into_iter().filter(|op| !is_harmless(op)).map(|op| {
        let bounds = literals(op).into_iter().filter_map(upper_bound);
        // A parameter that is not negative keeps its value through any extension.
        let parameter =
            |limit| Some(uncast(limit)).filter(|it| it.def().is_none() && it.scalar().bits() <= limit.scalar().bits());
        bounds.filter_map(|(axis, limit)| Some((axis, parameter(limit)?.position()))).collect::<Vec<_>>()
    });
    let mut common = guarded.next().unwrap_or_default();
    guarded.for_each(|bounds| common.retain(|bound| bounds.contains(bound)));
    let reads_size = |axis| kernel.launch_ids().any(|op| op.kind() != Kind::GlobalId && op.keyword::<Axis>() == axis);
    let along = |&axis: &Axis| common.iter().find(|bound| bound.0 == axis && !reads_size(axis));
    Axis::ALL
        .iter()
        .filter_map(along)
        .map(|&(axis, parameter)| Assumption::Covers { parameter, axis: axis as u8 })
        .collect()
}

/// Takes `op` out of the branches around it, so that every instance reaches it. What comes before and after stays
/// guarded, and what that passes to `op` is poison in the instances that fail.
pub(super) fn unguard(op: Op<'_>) -> Result<()> {
    while let Some(branch) = op.parent().filter(|parent| parent.kind() == Kind::If) {
        split(branch, op)?;
    }
    Ok(())
}

/// Turns `if (c) { before; op; after }` into `if (c) { before }; op; if (c) { after }`.
fn split<'a>(branch: Op<'a>, op: Op<'a>) -> Result<()> {
    let arm = op.block().expect("it is in the branch");
    let (builder, is_first_arm) = (Builder::before(branch), Some(arm) == branch.entry(0));
    let mut guarded = Vec::new();
    for inner in arm.ops().into_iter().take_while(|&inner| inner != op) {
        let is_free = inner.operands().into_iter().all(|operand| !branch.defines_inside(operand));
        if inner.region_count() == 0 && inner.is_pure() && is_free {
            inner.move_before(branch);
        } else {
            guarded.push(inner);
        }
    }
    if !guarded.is_empty() {
        let is_outside = |(user, _): &(Op<'a>, usize)| !user.ancestors().any(|it| guarded.contains(&it));
        let results = guarded.iter().flat_map(|inner| inner.results());
        let passed: Values<'a> = results.filter(|result| result.uses().iter().any(is_outside)).collect();
        let types: Types<'a> = passed.iter().map(|value| value.type_()).collect();
        let mut cloner = Cloner::default();
        let before = builder.branch(branch.operand(0), &types, |inside, holds| {
            if holds != is_first_arm {
                return Ok(types.iter().map(|&ty| inside.op(Kind::Poison, &[]).typed_value(ty)).collect());
            }
            cloner.translate_all(inside, &guarded)?;
            Ok(cloner.0.all(&passed))
        })?;
        passed.iter().zip(before.results()).for_each(|(old, new)| old.replace_with(new));
        guarded.into_iter().rev().for_each(Op::erase);
    }
    op.move_before(branch);
    Ok(())
}
