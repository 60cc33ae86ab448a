//! Tensor cores, and the copies that feed them. Each of upstream's operations on them passes through as an NVVM
//! intrinsic.
//!
//! Upstream's patterns convert the types of a whole function to LLVM's, so they cannot lower these operations alone.

pub(super) mod contractions;
mod copies;
mod fragments;
mod mma;
mod wmma;

use kopt_dialects::{Builder, Kind, Op, Result, Scalar, Space, Translate, Ty, Type, Types, Value, Values, ops};

use self::fragments::Fragment;
use super::translation::Importer;
use crate::llvm::operations::bitcast;

/// The alignment that `wmma` asks of a tile. It covers `ldmatrix` and `cp.async` too.
const TILE_ALIGN: u64 = 32;

/// Whether `op` belongs to this module.
pub(super) fn owns(op: Op<'_>) -> bool {
    op.name().starts_with("gpu.subgroup_mma_") || op.name().starts_with("nvgpu.")
}

/// The least alignment of a module's own buffers. Upstream's passes ask for none, though these operations need it.
pub(super) fn buffer_align(module: Op<'_>) -> u64 {
    if module.walk().into_iter().any(owns) { TILE_ALIGN } else { 1 }
}

/// The parts of a fragment, which are its registers, or of a copy's token, which has none.
pub(super) fn part_types<'a>(builder: Builder<'a>, ty: Type<'a>) -> Option<Types<'a>> {
    if ty.to_string() == "!nvgpu.device.async.token" {
        return Some(Types::new());
    }
    let fragment = Fragment::of(ty)?;
    Some(Types::from_elem(builder.type_(fragment.element.register()), fragment.registers))
}

impl<'a> Importer<'a> {
    /// Translates an operation that this module [`owns`].
    pub(super) fn tensor_core(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<()> {
        let parts = match op.name() {
            "gpu.subgroup_mma_load_matrix" => self.load_matrix(builder, op)?,
            "gpu.subgroup_mma_store_matrix" => self.store_matrix(builder, op)?,
            "gpu.subgroup_mma_compute" => self.multiply_matrices(builder, op)?,
            "gpu.subgroup_mma_constant_matrix" => self.constant_matrix(builder, op)?,
            "gpu.subgroup_mma_elementwise" if wmma::is_folded_extension(op) => return Ok(()),
            "gpu.subgroup_mma_elementwise" => self.map_matrices(builder, op)?,
            "nvgpu.mma.sync" => self.mma_sync(builder, op)?,
            "nvgpu.ldmatrix" => self.ldmatrix(builder, op)?,
            "nvgpu.device_async_copy" => self.async_copy(builder, op)?,
            "nvgpu.device_async_create_group" => copies::commit(builder, op)?,
            "nvgpu.device_async_wait" => copies::wait(builder, op)?,
            _ => return Err(op.unsupported()),
        };
        self.bind(builder, &op.results(), &parts)
    }
}

/// Refuses `what` on a chip before `sm_<first_chip>`, and otherwise asks for a PTX version that has it.
fn require(op: Op<'_>, what: &str, first_chip: u32) -> Result<()> {
    let chip = op.ancestors().last().unwrap_or(op).chip()?;
    if chip.number() < first_chip {
        return Err(op.error(format!("{what} needs sm_{first_chip} or later, but the chip is {chip}")));
    }
    // The oldest PTX of each later chip has all that is used here.
    op.require_ptx(if first_chip < 75 { 63 } else { 65 });
    Ok(())
}

/// The type of a matrix's elements, as PTX knows it.
#[derive(Clone, Copy, PartialEq)]
enum Element {
    F16,
    BF16,
    TF32,
    F32,
    F64,
    S8,
    U8,
    S32,
}

impl Element {
    fn name(self) -> &'static str {
        match self {
            Self::F16 => "f16",
            Self::BF16 => "bf16",
            Self::TF32 => "tf32",
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::S8 => "s8",
            Self::U8 => "u8",
            Self::S32 => "s32",
        }
    }

    fn scalar(self) -> Scalar {
        match self {
            Self::F16 => Scalar::F16,
            Self::BF16 => Scalar::BF16,
            Self::TF32 | Self::F32 => Scalar::F32,
            Self::F64 => Scalar::F64,
            Self::S8 | Self::U8 => Scalar::I8,
            Self::S32 => Scalar::I32,
        }
    }

    /// The type of a register of them in `spmd`.
    fn register(self) -> Scalar {
        if matches!(self, Self::F32 | Self::F64) { self.scalar() } else { Scalar::I32 }
    }

    /// The type of a register of them in LLVM's intrinsics.
    fn declared(self) -> Ty {
        if self == Self::F16 { Scalar::F16.vector(2) } else { self.register().into() }
    }

    fn per_register(self) -> usize {
        (self.register().bits() / self.scalar().bits()) as usize
    }

    /// The registers that hold `elements`.
    fn pack<'a>(self, builder: Builder<'a>, elements: &[Value<'a>]) -> Values<'a> {
        let register = |chunk: &[Value<'a>]| {
            let value = if let [only] = chunk { *only } else { builder.vector(chunk) };
            bitcast(builder, value, self.register().into())
        };
        elements.chunks(self.per_register()).map(register).collect()
    }

    /// The elements that `registers` hold.
    fn unpack<'a>(self, builder: Builder<'a>, registers: &[Value<'a>]) -> Values<'a> {
        let ty =
            if self.per_register() == 1 { self.scalar().into() } else { self.scalar().vector(self.per_register()) };
        registers.iter().flat_map(|&register| builder.elements(bitcast(builder, register, ty))).collect()
    }
}

/// A call of an NVVM intrinsic, as it is being built.
struct Call<'a> {
    builder: Builder<'a>,
    name: String,
    operands: Values<'a>,
    /// LLVM's type of each operand.
    declared: Vec<Type<'a>>,
}

impl<'a> Call<'a> {
    fn new(builder: Builder<'a>, name: &str) -> Self {
        // The signature has its types.
        builder.load_dialect("llvm");
        Self { builder, name: format!("llvm.nvvm.{name}"), operands: Values::new(), declared: Vec::new() }
    }

    fn pointer(mut self, pointer: Value<'a>) -> Self {
        let space = match pointer.scalar().space() {
            Some(Space::Global) => 1,
            Some(Space::Shared) => 3,
            _ => 0,
        };
        self.operands.push(pointer);
        self.declared.push(self.builder.llvm_pointer_type(space));
        self
    }

    fn number(self, number: Value<'a>) -> Self {
        self.registers(Element::S32, &[number])
    }

    fn registers(mut self, element: Element, registers: &[Value<'a>]) -> Self {
        self.operands.extend_from_slice(registers);
        self.declared.resize(self.operands.len(), self.builder.type_(element.declared()));
        self
    }

    /// Builds a call that gives `count` registers and writes no memory.
    fn results(self, element: Element, count: usize) -> Values<'a> {
        let (builder, field) = (self.builder, self.builder.type_(element.declared()));
        let fields = || vec![field.to_string(); count].join(", ");
        let declared = if count == 1 { field } else { builder.parse_type(&format!("!llvm.struct<({})>", fields())) };
        self.build(&[declared], &vec![builder.type_(element.register()); count])
    }

    /// Builds a call that has no results, and writes or orders memory.
    fn effect(self) -> Values<'a> {
        self.build(&[], &[])
    }

    fn build(self, declared: &[Type<'a>], results: &[Type<'a>]) -> Values<'a> {
        let builder = self.builder;
        (builder.op(Kind::Opaque, &self.operands))
            .attr(ops::AnyOpaque::CODE, builder.string_attr(&self.name))
            .attr(ops::AnyOpaque::SIGNATURE, builder.type_attr(builder.function_type(&self.declared, declared)))
            .marked(ops::AnyOpaque::WRITES_NOTHING, !results.is_empty())
            .result_types(results)
            .build()
            .results()
    }
}
