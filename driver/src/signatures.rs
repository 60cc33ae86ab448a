//! What each kernel of a module asks of its caller.

use kopt_dialects::{Attr, Function, Op, Scalar, Space, Type, Value, names, ops};
use kopt_runtime::host::{Element, MemRef, Parameter, Role, Signature};
use rustc_hash::{FxHashMap, FxHashSet};

/// The general entries of an `spmd` or `simt` module.
pub(crate) fn read<'a>(module: Op<'a>) -> Vec<Signature> {
    let symbols = module.body().ops().into_iter().map(|op| (op.symbol(), op)).collect();
    let is_entry = |function: &Function<'_>| {
        (function.is_kernel() || function.is_simt_kernel()) && kopt_passes::plan::is_general(*function)
    };
    let signature = |kernel: Function<'a>| {
        let mut signature = Signature::default();
        signature.name = kernel.0.symbol().to_owned();
        signature.parameters = parameters(kernel);
        signature.static_shared_bytes = static_shared_bytes(kernel.0.symbol(), &symbols);
        let sides = fact(&kernel.0.attrs(), names::BLOCK_SIZE).map(Attr::integers);
        signature.required_block =
            sides.and_then(|sides| Some(<[_; 3]>::try_from(sides).ok()?.map(|side| side as u32)));
        signature
    };
    Function::all(module).into_iter().filter(is_entry).map(signature).collect()
}

/// An attribute, by its name in either dialect.
fn fact<'a>(facts: &[(&str, Attr<'a>)], name: &str) -> Option<Attr<'a>> {
    Attr::among(facts, name).or_else(|| Attr::among(facts, &names::in_simt(name)))
}

fn static_shared_bytes<'a>(kernel: &'a str, symbols: &FxHashMap<&'a str, Op<'a>>) -> u64 {
    let (mut seen, mut pending, mut shared) = (FxHashSet::default(), vec![kernel], Vec::new());
    while let Some(name) = pending.pop() {
        let Some(&op) = symbols.get(name).filter(|_| seen.insert(name)) else { continue };
        match ops::Global::of(op).map(ops::Global::size) {
            Some(_) if op.keyword::<Space>() == Space::Shared => shared.push(op),
            _ => pending.extend(op.walk().into_iter().filter_map(|op| {
                ops::AddressOf::of(op).map(ops::AddressOf::object).or(ops::Call::of(op).map(ops::Call::callee))
            })),
        }
    }
    kopt_dialects::padded_size(&shared)
}

fn parameters(kernel: Function<'_>) -> Vec<Parameter> {
    let (mut parameters, mut position) = (Vec::new(), 0);
    let mut rest = kernel.parameters().into_iter().peekable();
    while let Some((value, facts)) = rest.next() {
        let name = fact(&facts, names::NAME).and_then(Attr::text).map_or(format!("arg{position}"), str::to_owned);
        position += 1;
        let mut first = parameter(name.clone(), value, &facts);
        let Some(memref) = memref(&facts) else {
            parameters.push(first);
            continue;
        };
        let mut fields = fields(&memref).into_iter();
        first.multiple_of = rest
            .peek()
            .filter(|_| !memref.bare)
            .map_or(first.multiple_of, |(aligned, facts)| parameter(String::new(), *aligned, facts).multiple_of);
        (first.role, first.memref_field) = (Role::MemRef(memref), fields.next());
        parameters.push(first);
        for (field, (value, facts)) in fields.zip(&mut rest) {
            let mut part = parameter(name.clone(), value, &facts);
            (part.role, part.memref_field) = (Role::MemRefPart, Some(field));
            parameters.push(part);
        }
    }
    parameters
}

fn parameter(name: String, value: Value<'_>, facts: &[(&str, Attr<'_>)]) -> Parameter {
    let number = |name| fact(facts, name).and_then(Attr::bits);
    let pointee = fact(facts, names::POINTEE).and_then(Attr::as_type);
    let target = pointee.and_then(|ty| element(ty.ty().scalar));
    let pointer = |space: &str| pointee.map_or(format!("{space} pointer"), |ty| format!("{space} {ty}*"));
    let (ty, own) = (value.ty(), value.type_().to_string());
    let mut parameter = match (ty.scalar.space(), number(names::BY_VALUE)) {
        (Some(_), Some(size)) => {
            let text = pointee.map_or(format!("struct of {size} bytes"), |ty| ty.to_string());
            let mut parameter = Parameter::new(name, text, size, Role::Bytes { element: target });
            parameter.align = number(names::ALIGN).unwrap_or(1);
            return parameter;
        }
        (Some(Space::Shared), _) => Parameter::new(name, pointer("local"), 4, Role::Shared),
        (Some(_), _) => Parameter::new(name, pointer("global"), 8, Role::Pointer { element: target }),
        (None, _) => {
            let role = match element(ty.scalar) {
                Some(element) if ty.length.is_none() => Role::Number { element },
                element => Role::Bytes { element },
            };
            Parameter::new(name, own, ty.bytes().next_power_of_two(), role)
        }
    };
    parameter.multiple_of = number(names::ALIGN).or(number(names::MULTIPLE_OF)).unwrap_or(1);
    parameter
}

fn memref(facts: &[(&str, Attr<'_>)]) -> Option<MemRef> {
    let ty: Type<'_> = fact(facts, names::MEMREF)?.as_type()?;
    let shape = ty.memref()?;
    let (scalar, lanes) = match (shape.element.complex_half(), shape.element.vector_sides()) {
        (Some(half), _) => (half, Some(2)),
        (_, Some((scalar, sides))) => (scalar, Some(sides.iter().product::<usize>() as u64)),
        _ => (shape.element.ty().scalar, None),
    };
    // An integer of an odd width lies in the next whole one.
    let stored = |bytes: u64| element(Scalar::Int(8 * bytes.next_power_of_two() as u32));
    let mut memref = MemRef::new(ty.to_string(), element(scalar).or_else(|| stored(scalar.bytes()))?);
    (memref.lanes, memref.offset, memref.sizes, memref.strides) = (lanes, shape.offset, shape.sizes, shape.strides);
    memref.bare = fact(facts, names::BARE).is_some();
    Some(memref)
}

/// The parameters of a descriptor, in order.
fn fields(memref: &MemRef) -> Vec<String> {
    if memref.bare {
        return vec!["aligned".to_owned()];
    }
    let each = |field: &'static str| (0..memref.sizes.len()).map(move |dimension| format!("{field}{dimension}"));
    ["allocated", "aligned", "offset"]
        .map(str::to_owned)
        .into_iter()
        .chain(each("size"))
        .chain(each("stride"))
        .collect()
}

fn element(scalar: Scalar) -> Option<Element> {
    Some(match scalar {
        Scalar::Int(1) => Element::Bool,
        Scalar::Int(8) => Element::I8,
        Scalar::Int(16) => Element::I16,
        Scalar::Int(32) => Element::I32,
        Scalar::Int(64) | Scalar::Index => Element::I64,
        Scalar::F16 => Element::F16,
        Scalar::BF16 => Element::BF16,
        Scalar::F32 => Element::F32,
        Scalar::F64 => Element::F64,
        _ => return None,
    })
}
