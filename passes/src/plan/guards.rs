//! The conditions under which an instance of a flat kernel reaches an operation, such as `row < m && col < n`.

use kopt_dialects::{
    Axis, Builder, Cloner, Function, Keyword, Kind, Op, Result, Scalar, Translate, Types, Value, Values,
};

use super::{
    recipe::Assumption,
    slice::{Position, Slice},
};
use crate::analysis::conditions::Literal;
use crate::ids::uncast;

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
    let (id, limit) = literal.below()?;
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

    /// The limits of its upper bounds along an axis.
    pub fn limits(&self, axis: Axis) -> impl Iterator<Item = Value<'a>> {
        self.0.iter().filter_map(|(literal, _)| upper_bound(*literal)).filter(move |it| it.0 == axis).map(|it| it.1)
    }

    /// The id along `axis` of the nearest instance that passes a rectangular guard, given that the first one does.
    pub fn clamp(&self, builder: Builder<'a>, axis: Axis, mut id: Value<'a>) -> Result<Value<'a>> {
        for (_, limit) in self.0.iter().filter_map(|(literal, _)| upper_bound(*literal)).filter(|it| it.0 == axis) {
            let (slice, mut cloner) = (Slice::of(&[limit], None).expect("a bound has a slice"), Cloner::default());
            slice.build(builder, [None; 3], &mut cloner)?;
            let last = builder.with_constant(Kind::SubI, cloner.0.get(limit), 1);
            let last = builder.resize(builder.with_constant(Kind::MinUI, last, i32::MAX.into()), Scalar::I32, false);
            id = builder.apply(Kind::MinSI, &[id, last]);
        }
        Ok(id)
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

/// What `bound` makes of the literals, where it makes the same of one around each thing that the kernel does.
pub(super) fn common_bounds<'a, T: PartialEq>(
    kernel: Function<'a>,
    bound: impl Fn(Literal<'a>) -> Option<T>,
) -> Vec<T> {
    let is_harmless = |op: &Op<'a>| match op.kind() {
        Kind::If | Kind::Return => true,
        // The launch's own instances divide by the same.
        Kind::DivSI | Kind::DivUI | Kind::RemSI | Kind::RemUI => {
            Slice::of(&[op.operand(1)], None).is_some_and(|it| it.is_uniform())
        }
        _ => op.region_count() == 0 && op.is_pure(),
    };
    let effects = kernel.0.walk().into_iter().filter(|op| !is_harmless(op));
    let mut guarded = effects.map(|op| literals(op).into_iter().filter_map(&bound).collect::<Vec<_>>());
    let mut common = guarded.next().unwrap_or_default();
    guarded.for_each(|bounds| common.retain(|it| bounds.contains(it)));
    common
}

/// For each axis, a parameter such that the instances from there on do nothing, and so may be added to a launch.
pub(super) fn covers(kernel: Function<'_>) -> Vec<Assumption> {
    let common = common_bounds(kernel, |literal| {
        let (axis, limit) = upper_bound(literal)?;
        // It is from 0 to under 2^31, so the casts keep its value.
        let parameter = Some(uncast(limit)).filter(|it| it.def().is_none())?;
        Some((axis, parameter.position()))
    });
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
