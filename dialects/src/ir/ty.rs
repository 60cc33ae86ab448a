//! Types: MLIR's own, and a plain description of those that kernels compute with.

use std::fmt;

use mlir_sys::*;

use super::{Attr, handle, mlir};
use crate::{Keyword, Space, ffi};

/// A scalar type, or a vector's element type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scalar {
    /// A signless integer of this many bits.
    Int(u32),
    /// `index`, which has 64 bits.
    Index,
    /// `f16`
    F16,
    /// `bf16`
    BF16,
    /// `f32`
    F32,
    /// `f64`
    F64,
    /// `!spmd.ptr`
    Ptr(Space),
    /// `!simt.ptr`
    SimtPtr(Space),
    /// Anything else, vectors of several dimensions included.
    Other,
}

impl Scalar {
    /// `i1`
    pub const BOOL: Self = Self::Int(1);
    /// `i8`
    pub const I8: Self = Self::Int(8);
    /// `i32`
    pub const I32: Self = Self::Int(32);
    /// `i64`
    pub const I64: Self = Self::Int(64);

    /// Its width; 0 if unknown.
    pub fn bits(self) -> u32 {
        match self {
            Self::Int(bits) => bits,
            Self::F16 | Self::BF16 => 16,
            Self::F32 => 32,
            Self::F64 | Self::Index | Self::Ptr(_) | Self::SimtPtr(_) => 64,
            Self::Other => 0,
        }
    }

    /// The bytes that an access touches.
    pub fn bytes(self) -> u64 {
        self.bits().div_ceil(8).into()
    }

    /// Whether it is an integer or `index`.
    pub fn is_int(self) -> bool {
        matches!(self, Self::Int(_) | Self::Index)
    }

    /// Whether it is a float.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::BF16 | Self::F32 | Self::F64)
    }

    /// A pointer's address space.
    pub fn space(self) -> Option<Space> {
        match self {
            Self::Ptr(space) | Self::SimtPtr(space) => Some(space),
            _ => None,
        }
    }

    /// The integer of the same width.
    pub fn as_int(self) -> Self {
        Self::Int(self.bits())
    }

    /// The low bits of `value` that fit this type.
    pub fn truncate(self, value: u64) -> u64 {
        if self.bits() >= 64 { value } else { value & ((1 << self.bits()) - 1) }
    }

    /// The low bits of `value`, read as a signed number.
    pub fn signed(self, value: u64) -> i64 {
        let unused = 64 - self.bits().clamp(1, 64);
        ((value << unused) as i64) >> unused
    }

    /// A vector of this scalar.
    pub fn vector(self, length: usize) -> Ty {
        Ty { scalar: self, length: Some(length) }
    }
}

/// A scalar, or a vector of one dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ty {
    /// The element type.
    pub scalar: Scalar,
    /// The number of elements, for a vector.
    pub length: Option<usize>,
}

impl Ty {
    /// The number of elements; 1 for a scalar.
    pub fn count(self) -> usize {
        self.length.unwrap_or(1)
    }

    /// The same shape with another element type.
    pub fn of(self, scalar: Scalar) -> Self {
        Self { scalar, ..self }
    }

    /// The bytes that an access touches.
    pub fn bytes(self) -> u64 {
        self.scalar.bytes() * self.count() as u64
    }
}

impl From<Scalar> for Ty {
    fn from(scalar: Scalar) -> Self {
        Self { scalar, length: None }
    }
}

impl From<ffi::TypeParts> for Ty {
    #[inline]
    fn from(ffi::TypeParts { scalar, detail, length }: ffi::TypeParts) -> Self {
        let space = || Space::ALL[detail as usize];
        let scalar = match scalar {
            0 => Scalar::Int(detail),
            1 => Scalar::Index,
            2 => Scalar::F16,
            3 => Scalar::BF16,
            4 => Scalar::F32,
            5 => Scalar::F64,
            6 => Scalar::Ptr(space()),
            7 => Scalar::SimtPtr(space()),
            _ => Scalar::Other,
        };
        Self { scalar, length: length.try_into().ok() }
    }
}

/// A ranked `memref` with a strided layout. A size, stride or offset that is dynamic is absent.
pub struct MemRef<'a> {
    /// The element type.
    pub element: Type<'a>,
    /// The size of each dimension.
    pub sizes: Vec<Option<i64>>,
    /// The stride of each dimension, in elements.
    pub strides: Vec<Option<i64>>,
    /// The first element's distance from the aligned pointer, in elements.
    pub offset: Option<i64>,
    /// The memory space.
    pub space: Option<Attr<'a>>,
}

handle! {
    /// Any MLIR type. Each accessor returns nothing for a type of another kind.
    Type(MlirType)
}

impl<'a> Type<'a> {
    /// Its plain description.
    pub fn ty(self) -> Ty {
        mlir!(ffi::koptTypeParts(self.raw)).into()
    }

    fn dimensions(self) -> impl Iterator<Item = i64> {
        let raw = self.raw;
        (0..mlir!(mlirShapedTypeGetRank(raw))).map(move |index| mlir!(mlirShapedTypeGetDimSize(raw, index as isize)))
    }

    pub(crate) fn expect(raw: MlirType) -> Self {
        Self::wrap(raw).expect("MLIR returned a type")
    }

    pub(crate) fn new(context: MlirContext, ty: Ty) -> Self {
        let scalar = mlir!(match ty.scalar {
            Scalar::Int(bits) => mlirIntegerTypeGet(context, bits),
            Scalar::Index => mlirIndexTypeGet(context),
            Scalar::F16 => mlirF16TypeGet(context),
            Scalar::BF16 => mlirBF16TypeGet(context),
            Scalar::F32 => mlirF32TypeGet(context),
            Scalar::F64 => mlirF64TypeGet(context),
            Scalar::Ptr(space) => ffi::koptPointerType(context, false, space.number()),
            Scalar::SimtPtr(space) => ffi::koptPointerType(context, true, space.number()),
            Scalar::Other => panic!("an unknown type cannot be made"),
        });
        Self::expect(ty.length.map_or(scalar, |length| mlir!(mlirVectorTypeGet(1, &(length as i64), scalar))))
    }

    /// The element type of a vector or an `!llvm.array`.
    pub fn element(self) -> Option<Self> {
        let of_vector = mlir!(mlirTypeIsAVector(self.raw).then(|| mlirShapedTypeGetElementType(self.raw)));
        of_vector.map(Self::expect).or_else(|| Some(self.llvm_array()?.0))
    }

    /// The number of a function type's inputs.
    pub fn input_count(self) -> usize {
        mlir!(if mlirTypeIsAFunction(self.raw) { mlirFunctionTypeGetNumInputs(self.raw) as usize } else { 0 })
    }

    /// The input types of a function type.
    pub fn inputs(self) -> Vec<Self> {
        let input = |index| Self::expect(mlir!(mlirFunctionTypeGetInput(self.raw, index as isize)));
        (0..self.input_count()).map(input).collect()
    }

    /// The result types of a function type.
    pub fn results(self) -> Vec<Self> {
        let count = mlir!(if mlirTypeIsAFunction(self.raw) { mlirFunctionTypeGetNumResults(self.raw) } else { 0 });
        (0..count).map(|index| Self::expect(mlir!(mlirFunctionTypeGetResult(self.raw, index)))).collect()
    }

    /// The parts of a ranked, strided `memref`.
    pub fn memref(self) -> Option<MemRef<'a>> {
        if !mlir!(mlirTypeIsAMemRef(self.raw)) {
            return None;
        }
        let known = |number: i64| (number != i64::MIN).then_some(number);
        let sizes: Vec<_> = self.dimensions().map(known).collect();
        let (mut strides, mut offset) = (vec![0; sizes.len()], 0);
        mlir!(ffi::koptStrides(self.raw, strides.as_mut_ptr(), &mut offset)).then(|| MemRef {
            element: Self::expect(mlir!(mlirShapedTypeGetElementType(self.raw))),
            sizes,
            strides: strides.into_iter().map(known).collect(),
            offset: known(offset),
            space: Attr::wrap(mlir!(mlirMemRefTypeGetMemorySpace(self.raw))),
        })
    }

    /// The address space of an `!llvm.ptr`.
    pub fn llvm_pointer(self) -> Option<u32> {
        mlir!(mlirTypeIsALLVMPointerType(self.raw).then(|| mlirLLVMPointerTypeGetAddressSpace(self.raw)))
    }

    /// The parameter types of an `!llvm.func`, and its result type, which may be `!llvm.void`.
    pub fn llvm_function(self) -> Option<(Vec<Self>, Self)> {
        let raw = self.raw;
        self.to_string().starts_with("!llvm.func<").then(|| {
            let input = |index| Self::expect(mlir!(mlirLLVMFunctionTypeGetInput(raw, index)));
            let inputs = (0..mlir!(mlirLLVMFunctionTypeGetNumInputs(raw))).map(input).collect();
            (inputs, Self::expect(mlir!(mlirLLVMFunctionTypeGetReturnType(raw))))
        })
    }

    /// The element type and length of an `!llvm.array`.
    pub fn llvm_array(self) -> Option<(Self, u64)> {
        let length = u64::try_from(mlir!(ffi::koptLlvmArrayLength(self.raw))).ok()?;
        Some((Self::expect(mlir!(mlirLLVMArrayTypeGetElementType(self.raw))), length))
    }

    /// The fields of an `!llvm.struct`, and whether it is packed.
    pub fn llvm_struct(self) -> Option<(Vec<Self>, bool)> {
        let raw = self.raw;
        mlir!(mlirTypeIsALLVMStructType(raw) && !mlirLLVMStructTypeIsOpaque(raw)).then(|| {
            let field = |index| Self::expect(mlir!(mlirLLVMStructTypeGetElementType(raw, index)));
            let fields = (0..mlir!(mlirLLVMStructTypeGetNumElementTypes(raw))).map(field).collect();
            (fields, mlir!(mlirLLVMStructTypeIsPacked(raw)))
        })
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&ffi::printed(|callback, state| mlir!(mlirTypePrint(self.raw, callback, state))))
    }
}
