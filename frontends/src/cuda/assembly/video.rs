//! The video instructions that compare and average packed bytes or halfwords. No chip that kopt targets has them, and
//! ptxas takes each word apart. These work on whole words.

use kopt_dialects::{Builder, Kind, Scalar, Value};

use crate::llvm::operations::bitcast;

/// About as many instructions as ptxas makes of one.
pub(super) const EMULATION: usize = 32;

pub(super) fn compute<'a>(builder: Builder<'a>, words: &[&str], a: Value<'a>, b: Value<'a>) -> Option<Value<'a>> {
    use Kind::*;
    let (name, count) =
        words[0].strip_suffix('2').map(|it| (it, 2)).or(words[0].strip_suffix('4').map(|it| (it, 4)))?;
    let (bits, is_signed) = (32 / count, words.get(1) == Some(&"s32"));
    match (name, &words[1..]) {
        ("vset", &[left @ ("s32" | "u32"), right, relation]) if left == right => {
            compare(builder, relation, is_signed, bits, [a, b])
        }
        ("vavrg", &[result @ ("s32" | "u32"), left, right]) if result == left && left == right => {
            let packed = Scalar::Int(bits).vector(count as usize);
            let [a, b] = [a, b].map(|word| builder.resize(bitcast(builder, word, packed), Scalar::I32, is_signed));
            // A tie goes away from zero.
            let sum = builder.apply(AddI, &[a, b]);
            let nudged =
                builder.apply(AddI, &[builder.with_constant(AddI, sum, 1), builder.with_constant(ShRSI, sum, 31)]);
            let mean = builder.resize(builder.with_constant(ShRSI, nudged, 1), packed.scalar, false);
            Some(bitcast(builder, mean, Scalar::I32.into()))
        }
        _ => None,
    }
}

/// 1 in each field of this many bits where the relation holds. It is worked out in the field's top bit.
fn compare<'a>(
    builder: Builder<'a>,
    relation: &str,
    is_signed: bool,
    bits: u32,
    operands: [Value<'a>; 2],
) -> Option<Value<'a>> {
    use Kind::*;
    let tops = i64::from((u32::MAX / ((1 << bits) - 1)) << (bits - 1));
    let (with, both) =
        (|kind, x, mask| builder.with_constant(kind, x, mask), |kind, x, y| builder.apply(kind, &[x, y]));
    let [a, b] = if matches!(relation, "le" | "gt") { [operands[1], operands[0]] } else { operands };
    let (differ, rest) = (both(XOrI, a, b), tops ^ 0xffff_ffff);
    let holds = match relation {
        "eq" | "ne" => both(OrI, with(AddI, with(AndI, differ, rest), rest), differ),
        "ge" | "le" | "gt" | "lt" => {
            // Where the top bits differ they decide. Elsewhere the rest does, by whether it borrows.
            let by_rest = both(SubI, with(OrI, a, tops), with(AndI, b, rest));
            both(XOrI, by_rest, both(AndI, differ, both(XOrI, by_rest, if is_signed { b } else { a })))
        }
        _ => return None,
    };
    let holds = if matches!(relation, "eq" | "gt" | "lt") { with(XOrI, holds, -1) } else { holds };
    Some(with(ShRUI, with(AndI, holds, tops), i64::from(bits) - 1))
}
