//! The functions between a kernel's caller and its instances.

use kopt_dialects::{Attr, Builder, Function, Scalar, Space, Value, names};

use super::{
    Symbols, address_of, call, entry_symbol, function,
    instances::{self, Instance},
    offset_by, pointer,
};

/// Builds `const char *kopt_NAME(void **arguments, uint32_t grid[3], uint32_t block[3], shared_bytes, threads)`.
pub(super) fn build<'a>(symbols: &mut Symbols<'a>, kernel: Function<'a>, instance: &Instance) {
    let (builder, name) = (Builder::before(kernel.0), kernel.0.symbol());
    let (ptr, [i32, i64]) = (pointer(builder), [Scalar::I32, Scalar::I64].map(|scalar| builder.type_(scalar)));

    let unpack = format!("__kopt_unpack.{name}");
    let (new, inside, given) =
        function(builder, &unpack, &[vec![ptr], instances::context_types(builder)].concat(), "void");
    new.set_attr("always_inline", builder.unit_attr());
    let arguments = [&given[1..], &arguments(inside, kernel, given[0], given[2], instance.shared_bytes)].concat();
    call(inside, &instance.symbol, &arguments).build();
    inside.named("llvm.return", &[]).build();

    let run = format!("__kopt_run.{name}");
    let (_, inside, given) = function(builder, &run, &[ptr, ptr, ptr, ptr, ptr, i64, i64], "void");
    let own = [address_of(inside, &unpack), inside.int(Scalar::BOOL, instance.has_barriers.into())];
    symbols.call(inside, "__kopt_blocks", &[&own, &given[..]].concat(), None);
    inside.named("llvm.return", &[]).build();

    let (_, inside, given) = function(builder, &entry_symbol(name), &[ptr, ptr, ptr, i32, i32], "ptr");
    let own = [address_of(inside, &run), inside.bits(Scalar::I64, instance.shared_bytes)];
    let error = symbols.call(inside, "__kopt_launch", &[&own, &given[..]].concat(), Some(ptr));
    inside.named("llvm.return", &error.results()).build();
}

/// The kernel's arguments, from a list of pointers to them.
fn arguments<'a>(
    builder: Builder<'a>,
    kernel: Function<'a>,
    list: Value<'a>,
    shared: Value<'a>,
    static_bytes: u64,
) -> Vec<Value<'a>> {
    // They do not change during a launch, so the loads can leave the loops.
    let load = |address, ty| {
        builder.named("llvm.load", &[address]).number("alignment", 1).marked("invariant", true).typed_value(ty)
    };
    let argument = |(value, facts): (Value<'a>, Vec<(&str, Attr<'a>)>)| {
        let address = load(offset_by(builder, list, 8 * value.position() as u64), pointer(builder));
        match value.scalar().space() {
            _ if Attr::among(&facts, &names::in_simt(names::BY_VALUE)).is_some() => address,
            Some(Space::Shared) => {
                let bytes = builder.resize(load(address, builder.type_(Scalar::I32)), Scalar::I64, false);
                super::offset(builder, offset_by(builder, shared, static_bytes), bytes)
            }
            Some(_) => load(address, pointer(builder)),
            None => load(address, value.type_()),
        }
    };
    kernel.parameters().into_iter().map(argument).collect()
}
