//! The little of Itanium name mangling that tells built-ins apart, and OpenCL C's names for types.

use std::fmt;

use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};
use kopt_dialects::{Scalar, Ty};

/// Each number type's name, its mangling, and what it is in `spmd`.
const NUMBERS: &[(&str, &str, Scalar)] = &[
    ("bool", "b", Scalar::I8),
    ("char", "c", Scalar::I8),
    ("uchar", "h", Scalar::I8),
    ("short", "s", Scalar::Int(16)),
    ("ushort", "t", Scalar::Int(16)),
    ("int", "i", Scalar::I32),
    ("uint", "j", Scalar::I32),
    ("long", "l", Scalar::I64),
    ("ulong", "m", Scalar::I64),
    ("half", "Dh", Scalar::F16),
    ("float", "f", Scalar::F32),
    ("double", "d", Scalar::F64),
];

/// What a symbol says of a function outside any namespace.
pub(super) struct Signature<'s> {
    pub name: &'s str,
    /// The first parameter's type, or what it points to.
    pub first: Option<Ty>,
    pub unsigned: bool,
}

/// Splits `<length><name><rest>`.
fn identifier(text: &str) -> Option<(&str, &str)> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    rest.split_at_checked(text[..text.len() - rest.len()].parse().ok()?)
}

pub(super) fn demangle(symbol: &str) -> Option<Signature<'_>> {
    let (name, mut parameters) = identifier(symbol.strip_prefix("_Z")?)?;
    let mut lanes = None;
    loop {
        parameters = match parameters.as_bytes() {
            [b'P' | b'V' | b'K' | b'r', ..] => &parameters[1..],
            // An address space.
            [b'U', ..] => identifier(&parameters[1..])?.1,
            [b'D', b'v', ..] => {
                let (count, rest) = parameters[2..].split_once('_')?;
                lanes = count.parse().ok();
                rest
            }
            _ => {
                let number = NUMBERS.iter().find(|number| parameters.starts_with(number.1));
                let unsigned = number.is_some_and(|number| number.0.starts_with('u'));
                return Some(Signature {
                    name,
                    first: number.map(|number| Ty { scalar: number.2, length: lanes }),
                    unsigned,
                });
            }
        };
    }
}

/// A C++ name of readable length. A short symbol can stand for one of any length.
#[derive(Default)]
struct ShortName(String);

impl fmt::Write for ShortName {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 += text;
        if self.0.len() > 1024 { Err(fmt::Error) } else { Ok(()) }
    }
}

/// The name that a symbol has in the source.
pub fn source_name(symbol: &str) -> String {
    let options = DemangleOptions::new().no_params().no_return_type();
    let in_cpp = || {
        // The parser backtracks, so its time is exponential in this depth. It allows templates nested several deep.
        let parsed = Symbol::new_with_options(symbol, &ParseOptions::default().recursion_limit(32));
        let (parsed, mut name) = (parsed.ok().filter(|_| symbol.starts_with("_Z"))?, ShortName::default());
        parsed.structured_demangle(&mut name, &options).ok().map(|()| name.0)
    };
    let plain = || demangle(symbol).map_or(symbol.trim_start_matches("__clang_ocl_kern_imp_"), |it| it.name).to_owned();
    in_cpp().unwrap_or_else(plain)
}

/// The number or vector type with this name, as clang's kernel metadata spells it.
pub(crate) fn type_named(name: &str) -> Option<Ty> {
    let (element, lanes) = match name.split_once(" __attribute__((ext_vector_type(") {
        Some((element, rest)) => (element, Some(rest.strip_suffix(")))")?.parse().ok()?)),
        None => (name, None),
    };
    NUMBERS.iter().find(|number| number.0 == element).map(|number| Ty { scalar: number.2, length: lanes })
}
