//! Removes what a thread's instances now compute twice or not at all.
//!
//! A butterfly leaves `a + b` in one instance and `b + a` in its neighbour. Once those are one value, so is all that
//! follows from them, later shuffles included.

use kopt_dialects::{Block, Kind, Op, Scalar, ShuffleMode, Value, Values};
use rustc_hash::FxHashMap;

use crate::analysis::operator::Operator;

#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    Constant(Scalar, u64),
    Apply(Operator, Values<'a>),
    Shuffle(Kind, u8, Values<'a>),
}

fn is_shuffle(op: Op<'_>) -> bool {
    matches!(op.kind(), Kind::Shuffle | Kind::WarpShuffle)
}

/// Value numbering that knows of shuffles and of commutativity. Each thread of a warp drops the same shuffles.
pub(super) fn number_values<'a>(block: Block<'a>) {
    let mut known = FxHashMap::<Key<'a>, Value<'a>>::default();
    for op in block.body() {
        op.blocks().into_iter().for_each(number_values);
        let &[result] = &op.results()[..] else { continue };
        let cast = Some(op).filter(|op| op.kind() == Kind::Bitcast).and_then(|op| op.operand(0).def_of(Kind::Bitcast));
        if let Some(source) = cast.map(|cast| cast.operand(0)).filter(|source| source.ty() == result.ty()) {
            op.replace_with(&[source]);
            continue;
        }
        let mut operands = op.operands();
        let key = match (result.constant(), Operator::of(op)) {
            (Some(bits), _) if result.ty().length.is_none() && result.scalar().bits() <= 64 => {
                Key::Constant(result.scalar(), bits)
            }
            (_, Some(operator)) => {
                if op.kind().is_commutative() && !known.contains_key(&Key::Apply(operator, operands.clone())) {
                    operands.swap(0, 1);
                    if !known.contains_key(&Key::Apply(operator, operands.clone())) {
                        operands.swap(0, 1);
                    }
                }
                Key::Apply(operator, operands)
            }
            _ if is_shuffle(op) => Key::Shuffle(op.kind(), op.keyword::<ShuffleMode>() as u8, operands),
            _ => continue,
        };
        let first = *known.entry(key).or_insert(result);
        if first != result {
            op.replace_with(&[first]);
        }
    }
}

/// Dead-code elimination keeps a shuffle for its effect.
pub(super) fn erase_unused_shuffles(block: Block<'_>) {
    for op in block.body().into_iter().rev() {
        op.blocks().into_iter().for_each(erase_unused_shuffles);
        if op.is_dead() || is_shuffle(op) && !op.nth_result(0).is_used() {
            op.erase();
        }
    }
}
