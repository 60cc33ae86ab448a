//! PTX's instructions on integers that LLVM has no general form for.

use kopt_dialects::{Builder, Kind, Predicate, Scalar, Value};

use crate::{llvm::operations::bitcast, numbers::integers};

pub(super) fn intrinsic<'a>(builder: Builder<'a>, words: &[&str], operands: &[Value<'a>]) -> Option<Value<'a>> {
    use Kind::*;
    let signed = |word: &str| !word.starts_with('u');
    let op = |kind, x, y| builder.apply(kind, &[x, y]);
    Some(match (words, operands) {
        (["mulhi", ty], &[x, y]) => integers::wide_product(builder, signed(ty), x, y)[1],
        (["mul24", ty], &[x, y]) => {
            let low_bits =
                |x| builder.with_constant(if signed(ty) { ShRSI } else { ShRUI }, builder.with_constant(ShLI, x, 8), 8);
            op(MulI, low_bits(x), low_bits(y))
        }
        (["sad", ty], &[x, y, z]) => {
            let (min, max) = if signed(ty) { (MinSI, MaxSI) } else { (MinUI, MaxUI) };
            op(AddI, op(SubI, op(max, x, y), op(min, x, y)), z)
        }
        (["prmt"], &[low, high, selectors]) => permute(builder, low, high, selectors),
        (["idp4a", left, right], &[x, y, sum]) => {
            let bytes =
                |word, ty| builder.resize(bitcast(builder, word, Scalar::I8.vector(4)), Scalar::I32, signed(ty));
            builder
                .elements(op(MulI, bytes(x, left), bytes(y, right)))
                .into_iter()
                .fold(sum, |sum, it| op(AddI, sum, it))
        }
        (["lohi", "i2d"], [_, _]) => bitcast(builder, builder.vector(operands), Scalar::F64.into()),
        (["d2i", half @ ("lo" | "hi")], &[x]) => {
            builder.extract(bitcast(builder, x, Scalar::I32.vector(2)), usize::from(*half == "hi"))
        }
        _ => return None,
    })
}

/// Each of four nibbles picks one of eight bytes, and its top bit asks for that byte's sign instead.
fn permute<'a>(builder: Builder<'a>, low: Value<'a>, high: Value<'a>, selectors: Value<'a>) -> Value<'a> {
    use Kind::*;
    let bytes = bitcast(builder, builder.vector(&[low, high]), Scalar::I64.into());
    let pick = |place: i64| {
        let nibble = builder.with_constant(ShRUI, selectors, 4 * place);
        let distance = builder.with_constant(ShLI, builder.with_constant(AndI, nibble, 7), 3);
        let byte = builder.resize(
            builder.apply(ShRUI, &[bytes, builder.resize(distance, Scalar::I64, false)]),
            Scalar::I8,
            false,
        );
        let wants_sign = builder.compare_with(Predicate::Ne, builder.with_constant(AndI, nibble, 8), 0);
        builder.select(wants_sign, integers::sign_bits(builder, byte), byte)
    };
    bitcast(builder, builder.vector(&[0, 1, 2, 3].map(pick)), Scalar::I32.into())
}
