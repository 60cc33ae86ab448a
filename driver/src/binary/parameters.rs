//! What a plan can ask about a launch's arguments, as values in the host code.

use kopt_dialects::{Builder, Kind, Predicate, Scalar, Value};
use kopt_frontends::gpu;

/// One parameter of the PTX entry. Numbers are `i64`s.
#[derive(Clone, Copy)]
pub(super) enum Parameter<'a> {
    Buffer {
        start: Value<'a>,
        /// Past the last element of the `memref`.
        end: Value<'a>,
        /// Whether every element lies between the two.
        is_bounded: Value<'a>,
    },
    Integer(Value<'a>),
    Other,
}

/// The parameters that one argument becomes.
pub(super) fn of<'a>(builder: Builder<'a>, argument: Value<'a>, bare_pointers: bool) -> Vec<Parameter<'a>> {
    let (ty, wide) = (argument.ty(), |value| builder.resize(value, Scalar::I64, true));
    if argument.type_().llvm_pointer().is_some() {
        let start = builder.named("llvm.ptrtoint", &[argument]).value(Scalar::I64);
        return vec![Parameter::Buffer { start, end: start, is_bounded: builder.zero(Scalar::BOOL) }];
    }
    let (Some(memref), Some(element_size)) = (argument.type_().memref(), gpu::element_size(argument.type_())) else {
        return vec![match ty.scalar.bits() {
            bits @ (1 | 8 | 16 | 32 | 64) if ty.scalar.is_int() && ty.length.is_none() => {
                Parameter::Integer(builder.resize(argument, Scalar::I64, bits > 1))
            }
            _ => Parameter::Other,
        }];
    };
    let space = memref.space.map(|space| format!(", {space}")).unwrap_or_default();
    let mut types = vec![builder.parse_type(&format!("memref<{}{space}>", memref.element))];
    types.resize(2 + 2 * memref.sizes.len(), builder.type_(Scalar::Index));
    let fields = builder.named("memref.extract_strided_metadata", &[argument]).result_types(&types).build().results();
    let numbers: Vec<_> = fields[1..].iter().copied().map(wide).collect();
    let (sizes, strides) = numbers[1..].split_at(memref.sizes.len());

    let mut count = builder.with_constant(Kind::AddI, numbers[0], 1);
    // A negative offset or stride, or an empty dimension, sets the sign of this.
    let mut signs = numbers[0];
    for (&size, &stride) in sizes.iter().zip(strides) {
        let last = builder.with_constant(Kind::SubI, size, 1);
        count = builder.apply(Kind::AddI, &[count, builder.apply(Kind::MulI, &[last, stride])]);
        signs = builder.apply(Kind::OrI, &[signs, builder.apply(Kind::OrI, &[last, stride])]);
    }
    let start = wide(builder.named("memref.extract_aligned_pointer_as_index", &[argument]).value(Scalar::Index));
    let end = builder.apply(Kind::AddI, &[start, builder.with_constant(Kind::MulI, count, element_size as i64)]);
    let buffer = Parameter::Buffer { start, end, is_bounded: builder.compare_with(Predicate::Sge, signs, 0) };
    if bare_pointers {
        return vec![buffer];
    }
    // A descriptor starts with the allocated pointer, which no kernel uses.
    [Parameter::Other, buffer].into_iter().chain(numbers.into_iter().map(Parameter::Integer)).collect()
}
