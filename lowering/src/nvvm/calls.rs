//! Device functions and their calls. Several results travel as one struct.

use std::collections::BTreeSet;

use kopt_dialects::{Attr, Builder, Function, Op, Result, Translate, Type, Types, Value, Values, names, ops};

use super::{Lowering, function, instructions, limits::is_callable_name, memory::bytes_type};

/// The one type that stands for these results, if there are any.
pub(super) fn packed_type<'a>(builder: Builder<'a>, types: &[Type<'a>]) -> Option<Type<'a>> {
    let names: Vec<_> = types.iter().map(Type::to_string).collect();
    let whole = || builder.parse_type(&format!("!llvm.struct<({})>", names.join(", ")));
    if types.len() > 1 { Some(whole()) } else { types.first().copied() }
}

/// The value of [`packed_type`].
pub(super) fn pack<'a>(builder: Builder<'a>, values: &[Value<'a>]) -> Values<'a> {
    let types: Types<'a> = values.iter().map(|value| value.type_()).collect();
    let Some(ty) = packed_type(builder, &types).filter(|_| values.len() > 1) else { return values.into() };
    let insert = |whole, (position, &value)| {
        let new = builder.named("llvm.insertvalue", &[whole, value]);
        new.attr("position", builder.i64s_attr(&[position])).typed_value(ty)
    };
    [(0..).zip(values).fold(builder.named("llvm.mlir.poison", &[]).typed_value(ty), insert)].into_iter().collect()
}

/// The fields of a result that is a struct, or the results as they are.
pub(super) fn unpack<'a>(builder: Builder<'a>, results: Values<'a>) -> Values<'a> {
    let Some((fields, _)) = results.first().and_then(|whole| whole.type_().llvm_struct()) else { return results };
    let field = |(position, ty)| {
        builder.named("llvm.extractvalue", &results).attr("position", builder.i64s_attr(&[position])).typed_value(ty)
    };
    (0..).zip(fields).map(field).collect()
}

/// A function's name in LLVM, which respells an internal one for PTX.
fn symbol(function: Function<'_>) -> String {
    let name = function.0.symbol();
    if function.is_external() || is_callable_name(name) { name.to_owned() } else { format!("__kopt.{name}.function") }
}

/// What the calling convention must know of each parameter. A caller in this module makes its own copy of a struct.
fn parameter_attributes<'a>(builder: Builder<'a>, function: Function<'a>) -> Attr<'a> {
    let of_parameter = |(_, facts): (_, Vec<(&str, Attr<'a>)>)| {
        let fact = |name| Attr::among(&facts, &names::in_simt(name));
        let size = fact(names::BY_VALUE).and_then(Attr::bits).filter(|_| function.is_external());
        let bytes = size.map(|size| ("llvm.byval", builder.type_attr(bytes_type(builder, size.max(1)))));
        let align = fact(names::ALIGN).map(|align| ("llvm.align", align));
        builder.dictionary_attr(&Vec::from_iter(bytes.into_iter().chain(align)))
    };
    builder.array_attr(&function.signature().into_iter().map(of_parameter).collect::<Vec<_>>())
}

impl<'a> Lowering<'a> {
    pub(super) fn device_function(&mut self, old: Function<'a>) -> Result<()> {
        let (builder, name) = (Builder::before(old.0), old.0.symbol());
        if old.is_external() && !is_callable_name(name) {
            return Err(old.0.error(format!("PTX cannot have a function named '{name}'")));
        }
        let lower = |types: Vec<Type<'a>>| -> Result<Vec<_>> {
            let refusal = |ty| old.0.error(format!("unsupported type '{ty}'"));
            types.into_iter().map(|ty| Ok(self.part_types(builder, ty).ok_or_else(|| refusal(ty))?[0])).collect()
        };
        let parameters = lower(old.signature().into_iter().map(|(ty, _)| ty).collect())?;
        let result = packed_type(builder, &lower(old.results())?).map_or("void".to_owned(), |ty| ty.to_string());
        let linkage = match old.is_external() {
            true if old.is_weak() => "weak",
            true => "external",
            false => "internal",
        };
        let new = (function(builder, &symbol(old), &parameters, &result))
            .attr("linkage", builder.parse_attr(&format!("#llvm.linkage<{linkage}>")))
            .attr("arg_attrs", parameter_attributes(builder, old))
            .marked("no_inline", true)
            .marked("convergent", true)
            .marked(super::EXTERNAL_MARK, old.is_external())
            .build();
        if old.0.entry(0).is_some() { self.define(old, new, parameters) } else { Ok(()) }
    }

    pub(super) fn call(&self, builder: Builder<'a>, op: Op<'a>, operands: &[Value<'a>]) -> Result<Values<'a>> {
        let callee = self.functions[ops::Call(op).callee()];
        if callee.is_simt_kernel() {
            return Err(op.error("a kernel cannot be called"));
        }
        let result = packed_type(builder, &self.types_of(builder, &op.results())?);
        let call = (instructions::call(builder, "llvm.call", operands).result_types(result.as_slice()))
            .attr("callee", builder.symbol_attr(&symbol(callee)))
            .attr("arg_attrs", parameter_attributes(builder, callee));
        Ok(unpack(builder, call.build().results()))
    }

    /// The operations of a function, and of all that it calls.
    pub(super) fn reachable_ops(&self, function: Function<'a>) -> Vec<Op<'a>> {
        let (mut ops, mut seen, mut next) = (function.0.walk(), BTreeSet::new(), 0);
        while let Some(&op) = ops.get(next) {
            let callee = ops::Call::of(op).map(ops::Call::callee).filter(|&name| seen.insert(name));
            ops.extend(callee.into_iter().flat_map(|name| self.functions[name].0.walk()));
            next += 1;
        }
        ops
    }
}
