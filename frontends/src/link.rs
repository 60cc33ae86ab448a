//! `spmd-link`: joins the modules of `spmd` that are nested in one.
//!
//! A function that is not private, and an object that is not `internal`, is known by its name in all of them.
//! Any other symbol gets a new name where its own is taken.

use std::sync::LazyLock;

use kopt_dialects::{Builder, Function, Kind, Op, PassContext, Result, Space, Type, Value, Values, names, ops};
use regex::bytes::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{is_system_function, objects, opencl::source_name};

fn is_declaration(op: Op<'_>) -> bool {
    ops::Global::of(op).map_or_else(|| op.kind() == Kind::Func && op.entry(0).is_none(), ops::Global::declared)
}

/// Every kernel has external linkage, so only C++'s mangling tells.
fn is_static_kernel(op: Op<'_>) -> bool {
    static LOCAL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)^_Z(N\d\w*?)?(L\d|12_GLOBAL__N_)").expect("it is valid"));
    Function(op).is_kernel() && LOCAL.is_match(op.symbol().as_bytes())
}

fn is_shared_by_name(op: Op<'_>) -> bool {
    let is_public = || {
        ops::Func::of(op).is_some_and(|function| function.sym_visibility() != Some(b"private")) && !is_static_kernel(op)
    };
    is_declaration(op) || ops::Global::of(op).map_or_else(is_public, |it| !it.internal())
}

pub(crate) fn run(module: Op<'_>, cx: &PassContext<'_>) -> Result<()> {
    let parts: Vec<_> = module.body().ops().into_iter().filter(|op| op.name() == "builtin.module").collect();
    let symbols = || parts.iter().flat_map(|part| part.body().ops());
    let mut taken: FxHashSet<_> =
        symbols().filter(|&op| is_shared_by_name(op)).map(|op| op.symbol().to_owned()).collect();
    for &part in &parts {
        rename_clashes(part, &mut taken);
        if let Some(chip) = part.attr(names::CHIP).filter(|_| module.attr(names::CHIP).is_none()) {
            module.set_attr(names::CHIP, chip);
        }
        if let Some(version) = part.attr(names::PTX_VERSION).filter(|it| it.bits() > module.number(names::PTX_VERSION))
        {
            module.set_attr(names::PTX_VERSION, version);
        }
    }
    let mut ranked: Vec<_> = symbols().collect();
    ranked.sort_by_key(|&op| (is_declaration(op), Function(op).is_weak()));
    let mut chosen = FxHashMap::default();
    for op in ranked {
        match chosen.get(op.symbol()) {
            Some(&first) if is_declaration(op) || is_same_definition(first, op) => {}
            Some(_) => return Err(op.error(format!("'{}' is defined in two inputs", source_name(op.symbol())))),
            None => {
                chosen.insert(op.symbol(), op);
                op.move_before(parts[0]);
            }
        }
    }
    parts.into_iter().for_each(Op::erase);
    for call in module.walk().into_iter().filter_map(ops::Call::of) {
        fit_call(call.0, Function(chosen[call.callee()]))?;
    }
    for address in module.walk().into_iter().filter_map(ops::AddressOf::of) {
        fit_address(address.0, ops::Global(chosen[address.object()]))?;
    }
    if cx.option("relocatable")? == Some(true) { Ok(()) } else { module.body().ops().into_iter().try_for_each(close) }
}

/// Each input that uses an inline variable, or an instance of a template, defines it.
fn is_same_definition<'a>(one: Op<'a>, other: Op<'a>) -> bool {
    match (one.kind(), other.kind()) {
        (Kind::Func, Kind::Func) => {
            Function(other).is_weak() || Function(other).is_kernel() && source_name(one.symbol()).contains('<')
        }
        _ => one.attrs() == other.attrs(),
    }
}

fn rename_clashes(part: Op<'_>, taken: &mut FxHashSet<String>) {
    let mut renamed = FxHashMap::default();
    for op in part.body().ops().into_iter().filter(|&op| !is_shared_by_name(op)) {
        let mut name = op.symbol().to_owned();
        while !taken.insert(name.clone()) {
            name.push('_');
        }
        renamed.insert(op.symbol(), name.clone());
        op.set_attr(ops::Global::SYM_NAME, Builder::before(op).string_attr(&name));
    }
    for op in part.walk() {
        let builder = Builder::before(op);
        let reference = |name: &str| builder.symbol_attr(renamed.get(name).map_or(name, String::as_str));
        for attribute in [ops::Call::CALLEE, ops::AddressOf::OBJECT] {
            op.attr(attribute).and_then(|old| old.text()).inspect(|old| op.set_attr(attribute, reference(old)));
        }
        if ops::Global::of(op).is_some_and(|object| object.addresses().is_some()) {
            let entry = |(offset, name)| builder.array_attr(&[builder.number_attr(offset), reference(name)]);
            let entries: Vec<_> = op.initial_addresses().into_iter().map(entry).collect();
            op.set_attr(ops::Global::ADDRESSES, builder.array_attr(&entries));
        }
    }
}

/// The languages differ in the address spaces of their pointers, so those are converted.
fn fit_call<'a>(call: Op<'a>, callee: Function<'a>) -> Result<()> {
    let (builder, parameters, results) = (Builder::before(call), callee.signature(), callee.results());
    let refusal = || {
        call.error(format!("'{}' is defined with other types than it is called with", source_name(callee.0.symbol())))
    };
    let convert = |values: Values<'a>, types: Vec<Type<'a>>| {
        let one = |(value, ty): (Value<'a>, Type<'a>)| match value.scalar().space().and(ty.ty().scalar.space()) {
            Some(space) => Some(objects::cast(builder, value, space)),
            None => (value.type_() == ty).then_some(value),
        };
        (values.len() == types.len())
            .then(|| values.into_iter().zip(types).map(one).collect::<Option<Values<'a>>>())
            .flatten()
            .ok_or_else(refusal)
    };
    let arguments = convert(call.operands(), parameters.into_iter().map(|(ty, _)| ty).collect())?;
    let new = builder.op(Kind::Call, &arguments).attrs(call.attrs()).result_types(&results).build();
    call.replace_with(&convert(new.results(), call.results().iter().map(|result| result.type_()).collect())?);
    Ok(())
}

/// clang puts a `const` variable in constant memory, but only where it sees the definition.
fn fit_address<'a>(address: Op<'a>, object: ops::Global<'a>) -> Result<()> {
    let (builder, name, users) = (Builder::before(address), object.0.symbol(), address.result().uses());
    let makes_generic = |op: Op<'a>| op.kind() == Kind::Cast && op.result().scalar().space() == Some(Space::Generic);
    if object.0.kind() == Kind::Global && address.result().scalar().space() == Some(object.space()) {
        return Ok(());
    }
    if object.0.kind() != Kind::Global || !users.iter().all(|&(user, _)| makes_generic(user)) {
        return Err(address.error(format!("'{}' is defined in other memory than it is declared in", source_name(name))));
    }
    address.replace_with(&[objects::address_of(builder, name, object.space())]);
    Ok(())
}

/// No more modules will come. A function that still has no body is refused where it is called.
fn close(op: Op<'_>) -> Result<()> {
    if op.kind() == Kind::Global && is_declaration(op) {
        return Err(op.error(format!("'{}' is declared but not defined", source_name(op.symbol()))));
    }
    if op.kind() == Kind::Func && !Function(op).is_kernel() && !(is_declaration(op) && is_system_function(op.symbol()))
    {
        op.remove_attr(names::EXTERNAL);
        Function(op).make_private();
    }
    Ok(())
}
