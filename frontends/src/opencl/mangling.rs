//! The little of Itanium name mangling that tells built-ins apart.

use kopt_dialects::{Scalar, Ty};

/// Splits `<length><name><rest>`.
fn identifier(text: &str) -> Option<(&str, &str)> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    rest.split_at_checked(text[..text.len() - rest.len()].parse().ok()?)
}

/// A function's name, and whether its first parameter's element type is unsigned.
pub(super) fn demangle(symbol: &str) -> Option<(&str, bool)> {
    let (name, mut parameters) = identifier(symbol.strip_prefix("_Z")?)?;
    loop {
        parameters = match parameters.as_bytes() {
            [b'P' | b'V' | b'K' | b'r', ..] => &parameters[1..],
            // An address space.
            [b'U', ..] => identifier(&parameters[1..])?.1,
            [b'D', b'v', ..] => parameters.split_once('_')?.1,
            rest => return Some((name, matches!(rest, [b'h' | b't' | b'j' | b'm', ..]))),
        };
    }
}

/// The name that a symbol has in the source.
pub(crate) fn source_name(symbol: &str) -> &str {
    demangle(symbol).map_or_else(|| symbol.trim_start_matches("__clang_ocl_kern_imp_"), |(name, _)| name)
}

/// The number or vector type with this name, as clang's kernel metadata spells it.
pub(crate) fn type_named(name: &str) -> Option<Ty> {
    let (element, lanes) = match name.split_once(" __attribute__((ext_vector_type(") {
        Some((element, rest)) => (element, Some(rest.strip_suffix(")))")?.parse().ok()?)),
        None => (name, None),
    };
    let scalar = match element {
        "char" | "uchar" | "bool" => Scalar::I8,
        "short" | "ushort" => Scalar::Int(16),
        "int" | "uint" => Scalar::I32,
        "long" | "ulong" => Scalar::I64,
        "half" => Scalar::F16,
        "float" => Scalar::F32,
        "double" => Scalar::F64,
        _ => return None,
    };
    Some(Ty { scalar, lanes })
}
