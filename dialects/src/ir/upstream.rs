//! Types and attributes that only upstream's dialects use.

use mlir_sys::*;

use super::{Attr, Op, Scalar, Type, mlir};
use crate::ffi;

impl Type<'_> {
    /// The element type and the sides of a vector of any rank, unless it is scalable.
    pub fn vector_sides(self) -> Option<(Scalar, Vec<usize>)> {
        let raw = self.raw;
        mlir!(mlirTypeIsAVector(raw) && !mlirVectorTypeIsScalable(raw)).then(|| {
            let side = |index| mlir!(mlirShapedTypeGetDimSize(raw, index as isize)) as usize;
            let element = Self::expect(mlir!(mlirShapedTypeGetElementType(raw)));
            (element.ty().scalar, (0..mlir!(mlirShapedTypeGetRank(raw))).map(side).collect())
        })
    }

    /// Whether it is a `memref` with no layout of its own, and so row-major.
    pub fn has_identity_layout(self) -> bool {
        mlir!(
            mlirTypeIsAMemRef(self.raw) && {
                let layout = mlirMemRefTypeGetLayout(self.raw);
                mlirAttributeIsAAffineMap(layout) && mlirAffineMapIsIdentity(mlirAffineMapAttrGetValue(layout))
            }
        )
    }

    /// The type of each half of a `complex`.
    pub fn complex_half(self) -> Option<Scalar> {
        let half = mlir!(mlirTypeIsAComplex(self.raw).then(|| mlirComplexTypeGetElementType(self.raw)));
        Some(Self::expect(half?).ty().scalar)
    }
}

impl<'a> Attr<'a> {
    /// For each result of an affine map, the dimension that it is, if it is just that.
    pub fn map_dimensions(self) -> Vec<Option<usize>> {
        if !mlir!(mlirAttributeIsAAffineMap(self.raw)) {
            return Vec::new();
        }
        let map = mlir!(mlirAffineMapAttrGetValue(self.raw));
        let results =
            (0..mlir!(mlirAffineMapGetNumResults(map))).map(|index| mlir!(mlirAffineMapGetResult(map, index)));
        results
            .map(|result| mlir!(mlirAffineExprIsADim(result).then(|| mlirAffineDimExprGetPosition(result) as usize)))
            .collect()
    }

    /// The names in a reference such as `@module::@kernel`.
    pub fn symbol_path(self) -> Vec<&'a str> {
        let raw = self.raw;
        if !mlir!(mlirAttributeIsASymbolRef(raw)) {
            return Vec::new();
        }
        let nested = (0..mlir!(mlirSymbolRefAttrGetNumNestedReferences(raw)))
            .map(|index| mlir!(mlirSymbolRefAttrGetNestedReference(raw, index)));
        let name = |reference| mlir!(ffi::bytes(mlirSymbolRefAttrGetRootReference(reference)));
        [raw].into_iter().chain(nested).map(|reference| std::str::from_utf8(name(reference)).unwrap_or("")).collect()
    }

    /// A dense constant as one of another vector type with as many elements.
    pub fn reshaped(self, ty: Type<'a>) -> Option<Self> {
        let own = Type::expect(mlir!(mlirAttributeGetType(self.raw)));
        let contents =
            |ty: Type<'a>| ty.vector_sides().map(|(scalar, sides)| (scalar, sides.iter().product::<usize>()));
        let fits = mlir!(mlirAttributeIsADenseElements(self.raw)) && contents(own)? == contents(ty)?;
        Self::wrap(mlir!(fits.then(|| mlirDenseElementsAttrReshapeGet(self.raw, ty.raw)))?)
    }
}

impl Op<'_> {
    /// It as text that can be parsed alone, with its source locations.
    pub fn print_alone(self) -> String {
        let flags = mlir!(mlirOpPrintingFlagsCreate());
        mlir!(mlirOpPrintingFlagsEnableDebugInfo(flags, true, false));
        mlir!(mlirOpPrintingFlagsUseLocalScope(flags));
        let text = ffi::printed(|callback, state| mlir!(mlirOperationPrintWithFlags(self.raw, flags, callback, state)));
        mlir!(mlirOpPrintingFlagsDestroy(flags));
        text
    }
}
