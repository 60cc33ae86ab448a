//! Turns the wide accesses of halves into accesses of words, each of which is a pair.

use kopt_dialects::{Access, Builder, Function, Kind, Op, Scalar, Ty, Value, Values, ops};

pub(super) fn widen_accesses(function: Function<'_>) {
    let holds_pairs = |access: &Access<'_>| {
        access.ty.scalar.bits() == 16 && access.ty.count().is_multiple_of(2) && access.align >= access.ty.bytes()
    };
    let accesses = function.0.walk().into_iter().filter_map(Access::of).filter(holds_pairs);
    let (stores, loads): (Vec<_>, Vec<_>) = accesses.partition(|access| access.stored.is_some());
    loads.iter().for_each(|load| _ = widen_load(load));
    stores.iter().for_each(|store| _ = widen_store(store));
    function.eliminate_dead_code();
}

fn words_type(halves: Ty) -> Ty {
    if halves.count() == 2 { Scalar::I32.into() } else { Scalar::I32.vector(halves.count() / 2) }
}

/// The type of float that a 16-bit value is, is cast from or to, or is chosen from.
pub(super) fn half_type<'a>(value: Value<'a>) -> Option<Scalar> {
    let arms = value.def_of(Kind::Select).map(|select| select.operands()).unwrap_or_default().into_iter().skip(1);
    let source = arms.chain([value]).filter_map(|it| it.def_of(Kind::Bitcast)).map(|cast| cast.operand(0));
    let casts =
        value.uses().into_iter().filter(|(user, _)| user.kind() == Kind::Bitcast).map(|(cast, _)| cast.result());
    [value].into_iter().chain(source).chain(casts).map(Value::scalar).find(|ty| ty.is_half())
}

/// The same bits as another type, with no cast there and back.
pub(super) fn cast<'a>(builder: Builder<'a>, value: Value<'a>, to: Scalar) -> Value<'a> {
    let source = value.def_of(Kind::Bitcast).map_or(value, |cast| cast.operand(0));
    builder.convert(Kind::Bitcast, source, to)
}

/// Gives the users of a 16-bit value one half of `word` instead.
pub(super) fn replace_with_half<'a>(builder: Builder<'a>, old: Value<'a>, word: Value<'a>, side: usize, ty: Scalar) {
    let half = builder.op([Kind::LowHalf, Kind::HighHalf][side], &[word]).value(ty);
    for (user, _) in
        old.uses().into_iter().filter(|(user, _)| user.kind() == Kind::Bitcast && user.result().scalar() == ty)
    {
        user.result().replace_with(half);
    }
    old.replace_with(builder.convert(Kind::Bitcast, half, old.scalar()));
}

fn widen_load<'a>(access: &Access<'a>) -> Option<()> {
    let element = |(user, _): (Op<'a>, usize)| {
        let position = usize::try_from(*ops::Extract::of(user)?.static_position().first()?).ok()?;
        (position < access.ty.count()).then(|| (user.result(), position))
    };
    let elements: Vec<_> = access.op.result().uses().into_iter().map(element).collect::<Option<_>>()?;
    let half = elements.iter().find_map(|&(value, _)| half_type(value))?;
    let (builder, ty) = (Builder::before(access.op), words_type(access.ty));
    let words = builder
        .elements(builder.start_load(access.address, ty, access.align, access.volatile).hints(access.hints).value(ty));
    for (old, position) in elements {
        replace_with_half(Builder::before(old.def()?), old, words[position / 2], position % 2, half);
        old.def()?.erase();
    }
    access.op.erase();
    Some(())
}

fn widen_store(access: &Access<'_>) -> Option<()> {
    let elements = access.op.operand(1).def_of(Kind::FromElements)?.operands();
    let (builder, half) = (Builder::before(access.op), elements.iter().copied().find_map(half_type)?);
    let pack =
        |pair: &[_]| builder.op(Kind::Pack, &[0, 1].map(|side| cast(builder, pair[side], half))).value(Scalar::I32);
    let words: Values<'_> = elements.chunks(2).map(pack).collect();
    let value = builder.assemble(&words, words_type(access.ty));
    builder.start_store(access.op.operand(0), value, access.align, access.volatile).hints(access.hints).build();
    access.op.erase();
    Some(())
}
