//! The functions between a kernel's caller and its instances.
//!
//! The entry starts threads, each of which calls `run` for a share of the blocks. That reads the arguments and calls
//! `loops`, whose parameters carry `restrict` over all its instances. `runtime.ll`'s loops know no signature, so the
//! arguments reach an instance through an array, which LLVM removes once it has inlined them.

use kopt_dialects::{Attr, Builder, Function, Scalar, Space, Type, Value, names};

use super::{
    Symbols, address_of, bytes_type, call, entry_symbol, function,
    instances::{self, Instance, host_type},
    offset, offset_by, pointer,
};
use crate::nvvm;

/// Builds `const char *kopt_NAME(void **arguments, uint32_t grid[3], uint32_t block[3], shared_bytes, threads)`.
pub(super) fn build<'a>(symbols: &mut Symbols<'a>, kernel: Function<'a>, instance: &Instance) {
    let (builder, name, parameters) = (Builder::before(kernel.0), kernel.0.symbol(), kernel.parameters());
    let (ptr, [i32, i64]) = (pointer(builder), [Scalar::I32, Scalar::I64].map(|scalar| builder.type_(scalar)));
    let types: Vec<_> = parameters.iter().map(|(value, _)| host_type(builder, value.type_())).collect();
    // The thread's state, shared memory, the grid, the block, the first block and the number of blocks.
    let share = [ptr, ptr, ptr, ptr, i64, i64];
    let [loops, run] = ["loops", "run"].map(|stage| format!("__kopt_{stage}.{name}"));

    let unpacking = |callee: &str, result: Option<Type<'a>>| {
        let (name, context) =
            (format!("__kopt_unpack.{callee}"), [vec![ptr], instances::context_types(builder)].concat());
        let (new, inside, given) =
            function(builder, &name, &context, &result.map_or("void".to_owned(), |ty| ty.to_string()));
        new.set_attr("always_inline", builder.unit_attr());
        let own = types.iter().enumerate().map(|(number, &ty)| load(inside, slot(inside, given[0], number), ty));
        let call = call(inside, callee, &given[1..].iter().copied().chain(own).collect::<Vec<_>>());
        inside.named("llvm.return", &call.result_types(result.as_slice()).build().results()).build();
        name
    };
    let callees = [unpacking(&instance.symbol, None), unpacking(&instance.followers, Some(i64))];

    let (new, inside, given) = function(builder, &loops, &[&types[..], &share].concat(), "void");
    new.set_attr("no_inline", builder.unit_attr());
    let ops = kernel.0.walk();
    let attributes = |number| {
        let is_restrict = parameters.get(number).is_some_and(|(value, facts): &(_, Vec<_>)| {
            Attr::among(facts, &names::in_simt(names::NOALIAS)).is_some() && nvvm::is_unshared(*value, &ops)
        });
        builder.dictionary_attr(is_restrict.then(|| ("llvm.noalias", builder.unit_attr())).as_slice())
    };
    new.set_attr("arg_attrs", builder.array_attr(&(0..given.len()).map(attributes).collect::<Vec<_>>()));
    let (own, rest) = given.split_at(types.len());
    let array = inside.named("llvm.alloca", &[inside.int(Scalar::I32, 1)]).number("alignment", 8);
    let array = array.attr("elem_type", inside.type_attr(bytes_type(inside, 8 * own.len() as u64))).typed_value(ptr);
    for (number, &value) in own.iter().enumerate() {
        inside.named("llvm.store", &[value, slot(inside, array, number)]).build();
    }
    let [one, followers] = callees.map(|name| address_of(inside, &name));
    let [waits, merges] = [instance.has_barriers, instance.merges_blocks].map(|is| inside.int(Scalar::BOOL, is.into()));
    let first = [one, followers, waits, merges, array];
    symbols.call(inside, "__kopt_blocks", &[&first, rest].concat(), None);
    inside.named("llvm.return", &[]).build();

    let (_, inside, given) = function(builder, &run, &[&[ptr], &share[..]].concat(), "void");
    let dynamic_shared = offset_by(inside, given[2], instance.shared_bytes);
    let own = parameters.iter().map(|(value, facts)| argument(inside, *value, facts, given[0], dynamic_shared));
    call(inside, &loops, &own.chain(given[1..].iter().copied()).collect::<Vec<_>>()).build();
    inside.named("llvm.return", &[]).build();

    let (_, inside, given) = function(builder, &entry_symbol(name), &[ptr, ptr, ptr, i32, i32], "ptr");
    let first = [address_of(inside, &run), inside.bits(Scalar::I64, instance.shared_bytes)];
    let error = symbols.call(inside, "__kopt_launch", &[&first, &given[..]].concat(), Some(ptr));
    inside.named("llvm.return", &error.results()).build();
}

fn slot<'a>(builder: Builder<'a>, array: Value<'a>, number: usize) -> Value<'a> {
    offset_by(builder, array, 8 * number as u64)
}

fn load<'a>(builder: Builder<'a>, address: Value<'a>, ty: Type<'a>) -> Value<'a> {
    builder.named("llvm.load", &[address]).number("alignment", 1).typed_value(ty)
}

/// A parameter's value, from the caller's list of pointers to the arguments.
fn argument<'a>(
    builder: Builder<'a>,
    parameter: Value<'a>,
    facts: &[(&str, Attr<'a>)],
    list: Value<'a>,
    dynamic_shared: Value<'a>,
) -> Value<'a> {
    let address = load(builder, slot(builder, list, parameter.position()), pointer(builder));
    match parameter.scalar().space() {
        _ if Attr::among(facts, &names::in_simt(names::BY_VALUE)).is_some() => address,
        Some(Space::Shared) => {
            let bytes = load(builder, address, builder.type_(Scalar::I32));
            offset(builder, dynamic_shared, builder.resize(bytes, Scalar::I64, false))
        }
        _ => load(builder, address, host_type(builder, parameter.type_())),
    }
}
