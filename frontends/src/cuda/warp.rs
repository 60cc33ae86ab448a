//! The warp operations that take a member mask. Lanes with different masks may be active together, so each
//! result leaves out the lanes that are not members.

use kopt_dialects::{Builder, Combiner, Keyword, Kind, Predicate, Scalar, Scope, ShuffleMode, Ty, Value, Values};

use super::Members;

pub(super) fn translate<'a>(
    builder: Builder<'a>,
    words: &[&str],
    operands: &[Value<'a>],
    results: &[Ty],
    members: &Members<'a>,
) -> Option<Values<'a>> {
    let mask = *operands.get(usize::from(words[0] == "redux"))?;
    members.check(builder, mask);
    let among_members = |lanes| builder.apply(Kind::AndI, &[lanes, mask]);
    let present = || among_members(builder.op(Kind::ActiveMask, &[]).value(Scalar::I32));
    let ballot = |condition| among_members(builder.op(Kind::Ballot, &[condition]).value(Scalar::I32));
    let equals = |value| among_members(builder.op(Kind::Match, &[value]).value(Scalar::I32));
    let is_full = mask.signed_constant() == Some(-1);
    let any = |condition| match is_full {
        true => builder.op(Kind::Any, &[condition]).value(Scalar::BOOL),
        false => builder.compare_with(Predicate::Ne, ballot(condition), 0),
    };
    let not = |condition| builder.with_constant(Kind::XOrI, condition, 1);
    let all = |condition| match is_full {
        true => builder.op(Kind::All, &[condition]).value(Scalar::BOOL),
        false => not(any(not(condition))),
    };
    let value = match (words, operands) {
        (["bar", ..], _) => return Some(builder.op(Kind::Barrier, &[]).keyword(Scope::Gang).build().results()),
        (&["shfl", _, mode, _], &[_, value, selector, bounds]) => {
            let mode = ShuffleMode::from_word(if mode == "bfly" { "xor" } else { mode })?;
            return Some(shuffle(builder, mode, value, selector, bounds).into_iter().take(results.len()).collect());
        }
        (["vote", "ballot", _], &[_, condition]) => ballot(condition),
        (["vote", "any", _], &[_, condition]) => any(condition),
        (["vote", "all", _], &[_, condition]) => all(condition),
        (["vote", "uni", _], &[_, condition]) => builder.apply(Kind::OrI, &[all(condition), not(any(condition))]),
        (["match", "any", ..], &[_, value]) => equals(value),
        (["match", "all", ..], &[_, value]) => {
            let present = present();
            let agree = builder.compare(Predicate::Eq, equals(value), present);
            return Some([builder.select(agree, present, builder.zero(Scalar::I32)), agree].into_iter().collect());
        }
        (&["redux", _, how], &[value, _]) => {
            let combiner = Combiner::from_word(how)?;
            match is_full {
                true => builder.op(Kind::Reduce, &[value]).keyword(combiner).value(value.ty()),
                false => reduce_each_group(builder, combiner, value, mask),
            }
        }
        _ => return None,
    };
    Some([value].into_iter().collect())
}

/// The source lane's value, and whether that lane is in range. `bounds` holds the last lane in bits 0 to 4, and in
/// bits 8 to 12 those bits of a lane's number that name its segment.
fn shuffle<'a>(
    builder: Builder<'a>,
    mode: ShuffleMode,
    value: Value<'a>,
    selector: Value<'a>,
    bounds: Value<'a>,
) -> [Value<'a>; 2] {
    use Kind::*;
    let (op, low_bits) = (|kind, x, y| builder.apply(kind, &[x, y]), |x| builder.with_constant(AndI, x, 31));
    let (lane, step) = (builder.op(LaneId, &[]).value(Scalar::I32), low_bits(selector));
    let segment = low_bits(builder.with_constant(ShRUI, bounds, 8));
    let in_segment =
        |offset| op(OrI, op(AndI, lane, segment), op(AndI, offset, builder.with_constant(XOrI, segment, 31)));
    let source = match mode {
        ShuffleMode::Index => in_segment(step),
        ShuffleMode::Xor => op(XOrI, lane, step),
        ShuffleMode::Up => op(SubI, lane, step),
        ShuffleMode::Down => op(AddI, lane, step),
    };
    let is_up = mode == ShuffleMode::Up;
    let is_valid = builder.compare(if is_up { Predicate::Sge } else { Predicate::Sle }, source, in_segment(bounds));
    let (mode, selector) = match bounds.constant() == Some(if is_up { 0 } else { 31 }) {
        true => (mode, selector),
        false => (ShuffleMode::Index, builder.select(is_valid, source, lane)),
    };
    [builder.op(Shuffle, &[value, selector]).keyword(mode).value(value.ty()), is_valid]
}

/// Each round, the lanes that have the least mask reduce together and leave.
fn reduce_each_group<'a>(builder: Builder<'a>, combiner: Combiner, value: Value<'a>, mask: Value<'a>) -> Value<'a> {
    let repeat = builder.op(Kind::While, &[]).result_types(&[value.type_()]).regions(2).build();
    let [before, after] = [0, 1].map(|region| repeat.add_block(region));
    after.add_argument(value.type_(), builder.location());
    builder.within(after).op(Kind::Yield, &[]).build();
    let inside = builder.within(before);
    let least = inside.op(Kind::Reduce, &[mask]).keyword(Combiner::UMin).value(Scalar::I32);
    let waits = inside.compare(Predicate::Ne, mask, least);
    let total = inside.branch(waits, &[value.type_()], |arm, waits| {
        Ok([if waits { value } else { arm.op(Kind::Reduce, &[value]).keyword(combiner).value(value.ty()) }]
            .into_iter()
            .collect())
    });
    inside.op(Kind::Condition, &[waits, total.expect("the arms cannot fail").result()]).build();
    repeat.result()
}
