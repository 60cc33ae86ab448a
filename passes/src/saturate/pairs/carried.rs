//! Makes a loop carry one word in place of two halves that are updated alike from the halves of the same words.

use kopt_dialects::{Builder, Function, Kind, Loop, Op, Scalar, Value, Values};

use super::{
    is_pairable,
    words::{cast, half_type, replace_with_half},
};

/// How many operations are compared for one candidate.
const MAX_STEPS: usize = 512;

/// More carried halves than this are left alone, since each two are compared.
const MAX_HALVES: usize = 128;

pub(super) fn join_halves(function: Function<'_>) {
    for op in function.0.walk().into_iter().rev() {
        let Some(counted) = Loop::of(op) else { continue };
        let pairs = find_pairs(&counted);
        if !pairs.is_empty() {
            rebuild(op, &counted, &pairs);
        }
    }
}

/// The positions of two carried values, the low half's first, and their type.
type Pair = ([usize; 2], Scalar);

fn find_pairs(counted: &Loop<'_>) -> Vec<Pair> {
    let is_half = |value: Value<'_>| value.ty().length.is_none() && value.scalar().bits() == 16;
    let carried = counted.carried.iter().enumerate().filter(|(_, value)| is_half(**value));
    let halves: Vec<_> = carried.filter_map(|(position, &value)| Some((position, half_type(value)?))).collect();
    let (yielded, mut pairs) = (counted.body.terminator().operands(), Vec::<Pair>::new());
    for &(low, ty) in halves.iter().filter(|_| halves.len() <= MAX_HALVES) {
        for &(high, _) in halves.iter().filter(|&&(high, other)| high != low && other == ty) {
            let is_free = pairs.iter().all(|(taken, _)| !taken.contains(&low) && !taken.contains(&high));
            if is_free && are_alike([low, high].map(|at| yielded[at]), [low, high].map(|at| counted.carried[at])) {
                pairs.push(([low, high], ty));
            }
        }
    }
    pairs
}

/// Whether two values come from the same operations on pairs, of which one is a word's halves in this order.
fn are_alike<'a>(values: [Value<'a>; 2], carried: [Value<'a>; 2]) -> bool {
    let (mut pending, mut has_word) = (vec![values], false);
    for _ in 0..MAX_STEPS {
        let Some(both @ [low, high]) = pending.pop() else { return has_word };
        match (low.def(), high.def()) {
            _ if both == carried || low == high || low.constant().and(high.constant()).is_some() => {}
            (Some(x), Some(y)) if (x.kind(), y.kind()) == (Kind::LowHalf, Kind::HighHalf) => {
                has_word |= x.operand(0) == y.operand(0);
            }
            (Some(x), Some(y)) if x.kind() == y.kind() && (is_pairable(x) || x.kind() == Kind::Bitcast) => {
                let operands = x.operands().into_iter().zip(y.operands());
                pending.extend(operands.filter(|_| x.kind() != Kind::TruncF).map(|(low, high)| [low, high]));
            }
            _ if [low, high].iter().all(|value| value.block() != carried[0].block()) => {}
            _ => return false,
        }
    }
    has_word
}

fn rebuild<'a>(old: Op<'a>, counted: &Loop<'a>, pairs: &[Pair]) {
    let kept: Vec<_> =
        (0..counted.carried.len()).filter(|at| pairs.iter().all(|(both, _)| !both.contains(at))).collect();
    let join = |builder: Builder<'a>, values: &[Value<'a>]| -> Values<'a> {
        let pack = |&(both, ty): &Pair| {
            builder.op(Kind::Pack, &both.map(|at| cast(builder, values[at], ty))).value(Scalar::I32)
        };
        kept.iter().map(|&at| values[at]).chain(pairs.iter().map(pack)).collect()
    };
    let split = |builder: Builder<'a>, old: &[Value<'a>], new: &[Value<'a>]| {
        kept.iter().zip(new).for_each(|(&at, &new)| old[at].replace_with(new));
        for (&(both, ty), &word) in pairs.iter().zip(&new[kept.len()..]) {
            (0..2).for_each(|side| replace_with_half(builder, old[both[side]], word, side, ty));
        }
    };
    let (builder, end) = (Builder::before(old), counted.body.terminator());
    let initial = join(builder, &counted.initial);
    let types: Vec<_> = initial.iter().map(|value| value.type_()).collect();
    let operands = [&old.operands()[..3], &initial].concat();
    let new = builder.op(Kind::For, &operands).attrs(old.attrs()).result_types(&types).regions(1).build();
    let body = new.add_block(0);
    counted.index.replace_with(body.add_argument(counted.index.type_(), old.location()));
    let arguments: Values<'a> = types.iter().map(|&ty| body.add_argument(ty, old.location())).collect();
    end.set_operands(&join(Builder::before(end), &end.operands()));
    split(builder.within(body), &counted.carried, &arguments);
    counted.body.ops().into_iter().for_each(|op| op.move_to_end(body));
    split(builder, &old.results(), &new.results());
    old.erase();
}
