//! `nvgpu.mma.sync` and `nvgpu.ldmatrix`. Each row of their vectors is one register.

use kopt_dialects::{Builder, Op, Result, Scalar, Space, Translate, Value, Values};

use super::{Call, Element, require};
use crate::{
    gpu::{
        translation::{Importer, one},
        vectors::lanes_of,
    },
    llvm::operations::bitcast,
    objects,
};

/// The factors' type, the M, N and K, and the first chip of each `mma.sync` that `nvgpu` can express.
const SHAPES: &[(Element, [i64; 3], u32)] = &[
    (Element::F16, [16, 8, 8], 75),
    (Element::F16, [16, 8, 16], 80),
    (Element::BF16, [16, 8, 8], 80),
    (Element::BF16, [16, 8, 16], 80),
    (Element::TF32, [16, 8, 4], 80),
    (Element::TF32, [16, 8, 8], 80),
    (Element::S8, [8, 8, 16], 75),
    (Element::S8, [16, 8, 16], 80),
    (Element::S8, [16, 8, 32], 80),
    (Element::F64, [8, 8, 4], 80),
    (Element::F64, [16, 8, 4], 90),
    (Element::F64, [16, 8, 8], 90),
    (Element::F64, [16, 8, 16], 90),
];

impl<'a> Importer<'a> {
    pub(super) fn mma_sync(&self, builder: Builder<'a>, op: Op<'a>) -> Result<Values<'a>> {
        self.types_of(builder, &op.operands())?;
        let operands = self.mapping.all(&op.operands());
        let (factor, sum) = elements(op, operands[0].scalar(), operands[2].scalar())?;
        if op.result().type_() != op.operand(2).type_() {
            return Err(op.error("mma.sync needs a result of its accumulator's type"));
        }
        let shape: Vec<_> = op.attr("mmaShape").iter().flat_map(|it| it.members()).flat_map(|it| it.bits()).collect();
        let spell = |sides: [i64; 3]| format!("m{}n{}k{}", sides[0], sides[1], sides[2]);
        let known = || SHAPES.iter().filter(|(element, ..)| *element == factor);
        let Some(&(_, sides, first_chip)) = known().find(|(_, sides, _)| shape == sides.map(|side| side as u64)) else {
            let shapes: Vec<_> = known().map(|&(_, sides, _)| spell(sides)).collect();
            return Err(op.error(format!("mma.sync on {} has only the shapes {}", factor.name(), shapes.join(", "))));
        };
        require(op, &format!("mma.sync.{} on {}", spell(sides), factor.name()), first_chip)?;
        let types = match factor {
            Element::F16 => format!("{0}.{0}", sum.name()),
            // Upstream's lowering saturates too.
            Element::S8 => "satfinite.s8".to_owned(),
            _ => factor.name().to_owned(),
        };
        let mut call = Call::new(builder, &format!("mma.{}.row.col.{types}", spell(sides)));
        for (element, &operand) in [factor, factor, sum].into_iter().zip(&operands) {
            call = call.registers(element, &element.pack(builder, &lanes_of(builder, operand)));
        }
        let registers = call.results(sum, operands[2].ty().count() / sum.per_register());
        Ok(one(builder.vector(&sum.unpack(builder, &registers))))
    }

    pub(super) fn ldmatrix(&self, builder: Builder<'a>, op: Op<'a>) -> Result<Values<'a>> {
        require(op, "ldmatrix", 75)?;
        let ty = self.types_of(builder, &op.results())?[0].ty();
        let (_, view, indices) = self.split_at_memref(op).ok_or_else(|| op.unsupported())?;
        let tiles = op.number("numTiles").filter(|tiles| [1, 2, 4].contains(tiles));
        let tiles = tiles.ok_or_else(|| op.error("ldmatrix loads 1, 2 or 4 tiles"))? as usize;
        if ![8, 16, 32].contains(&ty.scalar.bits()) {
            return Err(op.error("ldmatrix needs elements of 8, 16 or 32 bits"));
        }
        if indices.len() != view.shape.rank() {
            return Err(op.error("this needs an index for each dimension of the memref"));
        }
        let transpose = if op.number("transpose").is_some_and(|flag| flag != 0) { ".trans" } else { "" };
        let address = objects::cast(builder, view.address(builder, &indices), Space::Shared);
        let call = Call::new(builder, &format!("ldmatrix.sync.aligned.m8n8.x{tiles}{transpose}.b16"));
        let row = ty.scalar.vector(ty.count() / tiles);
        let unpack = |register: Value<'a>| builder.elements(bitcast(builder, register, row));
        let elements: Values<'a> =
            call.pointer(address).results(Element::S32, tiles).into_iter().flat_map(unpack).collect();
        Ok(one(builder.vector(&elements)))
    }
}

/// PTX's types for the factors and for the sum.
fn elements(op: Op<'_>, factor: Scalar, sum: Scalar) -> Result<(Element, Element)> {
    Ok(match (factor, sum) {
        (Scalar::F16, Scalar::F16) => (Element::F16, Element::F16),
        (Scalar::F16, Scalar::F32) => (Element::F16, Element::F32),
        (Scalar::BF16, Scalar::F32) => (Element::BF16, Element::F32),
        (Scalar::F32, Scalar::F32) if op.attr("tf32Enabled").is_some() => (Element::TF32, Element::F32),
        (Scalar::F32, Scalar::F32) => return Err(op.error("mma.sync takes f32 only as tf32; mark it 'tf32Enabled'")),
        (Scalar::F64, Scalar::F64) => (Element::F64, Element::F64),
        (Scalar::I8, Scalar::I32) => (Element::S8, Element::S32),
        _ => {
            let pairs = "f16 to f16 or f32, bf16 or f32 to f32, f64 to f64, and i8 to i32";
            return Err(op.error(format!("unsupported types for mma.sync; it adds products of {pairs}")));
        }
    })
}
