//! `gpu.subgroup_mma_*`, as `wmma`.

use kopt_dialects::{Attr, Builder, Kind, Op, Result, Scalar, Space, Value, Values};

use super::{Call, Element, fragments::Fragment};
use crate::{gpu::translation::Importer, objects};

/// The bytes that the distance between a tile's rows must be a multiple of, unless a row is shorter.
const STRIDE_ALIGN: u64 = 16;

impl<'a> Importer<'a> {
    pub(super) fn load_matrix(&self, builder: Builder<'a>, op: Op<'a>) -> Result<Values<'a>> {
        let fragment = Fragment::checked(op, op.result())?;
        let call = self.start_access(builder, op, fragment, &format!("load.{}", fragment.role))?;
        Ok(call.number(stride(builder, op, fragment)?).results(fragment.element, fragment.registers))
    }

    pub(super) fn store_matrix(&self, builder: Builder<'a>, op: Op<'a>) -> Result<Values<'a>> {
        let fragment = Fragment::checked(op, op.operand(0))?;
        let call = self.start_access(builder, op, fragment, "store.d")?;
        let call = call.registers(fragment.element, &self.mapping.parts(op.operand(0)));
        Ok(call.number(stride(builder, op, fragment)?).effect())
    }

    /// A load or store, as far as its address.
    fn start_access(&self, builder: Builder<'a>, op: Op<'a>, fragment: Fragment, verb: &str) -> Result<Call<'a>> {
        let (_, view, indices) = self.split_at_memref(op).ok_or_else(|| op.unsupported())?;
        if view.shape.element.row.scalar != fragment.element.scalar() {
            return Err(op.error("the matrix and the memref have different element types"));
        }
        if indices.len() != view.shape.rank() {
            return Err(op.error("this needs an index for each dimension of the memref"));
        }
        let address = view.address(builder, &indices);
        let address = match (address.scalar().space(), view.shape.space) {
            (Some(Space::Private), _) | (_, Space::Private | Space::Constant) => {
                return Err(op.error("wmma reaches only global and workgroup memory"));
            }
            (Some(Space::Constant), _) => objects::cast(builder, address, Space::Generic),
            _ => address,
        };
        let (layout, element) = (layout(op, "transpose"), fragment.element.name());
        Ok(Call::new(builder, &format!("{}.{verb}.{layout}.stride.{element}", fragment.prefix())).pointer(address))
    }

    pub(super) fn multiply_matrices(&self, builder: Builder<'a>, op: Op<'a>) -> Result<Values<'a>> {
        let values = [unextended(op.operand(0)), unextended(op.operand(1)), op.operand(2)];
        let [a, b, c] = values.map(|value| Fragment::checked(op, value));
        let (a, b, c) = (a?, b?, c?);
        let types = match (a.element, c.element) {
            _ if a.element != b.element => None,
            (Element::F16, Element::F16 | Element::F32) => Some(format!("{0}.{0}", c.element.name())),
            (Element::TF32, Element::F32)
            | (Element::F64, Element::F64)
            | (Element::S8 | Element::U8, Element::S32) => Some(a.element.name().to_owned()),
            _ => None,
        };
        let types = types.ok_or_else(|| {
            let [a, b, c] = [a, b, c].map(|fragment| fragment.element.name());
            op.error(format!("wmma cannot add products of {a} and {b} to {c}"))
        })?;
        // The layouts must be those of the loads, but `convert-vector-to-gpu` marks only the loads.
        let [left, right] = [(values[0], "a_transpose"), (values[1], "b_transpose")]
            .map(|(value, mark)| loaded_layout(value).unwrap_or_else(|| layout(op, mark)));
        let mut call = Call::new(builder, &format!("{}.mma.{left}.{right}.{types}", a.prefix()));
        for (fragment, value) in [a, b, c].into_iter().zip(values) {
            call = call.registers(fragment.element, &self.mapping.parts(value));
        }
        Ok(call.results(c.element, c.registers))
    }

    pub(super) fn constant_matrix(&self, builder: Builder<'a>, op: Op<'a>) -> Result<Values<'a>> {
        let Fragment { element, registers, .. } = Fragment::checked(op, op.result())?;
        let elements = vec![self.mapping.get(op.operand(0)); element.per_register()];
        Ok(Values::from_elem(element.pack(builder, &elements)[0], registers))
    }

    pub(super) fn map_matrices(&self, builder: Builder<'a>, op: Op<'a>) -> Result<Values<'a>> {
        let word = op.attr("opType").map(Attr::word).unwrap_or_default();
        if op.operands().iter().any(|operand| operand.type_() != op.result().type_()) {
            return Err(op.error(format!("'{word}' cannot change a fragment's type, since its layout is unspecified")));
        }
        let element = Fragment::checked(op, op.result())?.element;
        let operands: Vec<_> =
            op.operands().iter().map(|&it| element.unpack(builder, &self.mapping.parts(it))).collect();
        let (name, arity) = match word.as_str() {
            "maxf" => ("maximumf", 2),
            "minf" => ("minimumf", 2),
            "divs" => ("divsi", 2),
            "divu" => ("divui", 2),
            "negatef" => ("negf", 1),
            "negates" => ("subi", 1),
            name => (name, 2),
        };
        if word == "extf" || operands.len() != arity || name.ends_with('f') != element.scalar().is_float() {
            return Err(op.error(format!("'{word}' does not apply to these operands")));
        }
        let kind = Kind::from_name(&format!("arith.{name}"));
        let zero = (word == "negates").then(|| builder.zero(element.scalar()));
        let compute = |at: usize| {
            builder.apply(kind, &zero.into_iter().chain(operands.iter().map(|it| it[at])).collect::<Values<'a>>())
        };
        Ok(element.pack(builder, &(0..operands[0].len()).map(compute).collect::<Values<'a>>()))
    }
}

/// Whether `op` only widens a factor of products from `f16` to `f32`, as `wmma` does itself.
pub(super) fn is_folded_extension(op: Op<'_>) -> bool {
    let is_half = |value: &Value<'_>| Fragment::of(value.type_()).is_some_and(|it| it.element == Element::F16);
    let is_factor = |(user, position): (Op<'_>, usize)| user.name() == "gpu.subgroup_mma_compute" && position < 2;
    let widened = |value: &Value<'_>| value.type_().to_string().replace("f16", "f32");
    op.name() == "gpu.subgroup_mma_elementwise"
        && op.attr("opType").is_some_and(|kind| kind.word() == "extf")
        && matches!(&op.operands()[..], [only] if is_half(only) && widened(only) == op.result().type_().to_string())
        && op.result().uses().into_iter().all(is_factor)
}

fn unextended(factor: Value<'_>) -> Value<'_> {
    factor.def().filter(|&op| is_folded_extension(op)).map_or(factor, |extension| extension.operand(0))
}

fn layout(op: Op<'_>, mark: &str) -> &'static str {
    if op.attr(mark).is_some() { "col" } else { "row" }
}

/// The layout of the load that a fragment comes from, if that is in sight.
fn loaded_layout(mut fragment: Value<'_>) -> Option<&'static str> {
    loop {
        let op = fragment.def()?;
        match op.name() {
            "gpu.subgroup_mma_load_matrix" => return Some(layout(op, "transpose")),
            "gpu.subgroup_mma_elementwise" => fragment = *op.operands().first()?,
            _ => return None,
        }
    }
}

/// The `leadDimension` of a load or store.
fn stride<'a>(builder: Builder<'a>, op: Op<'a>, fragment: Fragment) -> Result<Value<'a>> {
    let row = fragment.sides[usize::from(op.attr("transpose").is_none())] as u64;
    let multiple = row.min(STRIDE_ALIGN / fragment.element.scalar().bytes());
    let stride = op.number("leadDimension").filter(|stride| stride % multiple == 0 && *stride < 1 << 31);
    let refusal = || op.error(format!("wmma needs a 'leadDimension' that is a multiple of {multiple}, below 2^31"));
    Ok(builder.bits(Scalar::I32, stride.ok_or_else(refusal)?))
}
