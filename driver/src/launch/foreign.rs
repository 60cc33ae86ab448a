//! Signatures of PTX from any compiler, which says little of its parameters.

use kopt_runtime::{
    host::{Element, Parameter, Role, Signature},
    ptx::{self, ParameterKind},
};

pub(crate) fn signatures_of_ptx(module: &ptx::Module) -> Vec<Signature> {
    let signature = |entry: &ptx::Entry| {
        let mut signature = Signature::default();
        signature.name = entry.name.clone();
        signature.parameters = entry.parameters.iter().enumerate().map(parameter).collect();
        signature.static_shared_bytes = entry.static_shared_bytes;
        signature.required_block = entry.required_block;
        signature
    };
    module.entries().map(signature).collect()
}

fn parameter((position, declared): (usize, &ptx::Parameter)) -> Parameter {
    let bits = 8 * declared.size;
    let float = format!("f{bits}").parse::<Element>();
    let (ty, role) = match (declared.kind, float) {
        _ if declared.pointer && bits == 64 => ("pointer".to_owned(), Role::Pointer { element: None }),
        (ParameterKind::Float, Ok(element)) => (element.to_string(), Role::Number { element }),
        (ParameterKind::Array, _) => (format!("{} bytes", declared.size), Role::Bytes { element: None }),
        (ParameterKind::Unsigned, _) => (format!("u{bits}"), Role::Word),
        (ParameterKind::Signed, _) => (format!("s{bits}"), Role::Word),
        _ => (format!("b{bits}"), Role::Word),
    };
    let mut parameter = Parameter::new(format!("arg{position}"), ty, declared.size as u64, role);
    parameter.align = declared.align as u64;
    parameter
}
