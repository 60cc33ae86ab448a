//! Kernel parameters, with what the source says of them.

use kopt_dialects::{Attr, Builder, Op, Scalar, Space, Ty, Type, Value, llvm, names};

use super::layout::{self, Spaces};
use crate::opencl;

/// The host aligns each `__local` argument to this.
const LOCAL_ARGUMENT_ALIGN: u64 = 16;

/// MLIR's importer drops metadata and the names of values, so they cross as attributes of the function.
pub(super) fn record(kernel: llvm::Function<'_>) {
    for index in (0..kernel.parameter_names().len()).filter(|&index| kernel.parameter_has(index, "nvvm.grid_constant"))
    {
        kernel.set_attribute(&format!("{}.{index}", names::GRID_CONSTANT), "true");
    }
    let declared = kernel.metadata_strings("kernel_arg_name");
    let source_names = if declared.is_empty() { kernel.parameter_names() } else { declared };
    for (key, values) in
        [(names::NAME, source_names), (names::POINTEE, kernel.metadata_strings("kernel_arg_base_type"))]
    {
        for (index, value) in values.iter().enumerate().filter(|(_, value)| !value.is_empty()) {
            kernel.set_attribute(&format!("{key}.{index}"), value);
        }
    }
}

/// The value of a string attribute that an imported function had in LLVM.
pub(super) fn recorded<'a>(kernel: Op<'a>, key: &str) -> Option<&'a str> {
    kernel.attr("passthrough")?.members().into_iter().find_map(|pair| match pair.members()[..] {
        [name, value] if name.text() == Some(key) => value.text(),
        _ => None,
    })
}

fn described<'a>(kernel: Op<'a>, key: &str, parameter: Value<'a>) -> Option<&'a str> {
    recorded(kernel, &format!("{key}.{}", parameter.position()))
}

/// A parameter's type as OpenCL C spells it.
pub(super) fn source_type<'a>(kernel: Op<'a>, parameter: Value<'a>) -> Option<&'a str> {
    described(kernel, names::POINTEE, parameter)
}

/// Whether a value is one that a launch has no form for but its bytes: a struct, an array or an integer of odd width.
pub(super) fn is_passed_as_bytes(spaces: Spaces, ty: Type<'_>) -> bool {
    spaces.simple(ty).is_none_or(|ty| ty != Scalar::BOOL.into() && !layout::is_machine_size(ty.scalar))
}

/// A kernel parameter's type and attributes in `spmd`.
pub(super) fn translate<'a>(
    builder: Builder<'a>,
    spaces: Spaces,
    kernel: Op<'a>,
    value: Value<'a>,
    old: &[(&str, Attr<'a>)],
) -> Option<(Type<'a>, Attr<'a>)> {
    let find = |name| Attr::among(old, name);
    let source = |key| described(kernel, key, value);
    let own = spaces.simple(value.type_()).filter(|_| !is_passed_as_bytes(spaces, value.type_()));
    let (mut ty, mut align) = (own.unwrap_or(Scalar::Other.into()), find("llvm.align").and_then(Attr::bits));
    let mut pointee = source(names::POINTEE).and_then(|name| opencl::type_named(name.strip_suffix('*')?));
    let mut attributes = Vec::new();
    if let Some(object) = own.map_or(Some(value.type_()), |_| find("llvm.byval").and_then(Attr::as_type)) {
        let layout = layout::of(object)?;
        (ty, align) = (Scalar::Ptr(Space::Private).into(), align.max(Some(layout.align)));
        pointee = spaces.simple(object).filter(|ty: &Ty| ty.scalar.space().is_none() && own.is_some());
        attributes.push((names::BY_VALUE, builder.number_attr(layout.size)));
        attributes.extend(source(names::GRID_CONSTANT).map(|_| (names::GRID_CONSTANT, builder.unit_attr())));
    }
    // A launch can only pass an address in global memory.
    if ty.scalar.space() == Some(Space::Generic) {
        ty = Scalar::Ptr(Space::Global).into();
    }
    if ty.scalar.space() == Some(Space::Shared) {
        align = align.max(Some(LOCAL_ARGUMENT_ALIGN));
    }
    let pointee = pointee.filter(|_| ty.scalar.space().is_some());
    attributes.extend(align.map(|align| (names::ALIGN, builder.number_attr(align))));
    attributes.extend(find("llvm.noalias").map(|unit| (names::NOALIAS, unit)));
    attributes.extend(source(names::NAME).map(|name| (names::NAME, builder.string_attr(name))));
    attributes.extend(pointee.map(|pointee| (names::POINTEE, builder.type_attr(builder.type_(pointee)))));
    Some((builder.type_(ty), builder.dictionary_attr(&attributes)))
}
