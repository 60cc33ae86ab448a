//! Reads a symbol as a built-in's mangled name, and as the name of a type.

#![no_main]
#![allow(dead_code)]

// The real crate would link MLIR for the sake of two plain types.
extern crate self as kopt_dialects;

#[path = "../../frontends/src/opencl/mangling.rs"]
mod mangling;

#[derive(Clone, Copy)]
enum Scalar {
    Int(u32),
    F16,
    F32,
    F64,
}

impl Scalar {
    const I8: Self = Self::Int(8);
    const I32: Self = Self::Int(32);
    const I64: Self = Self::Int(64);
}

struct Ty {
    scalar: Scalar,
    lanes: Option<usize>,
}

libfuzzer_sys::fuzz_target!(|symbol: &str| {
    assert!(mangling::demangle(symbol).is_none_or(|signature| symbol.contains(signature.name)));
    assert!(mangling::source_name(symbol).len() <= symbol.len().max(1024));
    mangling::type_named(symbol);
});
