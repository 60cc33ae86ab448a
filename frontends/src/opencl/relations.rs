//! Comparisons and selections. True is 1 in a scalar, and the sign bit in a vector.

use kopt_dialects::{Kind, Predicate, Ty, Value};

use super::Call;
use crate::numbers::reals;

fn predicate(name: &str) -> Option<&'static str> {
    Some(match name {
        "isequal" => "oeq",
        "isnotequal" => "une",
        "isgreater" => "ogt",
        "isgreaterequal" => "oge",
        "isless" => "olt",
        "islessequal" => "ole",
        "islessgreater" => "one",
        "isordered" => "ord",
        "isunordered" => "uno",
        _ => return None,
    })
}

pub(super) fn function<'a>(call: &Call<'a>, ty: Ty) -> Option<Value<'a>> {
    let builder = call.builder;
    let truth = |condition| builder.resize(condition, ty.scalar, ty.length.is_some());
    let (bits, sign) = (|value| reals::bits(builder, value), |value| reals::sign(builder, value));
    Some(match (call.name, &call.arguments[..]) {
        ("isnan" | "isinf" | "isfinite" | "isnormal", &[x]) => truth(
            builder.op(Kind::from_name(&format!("math.{}", call.name)), &[x]).value(ty.of(kopt_dialects::Scalar::BOOL)),
        ),
        ("signbit", &[x]) => truth(sign(x)),
        ("any" | "all", &[x]) => {
            let kind = if call.name == "any" { Kind::OrI } else { Kind::AndI };
            truth(sign(builder.elements(x).into_iter().reduce(|all, lane| builder.apply(kind, &[all, lane]))?))
        }
        ("select", &[no, yes, choice]) if ty.length.is_some() => builder.select(sign(choice), yes, no),
        ("select", &[no, yes, choice]) => builder.select(builder.compare_with(Predicate::Ne, choice, 0), yes, no),
        ("bitselect", &[no, yes, choice]) => {
            let changes = builder.apply(Kind::AndI, &[builder.apply(Kind::XOrI, &[bits(no), bits(yes)]), bits(choice)]);
            builder.convert(Kind::Bitcast, builder.apply(Kind::XOrI, &[bits(no), changes]), ty)
        }
        (name, &[x, y]) => truth(builder.compare_floats(predicate(name)?, x, y)),
        _ => return None,
    })
}
