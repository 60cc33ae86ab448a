//! `print`'s format and values, as C's `printf` and CUDA's `vprintf` both take them.

use kopt_dialects::{Attr, Builder, Kind, Op, Result, Scalar, Value, Values};

/// CUDA prints no more.
const MOST_VALUES: usize = 32;

/// The format with each length set by its value's type, and the values as `i32`s, `i64`s, `f64`s and pointers.
/// `values` are what `op`'s operands became.
pub(crate) fn promote<'a>(builder: Builder<'a>, op: Op<'a>, values: &[Value<'a>]) -> Result<(Vec<u8>, Values<'a>)> {
    if values.len() > MOST_VALUES {
        return Err(op.error(format!("a print takes at most {MOST_VALUES} values; split it")));
    }
    let whole = op.attr("format").and_then(Attr::bytes).unwrap_or_default();
    let mut rest = whole.split(|&byte| byte == 0).next().unwrap_or_default();
    let (mut format, mut promoted) = (Vec::new(), Values::new());
    while !rest.is_empty() {
        format.extend(take(&mut rest, |byte| byte != b'%'));
        let Some(after) = rest.strip_prefix(b"%") else { break };
        if let Some(after) = after.strip_prefix(b"%") {
            format.extend(b"%%");
            rest = after;
            continue;
        }
        rest = after;
        format.push(b'%');
        format.extend(take(&mut rest, |byte| b"-+ #0123456789.".contains(&byte)));
        let length = take(&mut rest, |byte| b"hljztL".contains(&byte));
        let (&conversion, after) = rest.split_first().ok_or_else(|| op.error("the format ends inside a conversion"))?;
        let &value =
            values.get(promoted.len()).ok_or_else(|| op.error("the format has more conversions than values"))?;
        let ty = op.operand(promoted.len()).type_();
        let value = convert(builder, value, ty.ty().scalar, length, conversion)
            .ok_or_else(|| op.error(format!("'%{}' cannot print a value of type '{ty}'", conversion.escape_ascii())))?;
        format.extend(if value.scalar() == Scalar::I64 { &b"ll"[..] } else { b"" });
        format.push(conversion);
        promoted.push(value);
        rest = after;
    }
    if promoted.len() < values.len() {
        return Err(op.error("the format has fewer conversions than values"));
    }
    Ok((format, promoted))
}

fn take<'t>(text: &mut &'t [u8], test: impl Fn(u8) -> bool) -> &'t [u8] {
    let (taken, rest) = text.split_at(text.iter().take_while(|&&byte| test(byte)).count());
    *text = rest;
    taken
}

fn convert<'a>(builder: Builder<'a>, value: Value<'a>, ty: Scalar, length: &[u8], conversion: u8) -> Option<Value<'a>> {
    match conversion {
        b'd' | b'i' | b'u' | b'o' | b'x' | b'X' | b'c' if ty.is_int() && ty.bits() <= 64 => {
            let bits = ty.bits().min(match (length, conversion) {
                (b"hh", _) | (_, b'c') => 8,
                (b"h", _) => 16,
                _ => 64,
            });
            let is_signed = matches!(conversion, b'd' | b'i') && bits > 1;
            let narrow = builder.resize(value, Scalar::Int(bits), false);
            Some(builder.resize(narrow, if bits > 32 { Scalar::I64 } else { Scalar::I32 }, is_signed))
        }
        b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' if ty.is_float() => {
            Some(builder.convert(Kind::ExtF, value, Scalar::F64))
        }
        b's' | b'p' => ty.space().map(|_| value),
        _ => None,
    }
}

/// What an abort says, if anything.
pub(crate) fn message(abort: Op<'_>) -> Option<&[u8]> {
    abort.attr("message").and_then(Attr::bytes)
}
