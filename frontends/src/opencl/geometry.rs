//! Geometric functions.

use kopt_dialects::{Kind, Scalar, Ty, Value};

use super::Call;
use crate::numbers::reals;

pub(super) fn function<'a>(call: &Call<'a>, ty: Ty) -> Option<Value<'a>> {
    let builder = call.builder;
    let shape = call.arguments.first()?.ty();
    if !ty.scalar.is_float() || shape.scalar != ty.scalar || call.arguments.iter().any(|it| it.ty() != shape) {
        return None;
    }
    if ty.scalar == Scalar::F16 && matches!(call.name, "length" | "distance" | "normalize") {
        let arguments = call.arguments.iter().map(|&p| reals::resize(builder, p, Scalar::F32)).collect();
        return Some(reals::resize(builder, function(&Call { arguments, ..*call }, ty.of(Scalar::F32))?, Scalar::F16));
    }
    Some(match (call.name, &call.arguments[..]) {
        ("dot", &[p, q]) => dot(call, p, q),
        ("cross", &[p, q]) if ty == shape && ty.count() >= 3 => {
            let (p, q) = (builder.elements(p), builder.elements(q));
            let product = |i: usize, j: usize| call.apply(Kind::MulF, &[p[i % 3], q[j % 3]]);
            let lane = |i| match i {
                0..3 => call.apply(
                    Kind::Mad,
                    &[p[(i + 1) % 3], q[(i + 2) % 3], builder.apply(Kind::NegF, &[product(i + 2, i + 1)])],
                ),
                _ => builder.zero(ty.scalar),
            };
            builder.vector(&(0..ty.count()).map(lane).collect::<Vec<_>>())
        }
        ("fast_length", &[p]) => call.apply(Kind::Sqrt, &[dot(call, p, p)]),
        ("fast_distance", &[p, q]) => {
            let gap = call.apply(Kind::SubF, &[p, q]);
            call.apply(Kind::Sqrt, &[dot(call, gap, gap)])
        }
        ("fast_normalize", &[p]) => normalize(call, p),
        ("length", &[p]) => length(call, p)?,
        ("distance", &[p, q]) => length(call, call.apply(Kind::SubF, &[p, q]))?,
        ("normalize", &[p]) => {
            // Infinite elements count as ±1, and beside them finite ones as ±0.
            let is_infinite = builder.op(Kind::IsInf, &[p]).value(ty.of(Scalar::BOOL));
            let any = builder.elements(is_infinite).into_iter().reduce(|a, b| builder.apply(Kind::OrI, &[a, b]))?;
            let unit = builder.apply(Kind::CopySign, &[builder.float(ty, 1.0), p]);
            let direction = builder.select(is_infinite, unit, builder.apply(Kind::MulF, &[p, builder.zero(ty)]));
            normalize(call, rescale(call, builder.select(any, direction, p))?.0)
        }
        _ => return None,
    })
}

fn dot<'a>(call: &Call<'a>, p: Value<'a>, q: Value<'a>) -> Value<'a> {
    let mut pairs = call.builder.elements(p).into_iter().zip(call.builder.elements(q));
    let first = pairs.next().map(|(x, y)| call.apply(Kind::MulF, &[x, y])).expect("a vector has an element");
    pairs.fold(first, |sum, (x, y)| call.apply(Kind::Mad, &[x, y, sum]))
}

fn length<'a>(call: &Call<'a>, p: Value<'a>) -> Option<Value<'a>> {
    let (scaled, inverse) = rescale(call, p)?;
    Some(call.builder.apply(Kind::MulF, &[call.apply(Kind::Sqrt, &[dot(call, scaled, scaled)]), inverse]))
}

fn normalize<'a>(call: &Call<'a>, p: Value<'a>) -> Value<'a> {
    let (builder, square) = (call.builder, dot(call, p, p));
    let unit = call.apply(Kind::MulF, &[p, call.splat(call.apply(Kind::Rsqrt, &[square]), p.ty())]);
    builder.select(builder.compare_floats("oeq", square, builder.zero(square.ty())), p, unit)
}

/// `p` times a power of two at which its square neither overflows nor underflows, and that power's inverse.
fn rescale<'a>(call: &Call<'a>, p: Value<'a>) -> Option<(Value<'a>, Value<'a>)> {
    let (builder, scalar) = (call.builder, p.scalar());
    let (least_exact, shift) = match scalar {
        Scalar::F32 => (-100, 100),
        Scalar::F64 => (-960, 600),
        _ => return None,
    };
    let power = |exponent: i32| builder.float(scalar, 2f64.powi(exponent));
    let square = dot(call, p, p);
    let is_tiny = builder.compare_floats("olt", square, power(least_exact));
    let is_huge = builder.compare_floats("oeq", square, builder.float(scalar, f64::INFINITY));
    let factor = |shift: i32| builder.select(is_tiny, power(shift), builder.select(is_huge, power(-shift), power(0)));
    Some((builder.apply(Kind::MulF, &[p, call.splat(factor(shift), p.ty())]), factor(-shift)))
}
