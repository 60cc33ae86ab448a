//! `print`'s format and values, as C's `printf` and CUDA's `vprintf` both take them.

use kopt_dialects::{
    Builder, Kind, Op, Result, Scalar, Value, Values, ops,
    target::printf::{self, Class, Conversion, MAX_VALUES, Piece},
};

/// The format with each length set by its value's type, and the values as `i32`s, `i64`s, `f64`s and pointers.
/// `values` are what `op`'s operands became.
pub(crate) fn promote<'a>(builder: Builder<'a>, op: Op<'a>, values: &[Value<'a>]) -> Result<(Vec<u8>, Values<'a>)> {
    if values.len() > MAX_VALUES {
        return Err(op.error(format!("a print takes at most {MAX_VALUES} values; split it")));
    }
    let (mut format, mut promoted) = (Vec::new(), Values::new());
    for piece in printf::scan(ops::Print(op).format()) {
        let Piece::Conversion(conversion) = piece else {
            format.extend(piece.text());
            continue;
        };
        if conversion.letter == 0 {
            return Err(op.error("the format ends inside a conversion"));
        }
        let &value =
            values.get(promoted.len()).ok_or_else(|| op.error("the format has more conversions than values"))?;
        let ty = op.operand(promoted.len()).type_();
        let value = convert(builder, value, ty.ty().scalar, conversion).ok_or_else(|| {
            op.error(format!("'{}' cannot print a value of type '{ty}'", conversion.text.escape_ascii()))
        })?;
        format.extend(conversion.with_length(if value.scalar() == Scalar::I64 { b"ll" } else { b"" }));
        promoted.push(value);
    }
    if promoted.len() < values.len() {
        return Err(op.error("the format has fewer conversions than values"));
    }
    Ok((format, promoted))
}

fn convert<'a>(builder: Builder<'a>, value: Value<'a>, ty: Scalar, conversion: Conversion<'_>) -> Option<Value<'a>> {
    match conversion.class().filter(|_| conversion.takes_one_scalar())? {
        Class::Integer if ty.is_int() && ty.bits() <= 64 => {
            let bits = ty.bits().min(conversion.narrows_to().unwrap_or(64));
            let is_signed = matches!(conversion.letter, b'd' | b'i') && bits > 1;
            let narrow = builder.resize(value, Scalar::Int(bits), false);
            Some(builder.resize(narrow, if bits > 32 { Scalar::I64 } else { Scalar::I32 }, is_signed))
        }
        Class::Float if ty.is_float() => Some(builder.convert(Kind::ExtF, value, Scalar::F64)),
        Class::Pointer => ty.space().map(|_| value),
        _ => None,
    }
}

/// What an abort says, if anything.
pub(crate) fn message(abort: Op<'_>) -> Option<&[u8]> {
    ops::Abort(abort).message()
}
