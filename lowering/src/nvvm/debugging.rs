//! Printing and failing with a message, through the two functions that CUDA's driver provides.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use kopt_dialects::{Builder, Op, Result, Scalar, Space, Value};

use super::{Lowering, instructions::call, memory, objects};
use crate::format;

/// The functions that PTX may call without defining them.
pub(crate) const SYSTEM_CALLS: [&str; 2] = ["vprintf", "__assertfail"];

impl<'a> Lowering<'a> {
    pub(super) fn print(&mut self, builder: Builder<'a>, op: Op<'a>, operands: &[Value<'a>]) -> Result<()> {
        let (format, values) = format::promote(builder, op, operands)?;
        let generic = memory::pointer_type(builder, Space::Generic);
        let buffer = (self.entry.named("llvm.alloca", &[self.entry.int(Scalar::I32, values.len().max(1) as i64)]))
            .attr("elem_type", builder.type_attr(builder.type_(Scalar::I64)))
            .typed_value(generic);
        let mut end = 0u64;
        for value in values {
            let size = if value.scalar() == Scalar::I32 { 4 } else { 8 };
            let start = end.next_multiple_of(size);
            let address = memory::offset(builder, buffer, builder.int(Scalar::I64, start as i64));
            builder.named("llvm.store", &[to_generic(builder, value), address]).build();
            end = start + size;
        }
        let arguments = [self.text(builder, &format), buffer];
        self.declare(op, SYSTEM_CALLS[0], &arguments, "i32");
        call(builder, "llvm.call", &arguments).attr("callee", builder.symbol_attr(SYSTEM_CALLS[0])).value(Scalar::I32);
        Ok(())
    }

    pub(super) fn abort(&mut self, builder: Builder<'a>, op: Op<'a>) {
        if let Some(message) = format::message(op) {
            let (file, line) = op.location().place().map_or((String::new(), 0), |place| (place.file, place.line));
            let kernel = op.ancestors().map(Op::symbol).find(|name| !name.is_empty()).unwrap_or_default();
            let [message, file, kernel] =
                [message, file.as_bytes(), kernel.as_bytes()].map(|text| self.text(builder, text));
            let arguments = [message, file, builder.int(Scalar::I32, line as i64), kernel, builder.int(Scalar::I64, 1)];
            self.declare(op, SYSTEM_CALLS[1], &arguments, "void");
            call(builder, "llvm.call", &arguments).attr("callee", builder.symbol_attr(SYSTEM_CALLS[1])).build();
        }
        builder.named("llvm.intr.trap", &[]).build();
    }

    /// A generic pointer to a C string.
    fn text(&mut self, builder: Builder<'a>, text: &[u8]) -> Value<'a> {
        let (top, global_space) = (self.top, memory::space_number(Space::Global));
        let name = self.texts.entry(text.to_vec()).or_insert_with(|| {
            // The name must not depend on the module's other kernels, which another thread may compile.
            let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(text);
            let (name, bytes) = (format!("__kopt_text{hash:016x}"), [text, b"\0"].concat());
            let global =
                objects::global(top, &name, memory::bytes_type(top, bytes.len() as u64), global_space, 1, "internal");
            global.marked("constant", true).attr("value", top.string_attr(&bytes)).build();
            name
        });
        to_generic(builder, objects::address_of(builder, name, global_space))
    }
}

/// A pointer in the generic space, or any other value as it is.
fn to_generic<'a>(builder: Builder<'a>, value: Value<'a>) -> Value<'a> {
    match value.type_().llvm_pointer() {
        Some(1..) => builder.named("llvm.addrspacecast", &[value]).typed_value(builder.llvm_pointer_type(0)),
        _ => value,
    }
}
