//! `gpu-to-spmd`: kernels, and the choice of a rule for each operation.
//!
//! Calls are inlined and control flow is structured by now.

use kopt_dialects::{
    Block, Builder, Function, Kind, Mapping, Op, PassContext, Result, Scalar, Translate, Type, Types, Value, Values,
    names,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    affine, fp8, launches,
    memrefs::Shape,
    scalars, shields,
    tensor_cores::{
        self,
        contractions::{self, Contraction, Permissions},
    },
    vectors,
};
use crate::{UNTRANSLATED_KERNEL, llvm, numbers::rounding::Rounding, objects};

pub(crate) fn to_spmd(module: Op<'_>, cx: &PassContext<'_>) -> Result<()> {
    if Function::all(module).into_iter().any(Function::is_kernel) {
        return Ok(());
    }
    if super::has_gpu_module(module) {
        return Err(
            module.error("gpu-to-spmd needs gpu-to-func and structuring first; --pipeline=import runs all three")
        );
    }
    let old = module.body().ops();
    let mut importer = Importer {
        mapping: Mapping::default(),
        llvm: llvm::Importer::new(module),
        bare_pointers: cx.option("bare-ptr")?.unwrap_or(false),
        buffer_align: tensor_cores::buffer_align(module),
        kernel: module,
        symbols: old.iter().map(|&op| (op.symbol(), op)).collect(),
        defined: FxHashSet::default(),
        fp8_formats: FxHashMap::default(),
        contractions: Vec::new(),
    };
    let permissions =
        Permissions { regroups: cx.option("regroup")?.unwrap_or(false), has_tf32: cx.option("tf32")?.unwrap_or(false) };
    for kernel in Function::all(module).into_iter().filter(|function| function.0.attr(UNTRANSLATED_KERNEL).is_some()) {
        shields::remove(kernel);
        importer.fp8_formats = fp8::make_bytes(kernel)?;
        importer.contractions = contractions::find(kernel, cx.chip(), permissions);
        importer.kernel(kernel)?;
    }
    importer.llvm.define_external(&old)?;
    importer.define_public(&old)?;
    old.into_iter().for_each(Op::erase);
    Ok(())
}

pub(super) struct Importer<'a> {
    pub mapping: Mapping<'a>,
    pub llvm: llvm::Importer<'a>,
    pub bare_pointers: bool,
    /// The least alignment of shared and global buffers that the module defines.
    pub buffer_align: u64,
    /// The kernel that is being translated.
    pub kernel: Op<'a>,
    pub symbols: FxHashMap<&'a str, Op<'a>>,
    /// The names of the `spmd.global`s so far.
    pub defined: FxHashSet<String>,
    /// The kernel's conversions and constants of 8-bit floats.
    fp8_formats: FxHashMap<Op<'a>, fp8::Format>,
    /// Those of its contractions for the tensor cores that are not translated yet.
    contractions: Vec<Contraction<'a>>,
}

impl<'a> Importer<'a> {
    fn kernel(&mut self, old: Function<'a>) -> Result<()> {
        let builder = Builder::before(old.0);
        self.kernel = old.0;
        let mut parameters = Vec::new();
        for (value, attributes) in old.parameters() {
            parameters.extend(self.expand_parameter(builder.at(value.location()), value, &attributes)?);
        }
        let new = Function::build(builder, old.0.symbol(), &parameters, &[]);
        new.0.set_attr(names::KERNEL, builder.unit_attr());
        llvm::declarations::limits(builder, old.0)?.into_iter().for_each(|(name, value)| new.0.set_attr(name, value));
        old.0.attr("gpu.known_block_size").inspect(|&sides| new.0.set_attr(names::BLOCK_SIZE, sides));
        old.0.attr("gpu.known_cluster_size").inspect(|&sides| new.0.set_attr(names::CLUSTER_SIZE, sides));
        old.0.attr(launches::LIKELY_BLOCK).inspect(|&sides| new.0.set_attr(launches::LIKELY_BLOCK, sides));

        let inside = builder.within(new.body());
        let mut arguments = new.body().arguments().into_iter();
        for (value, attributes) in old.parameters() {
            let parts = self.receive_parameter(inside, value, &attributes, &mut arguments)?;
            self.mapping.set_parts(value, parts);
        }
        self.translate_all(inside, &old.body().ops())
    }

    /// A `memref` with no address space keeps its pointer's real one, until it meets others in `scf` or a `select`.
    fn generalize(&mut self, builder: Builder<'a>, values: &[Value<'a>]) -> Vec<(Value<'a>, Values<'a>)> {
        let mut originals = Vec::new();
        for &value in values {
            if let Some(shape) = Shape::of(value.type_()) {
                let mut parts = self.mapping.parts(value);
                originals.push((value, parts.clone()));
                parts[0] = objects::cast(builder, parts[0], shape.space);
                self.mapping.set_parts(value, parts);
            }
        }
        originals
    }

    /// Translates a block whose arguments are `arguments`, and returns what it yields.
    pub(super) fn apply_region(
        &mut self,
        builder: Builder<'a>,
        block: Block<'a>,
        arguments: &[Value<'a>],
    ) -> Result<Values<'a>> {
        self.mapping.set_each(&block.arguments(), arguments);
        self.inline(builder, block)
    }

    /// The parts of the results of an operation that `spmd` does not have.
    fn foreign(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<Values<'a>> {
        let (dialect, name) = op.name().split_once('.').unwrap_or_default();
        let is_known = matches!(dialect, "memref" | "vector" | "gpu" | "scf" | "cf" | "index" | "complex" | "math");
        if !is_known {
            return Err(op.unsupported());
        }
        let (types, operands) = (self.types_of(builder, &op.results())?, self.mapping.all(&op.operands()));
        match (dialect, name) {
            ("scf", "execute_region") | ("memref", "alloca_scope") if op.blocks().len() == 1 => {
                self.inline(builder, op.body())
            }
            ("scf", "parallel") => self.parallel(builder, op),
            ("cf", "assert") => Ok(builder
                .op(Kind::Assert, &operands)
                .attrs(op.attr("msg").map(|text| ("message", text)))
                .build()
                .results()),
            ("memref", _) | ("vector", "type_cast") | ("gpu", "dynamic_shared_memory") => self.memory(builder, op),
            ("vector", _) => self.vector(builder, op, None),
            ("gpu", _) => self.device(builder, op),
            _ => types
                .first()
                .and_then(|ty| scalars::translate(builder, op, &operands, ty.ty()))
                .ok_or_else(|| op.unsupported()),
        }
    }
}

impl<'a> Translate<'a> for Importer<'a> {
    fn mapping(&mut self) -> &mut Mapping<'a> {
        &mut self.mapping
    }

    fn part_types(&self, builder: Builder<'a>, ty: Type<'a>) -> Option<Types<'a>> {
        if let Some(shape) = Shape::of(ty) {
            let numbers = shape.statics().map(|_| Scalar::Index);
            return Some(
                [Scalar::Ptr(shape.space)].into_iter().chain(numbers).map(|part| builder.type_(part)).collect(),
            );
        }
        let flat = match (ty.complex_half(), ty.vector_sides()) {
            (Some(half), _) => half.vector(2),
            (_, Some((scalar, sides))) => scalar.vector(sides.into_iter().fold(1, usize::saturating_mul)),
            _ if ty.ty().scalar == Scalar::Other => {
                return tensor_cores::part_types(builder, ty).or_else(|| self.llvm.part_types(builder, ty));
            }
            _ => ty.ty(),
        };
        (flat.scalar != Scalar::Other && flat.count() <= vectors::MAX_LANES)
            .then(|| Types::from_elem(builder.type_(flat), 1))
    }

    fn translate(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<()> {
        if let Some(position) = self.contractions.iter().position(|it| it.ops.contains(&op)) {
            if self.contractions[position].write() != op {
                return Ok(());
            }
            let contraction = self.contractions.swap_remove(position);
            return self.contraction(builder, &contraction);
        }
        let (operands, results) = (op.operands(), op.results());
        let parts = match op.kind() {
            _ if let Some(format) = self.fp8_formats.get(&op) => {
                let ty = self.types_of(builder, &results)?[0].ty();
                one(format.translate(builder, op, &self.mapping.all(&operands), ty).ok_or_else(|| op.unsupported())?)
            }
            Kind::Poison => {
                let types = self.types_of(builder, &results)?;
                types.into_iter().map(|ty| builder.op(Kind::Poison, &[]).typed_value(ty)).collect()
            }
            Kind::Constant if results[0].scalar() == Scalar::Other => {
                let flat = self.types_of(builder, &results)?[0];
                let value = op.attr("value").and_then(|value| value.reshaped(flat));
                let value = value.ok_or_else(|| op.error("unsupported kind of constant"))?;
                one(builder.op(Kind::Constant, &[]).attr("value", value).typed_value(flat))
            }
            Kind::DivSI if affine::is_ceiling_quotient(op) => {
                one(builder.apply(Kind::DivUI, &self.mapping.all(&operands)))
            }
            Kind::TruncF if matches!(op.number("roundingmode"), Some(1..=3)) => {
                let rounding =
                    [Rounding::Down, Rounding::Up, Rounding::Zero][op.number("roundingmode").unwrap_or(1) as usize - 1];
                let to = self.types_of(builder, &results)?[0].ty().scalar;
                one(rounding.resize(builder, self.mapping.get(operands[0]), to))
            }
            Kind::Other if op.name().starts_with("llvm.") || op.name().starts_with("nvvm.") => {
                return self.low_level(builder, op);
            }
            Kind::Other if tensor_cores::owns(op) => return self.tensor_core(builder, op),
            Kind::Call => return Err(op.error("this call could not be inlined")),
            kind if kind == Kind::Other || kind.dialect() == "vector" => self.foreign(builder, op)?,
            kind => {
                let originals = self.generalize(builder, &operands);
                if kind == Kind::Select {
                    self.select_parts(builder, op);
                } else {
                    self.copy(builder, op)?;
                }
                originals.into_iter().rev().for_each(|(value, parts)| self.mapping.set_parts(value, parts));
                return Ok(());
            }
        };
        self.bind(builder, &results, &parts)
    }
}

pub(super) fn one(value: Value<'_>) -> Values<'_> {
    Values::from_elem(value, 1)
}
