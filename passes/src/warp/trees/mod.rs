//! `spmd-shuffle-trees`: turns a reduction tree in shared memory into shuffles in one gang, with no barrier between its
//! levels.
//!
//! A level is `barrier; if (l < s) a[l] = f(a[l], a[l + s]);`, and each has half the `s` of the one before. Lane `l`
//! of the first gang takes elements `l`, `l + 32` and so on into registers. That covers the levels down to `s = 32`;
//! the others read a neighbour's register by a shuffle. Each `f` gets the operands that it had, so no value changes.

mod emit;
mod find;

use kopt_dialects::{
    Access, Axis, Builder, Function, Kind, Op, PassContext, Predicate, Result, Scalar, Scope, Value, Values, WARP_SIZE,
};

pub(crate) use self::find::{Tree, find};

pub(crate) fn run<'a>(kernel: Function<'a>, cx: &PassContext<'a>) -> Result<()> {
    shuffle_trees(kernel, cx).map(drop)
}

/// Returns the ids by which the new code finds the first gang. That code needs no other thread of the block.
pub(crate) fn shuffle_trees<'a>(kernel: Function<'a>, cx: &PassContext<'a>) -> Result<Values<'a>> {
    let mut ids = Values::new();
    for tree in find(kernel, cx) {
        match kernel.block_size() {
            Some([width, 1, 1]) if (width as u64).is_multiple_of(tree.width()) => {
                ids.push(replace(&tree, Width::Known)?)
            }
            Some(_) => {}
            None => ids.push(replace(&tree, Width::Unknown)?),
        }
    }
    Ok(ids)
}

/// Whether the block is known to have each thread that the tree gives work to. If not, the old code stays under a test.
#[derive(PartialEq)]
enum Width {
    Known,
    Unknown,
}

fn replace<'a>(tree: &Tree<'a>, width: Width) -> Result<Value<'a>> {
    tree.levels[0].branch.remark("tree", || {
        format!(
            "one warp does these {} levels in registers and by shuffles, with no barrier between",
            tree.levels.len()
        )
    });
    // The barrier before the first level serves both forms.
    let old: Vec<_> = tree.levels.iter().flat_map(|level| [level.barrier, level.branch]).skip(1).collect();
    let old = [old, tree.closing.into_iter().collect(), tree.ending.clone().unwrap_or_default()].concat();
    let builder = Builder::before(old[old.len() - 1].next().expect("a terminator follows")).at(old[0].location());
    let thread = builder.op(Kind::ThreadId, &[]).keyword(Axis::X).value(Scalar::I32);
    let is_first_gang = builder.compare_with(Predicate::Ult, thread, WARP_SIZE.into());
    let shuffled = |builder: Builder<'a>| {
        builder.branch(is_first_gang, &[], |inside, is_first| {
            if is_first {
                emit::levels(inside, tree, thread)?;
            }
            Ok(Values::new())
        })?;
        if tree.ending.is_none() {
            builder.op(Kind::Barrier, &[]).keyword(Scope::Block).build();
        }
        Ok(Values::new())
    };
    if width == Width::Known {
        shuffled(builder)?;
        old.into_iter().rev().for_each(Op::erase);
        return Ok(thread);
    }
    let width = builder.op(Kind::BlockDim, &[]).keyword(Axis::X).value(Scalar::I32);
    let fits =
        builder.compare_with(Predicate::Eq, builder.with_constant(Kind::AndI, width, tree.width() as i64 - 1), 0);
    let choice = builder.branch(fits, &[], |inside, fits| if fits { shuffled(inside) } else { Ok(Values::new()) })?;
    let end = choice.blocks()[1].terminator();
    old.into_iter().for_each(|op| op.move_before(end));
    Ok(thread)
}

/// The plain loads and stores in `op`, at any depth.
fn accesses(op: Op<'_>) -> impl Iterator<Item = Access<'_>> {
    op.walk().into_iter().filter_map(Access::of)
}
