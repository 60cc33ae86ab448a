//! Pointers and accesses in the `llvm` dialect.

use kopt_dialects::{Access, Builder, Kind, Op, Scalar, Space, Type, Value, Values, ops};

use super::hints::Hinted;

/// LLVM finds the private pointers among generic ones itself. Constant memory is global memory that is only read,
/// unless it is in the bank.
pub(super) fn space_number(space: Space) -> u32 {
    match space {
        Space::Generic | Space::Private => 0,
        Space::Global | Space::Constant => 1,
        Space::Shared => 3,
    }
}

pub(super) fn pointer_type(builder: Builder<'_>, space: Space) -> Type<'_> {
    builder.llvm_pointer_type(space_number(space))
}

pub(crate) fn bytes_type(builder: Builder<'_>, size: u64) -> Type<'_> {
    builder.parse_type(&format!("!llvm.array<{size} x i8>"))
}

pub(super) fn offset<'a>(builder: Builder<'a>, pointer: Value<'a>, bytes: Value<'a>) -> Value<'a> {
    const DYNAMIC_INDEX: i32 = i32::MIN;
    // LLVM looks for constants to split off an index, but not through a product.
    let scaled =
        bytes.def_of(Kind::MulI).and_then(|product| Some((product.operand(0), product.operand(1).constant()?)));
    let (index, stride) = scaled.filter(|(_, stride)| (1..1 << 31).contains(stride)).unwrap_or((bytes, 1));
    (builder.named("llvm.getelementptr", &[pointer, index]))
        .attr("rawConstantIndices", builder.i32s_attr(&[DYNAMIC_INDEX]))
        .attr(
            "elem_type",
            builder.type_attr(if stride == 1 { builder.type_(Scalar::I8) } else { bytes_type(builder, stride) }),
        )
        .typed_value(pointer.type_())
}

pub(super) fn alloca<'a>(builder: Builder<'a>, op: Op<'a>) -> Value<'a> {
    (builder.named("llvm.alloca", &[builder.int(Scalar::I32, 1)]))
        .number("alignment", ops::Alloca(op).align())
        .attr("elem_type", builder.type_attr(bytes_type(builder, ops::Alloca(op).size())))
        .typed_value(pointer_type(builder, Space::Private))
}

/// The results of `op`, if it is one of this file's.
pub(super) fn lower<'a>(
    builder: Builder<'a>,
    op: Op<'a>,
    operands: &[Value<'a>],
    types: &[Type<'a>],
) -> Option<Values<'a>> {
    let convert = |name| builder.named(name, operands).typed_value(types[0]);
    let value = match op.kind() {
        Kind::SimtLoad | Kind::SimtStore => return Some(access(builder, op, operands, types)),
        Kind::SimtPtrAdd => offset(builder, operands[0], operands[1]),
        Kind::SimtCast if operands[0].type_() == types[0] => operands[0],
        Kind::SimtCast => convert("llvm.addrspacecast"),
        Kind::SimtPtrToInt => convert("llvm.ptrtoint"),
        Kind::SimtIntToPtr => convert("llvm.inttoptr"),
        _ => return None,
    };
    Some([value].into_iter().collect())
}

/// A wide access is one access of a vector.
fn access<'a>(builder: Builder<'a>, op: Op<'a>, operands: &[Value<'a>], types: &[Type<'a>]) -> Values<'a> {
    let (address, stored) = (operands[0], &operands[1..]);
    let elements = if stored.is_empty() { op.results() } else { op.operands()[1..].into() };
    let (scalar, count, volatile) = (elements[0].scalar(), elements.len(), ops::LoadOrStore(op).is_volatile());
    let hinted = Hinted::of(op, scalar, count);
    let start = |name, operands: &[Value<'a>]| {
        builder
            .named(name, operands)
            .number("alignment", ops::LoadOrStore(op).align().unwrap_or(Access::natural_align(scalar)))
            .marked("volatile_", volatile)
    };
    let lane = |lane: usize| builder.int(Scalar::I32, lane as i64);
    if stored.is_empty() {
        let is_fixed = op.operand(0).scalar().space() == Some(Space::Constant) || ops::LoadOrStore(op).is_read_only();
        let whole = if count == 1 { types[0] } else { builder.type_(scalar.vector(count)) };
        let vector = match hinted {
            Some(instruction) => instruction.load(builder, address, whole),
            None => start("llvm.load", &[address]).marked("invariant", !volatile && is_fixed).typed_value(whole),
        };
        if count == 1 {
            return [vector].into_iter().collect();
        }
        return (0..count)
            .map(|index| builder.named("llvm.extractelement", &[vector, lane(index)]).value(scalar))
            .collect();
    }
    let insert = |vector: Value<'a>, (index, &value)| {
        builder.named("llvm.insertelement", &[vector, value, lane(index)]).value(vector.ty())
    };
    let value = match stored {
        &[value] => value,
        _ => stored.iter().enumerate().fold(builder.named("llvm.mlir.poison", &[]).value(scalar.vector(count)), insert),
    };
    match hinted {
        Some(instruction) => instruction.store(builder, address, value),
        None => _ = start("llvm.store", &[value, address]).build(),
    }
    Values::new()
}
