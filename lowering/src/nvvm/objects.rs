//! Named objects in the `llvm` dialect.

use kopt_dialects::{Builder, NewOp, Op, Scalar, Space, Type, Value, ops};

use super::{
    limits::is_free_name,
    memory::{bytes_type, offset, space_number},
};

/// NVPTX's address space for the constant bank.
const BANK: u32 = 4;

pub(super) fn global<'a>(
    builder: Builder<'a>,
    name: &str,
    ty: Type<'a>,
    space: u32,
    align: u64,
    linkage: &str,
) -> NewOp<'a> {
    (builder.named("llvm.mlir.global", &[]).regions(1).number("alignment", align))
        .attr("sym_name", builder.string_attr(name))
        .attr("global_type", builder.type_attr(ty))
        .attr("linkage", builder.parse_attr(&format!("#llvm.linkage<{linkage}>")))
        .attr("addr_space", builder.bits_attr(Scalar::I32, space.into()))
}

pub(super) fn address_of<'a>(builder: Builder<'a>, name: &str, space: u32) -> Value<'a> {
    (builder.named("llvm.mlir.addressof", &[]).attr("global_name", builder.symbol_attr(name)))
        .typed_value(builder.llvm_pointer_type(space))
}

/// An object's name in LLVM, which respells for PTX any character that it must.
fn symbol(object: Op<'_>) -> String {
    let name = object.symbol();
    if is_free_name(name) { name.to_owned() } else { format!("__kopt.{name}.object") }
}

fn space_of(object: Op<'_>) -> u32 {
    if ops::Global(object).bank() { BANK } else { space_number(object.keyword()) }
}

/// The address of a `simt.global`, as a pointer of type `ty`.
pub(super) fn pointer_to<'a>(builder: Builder<'a>, object: Op<'a>, ty: Type<'a>) -> Value<'a> {
    let own = address_of(builder, &symbol(object), space_of(object));
    if own.type_() == ty { own } else { builder.named("llvm.addrspacecast", &[own]).typed_value(ty) }
}

/// Lowers a `simt.global`. `find` gives the others by name.
pub(super) fn define<'a>(builder: Builder<'a>, op: Op<'a>, find: impl Fn(&str) -> Op<'a>) {
    let (space, is_external) = (op.keyword::<Space>(), ops::Global(op).external());
    // The host may look up an object in global memory by its name.
    let is_visible =
        (space == Space::Global || is_external) && is_free_name(op.symbol()) && !ops::Global(op).internal();
    let start = |ty| {
        let (align, linkage) = (ops::Global(op).align(), if is_visible { "external" } else { "internal" });
        (global(builder, &symbol(op), ty, space_of(op), align, linkage))
            .marked("constant", space == Space::Constant)
            .marked("externally_initialized", is_external)
            .attrs(ops::Global(op).managed().then(|| ("section", builder.string_attr("nvvm.managed"))))
    };
    match space {
        _ if ops::Global(op).declared() => _ = start(bytes_type(builder, ops::Global(op).size())).build(),
        Space::Shared => _ = start(bytes_type(builder, ops::Global(op).size().max(1))).build(),
        _ => initialize(builder, op, start, |inside, name| pointer_to(inside, find(name), inside.llvm_pointer_type(0))),
    }
}

/// Builds the global that `start` begins for a type, with the initial value of `op`.
pub(crate) fn initialize<'a>(
    builder: Builder<'a>,
    op: Op<'a>,
    start: impl Fn(Type<'a>) -> NewOp<'a>,
    generic_address: impl Fn(Builder<'a>, &str) -> Value<'a>,
) {
    let (size, addresses) = (ops::Global(op).size().max(1), op.initial_addresses());
    let contents = ops::Global(op).contents().unwrap_or_default();
    if addresses.is_empty() {
        let ty = bytes_type(builder, size);
        let new = start(ty).attrs((!contents.is_empty()).then(|| ("value", builder.string_attr(contents)))).build();
        if contents.is_empty() {
            let inside = builder.within(new.add_block(0));
            inside.named("llvm.return", &[inside.named("llvm.mlir.zero", &[]).typed_value(ty)]).build();
        }
        return;
    }

    // PTX wants a whole number of pointers in all.
    let mut bytes = contents.to_vec();
    bytes.resize(size.next_multiple_of(8) as usize, 0);
    let (mut fields, mut end) = (Vec::new(), 0);
    for (slot, target) in
        addresses.into_iter().map(|(slot, target)| (slot as usize, Some(target))).chain([(bytes.len(), None)])
    {
        fields.extend((end < slot).then(|| (&bytes[end..slot], None)));
        end = slot + 8;
        fields.extend(target.map(|_| (&bytes[slot..end], target)));
    }
    let type_of = |&(run, target): &(&[u8], Option<&str>)| match target {
        Some(_) => builder.llvm_pointer_type(0),
        None => bytes_type(builder, run.len() as u64),
    };
    let names: Vec<_> = fields.iter().map(|field| type_of(field).to_string()).collect();
    let ty = match &fields[..] {
        [only] => type_of(only),
        _ => builder.parse_type(&format!("!llvm.struct<packed ({})>", names.join(", "))),
    };
    let inside = builder.within(start(ty).build().add_block(0));
    let constant = |value| inside.named("llvm.mlir.constant", &[]).attr("value", value);
    let value_of = |field: &(&[u8], Option<&str>)| match field.1.zip(field.0.first_chunk()) {
        Some((target, &addend)) => {
            let addend = constant(inside.number_attr(u64::from_le_bytes(addend))).value(Scalar::I64);
            offset(inside, generic_address(inside, target), addend)
        }
        None => constant(inside.string_attr(field.0)).typed_value(type_of(field)),
    };
    let insert = |whole, (number, field)| {
        let new = inside.named("llvm.insertvalue", &[whole, value_of(field)]);
        new.attr("position", inside.i64s_attr(&[number])).typed_value(ty)
    };
    let whole = match &fields[..] {
        [only] => value_of(only),
        _ => (0..).zip(&fields).fold(inside.named("llvm.mlir.zero", &[]).typed_value(ty), insert),
    };
    inside.named("llvm.return", &[whole]).build();
}
