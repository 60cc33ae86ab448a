//! Arithmetic that `spmd` spells otherwise: the `index` dialect, what is left of `complex`, and integer powers.

use kopt_dialects::{Builder, Keyword, Kind, Op, Predicate, Scalar, Ty, Value, Values};

use super::{loops, translation::one, vectors::lanes_of};

/// The result of `op`, which has type `ty`, given its translated operands.
pub(super) fn translate<'a>(builder: Builder<'a>, op: Op<'a>, operands: &[Value<'a>], ty: Ty) -> Option<Values<'a>> {
    Some(one(match (op.name().split_once('.')?, operands) {
        (("index", "constant" | "bool.constant"), []) => builder.constant_of(ty, op.attr("value")?),
        (("index", "sizeof"), []) => builder.int(ty, 64),
        (("index", name @ ("casts" | "castu")), &[value]) => builder.resize(value, ty.scalar, name == "casts"),
        (("index", "cmp"), &[left, right]) => {
            builder.compare(Predicate::from_word(&op.attr("pred")?.word())?, left, right)
        }
        // `arith` has the same names, with an `i`.
        (("index", name), [_, _]) => builder
            .apply(Some(Kind::from_name(&format!("arith.{name}i"))).filter(|&kind| kind != Kind::Other)?, operands),
        (("complex", "create"), _) => builder.vector(operands),
        (("complex", "re"), &[number]) => lanes_of(builder, number)[0],
        (("complex", "im"), &[number]) => lanes_of(builder, number)[1],
        (("complex", "constant"), []) => {
            let halves = op.attr("value")?.members().into_iter().map(|half| builder.constant_of(ty.scalar, half));
            builder.vector(&halves.collect::<Values<'a>>())
        }
        (("complex", "bitcast"), &[value]) => {
            let source = builder.vector(&lanes_of(builder, value));
            let cast = builder.op(Kind::VectorBitcast, &[source]).value(ty.scalar.vector(ty.count()));
            builder.assemble(&builder.elements(cast), ty)
        }
        (("math", "ipowi"), &[base, exponent]) => {
            let pairs = lanes_of(builder, base).into_iter().zip(lanes_of(builder, exponent));
            let powers: Option<Values<'a>> = pairs.map(|(base, exponent)| power(builder, base, exponent)).collect();
            builder.assemble(&powers?, ty)
        }
        _ => return None,
    }))
}

/// By squaring. With a negative exponent, only 1 and -1 give other than 0.
fn power<'a>(builder: Builder<'a>, base: Value<'a>, exponent: Value<'a>) -> Option<Value<'a>> {
    let unit = builder.int(base.ty(), 1);
    let last = loops::until(builder, &[unit, base, exponent], |inside, carried| {
        let (total, square, bits) = (carried[0], carried[1], carried[2]);
        let factor = inside.select(inside.resize(bits, Scalar::BOOL, false), square, unit);
        let rest = inside.with_constant(Kind::ShRUI, bits, 1);
        let next = [inside.apply(Kind::MulI, &[total, factor]), inside.apply(Kind::MulI, &[square, square]), rest];
        Ok((inside.compare_with(Predicate::Ne, rest, 0), next.into_iter().collect()))
    });
    let is_large = builder.compare_with(Predicate::Ugt, builder.with_constant(Kind::AddI, base, 1), 2);
    let vanishes = builder.apply(Kind::AndI, &[builder.compare_with(Predicate::Slt, exponent, 0), is_large]);
    Some(builder.select(vanishes, builder.zero(base.ty()), last.ok()?[0]))
}
