//! Reading attributes. [`Builder`](crate::Builder) makes them.

use std::fmt;

use mlir_sys::*;

use super::{Type, handle, mlir};
use crate::ffi;

handle! {
    /// An attribute. Each accessor returns nothing for an attribute of another kind.
    Attr(MlirAttribute)
}

impl<'a> Attr<'a> {
    /// The bits of an integer or float of at most 64 bits, zero-extended.
    pub fn bits(self) -> Option<u64> {
        let mut bits = 0;
        mlir!(ffi::koptAttributeBits(self.raw, &mut bits)).then_some(bits)
    }

    /// The bytes of a string, or the name in a symbol reference.
    pub fn bytes(self) -> Option<&'a [u8]> {
        if mlir!(mlirAttributeIsAFlatSymbolRef(self.raw)) {
            return Some(mlir!(ffi::bytes(mlirFlatSymbolRefAttrGetValue(self.raw))));
        }
        mlir!(mlirAttributeIsAString(self.raw).then(|| ffi::bytes(mlirStringAttrGetValue(self.raw))))
    }

    /// [`Self::bytes`], if they are UTF-8.
    pub fn text(self) -> Option<&'a str> {
        std::str::from_utf8(self.bytes()?).ok()
    }

    /// The type that a type attribute holds.
    pub fn as_type(self) -> Option<Type<'a>> {
        Type::wrap(mlir!(mlirAttributeIsAType(self.raw).then(|| mlirTypeAttrGetValue(self.raw)))?)
    }

    /// An element of a dense constant, in row-major order.
    pub fn element(self, index: usize) -> Option<Self> {
        Self::wrap(mlir!(ffi::koptDenseElement(self.raw, index as u64)))
    }

    /// The members of an array.
    pub fn members(self) -> Vec<Self> {
        let count = mlir!(if mlirAttributeIsAArray(self.raw) { mlirArrayAttrGetNumElements(self.raw) } else { 0 });
        (0..count).filter_map(|index| Self::wrap(mlir!(mlirArrayAttrGetElement(self.raw, index)))).collect()
    }

    /// The numbers in a dense array, or in an array of integers.
    pub fn integers(self) -> Vec<i64> {
        let indices = || 0..mlir!(mlirDenseArrayGetNumElements(self.raw));
        if mlir!(mlirAttributeIsADenseI32Array(self.raw)) {
            indices().map(|index| mlir!(mlirDenseI32ArrayGetElement(self.raw, index)).into()).collect()
        } else if mlir!(mlirAttributeIsADenseI64Array(self.raw)) {
            indices().map(|index| mlir!(mlirDenseI64ArrayGetElement(self.raw, index))).collect()
        } else {
            self.members().into_iter().filter_map(|member| Some(member.bits()? as i64)).collect()
        }
    }

    /// The entries of a dictionary.
    pub fn entries(self) -> Vec<(&'a str, Self)> {
        let is_dictionary = mlir!(mlirAttributeIsADictionary(self.raw));
        let count = if is_dictionary { mlir!(mlirDictionaryAttrGetNumElements(self.raw)) } else { 0 };
        (0..count).filter_map(|index| Self::named(mlir!(mlirDictionaryAttrGetElement(self.raw, index)))).collect()
    }

    /// The attribute with this name, in a list such as [`Self::entries`] gives.
    pub fn among(entries: &[(&str, Self)], name: &str) -> Option<Self> {
        entries.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
    }

    pub(crate) fn named(entry: MlirNamedAttribute) -> Option<(&'a str, Self)> {
        let name = std::str::from_utf8(mlir!(ffi::bytes(mlirIdentifierStr(entry.name)))).ok()?;
        Some((name, Self::wrap(entry.attribute)?))
    }

    /// The word in an upstream enumeration such as `#gpu<dim x>` or `#vector.kind<add>`.
    pub fn word(self) -> String {
        self.to_string().trim_end_matches('>').rsplit(['<', ' ']).next().unwrap_or_default().to_owned()
    }
}

impl fmt::Display for Attr<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&ffi::printed(|callback, state| mlir!(mlirAttributePrint(self.raw, callback, state))))
    }
}

/// A Rust type that an operation's attribute is read as.
pub(crate) trait FromAttr<'a>: Sized {
    /// Nothing, if the attribute is of another type, or is required and absent.
    fn from_attr(attr: Option<Attr<'a>>) -> Option<Self>;
}

macro_rules! from_attr {
    ($($ty:ty => $read:expr,)*) => {$(
        impl<'a> FromAttr<'a> for $ty {
            fn from_attr(attr: Option<Attr<'a>>) -> Option<Self> {
                attr.and_then($read)
            }
        }
    )*};
}

from_attr! {
    Attr<'a> => Some,
    u64 => Attr::bits,
    &'a str => |attr| Some(attr.text().unwrap_or_default()),
    &'a [u8] => Attr::bytes,
    Vec<i64> => |attr| Some(attr.integers()),
}

impl<'a> FromAttr<'a> for bool {
    fn from_attr(attr: Option<Attr<'a>>) -> Option<Self> {
        Some(attr.is_some())
    }
}

impl<'a, T: FromAttr<'a>> FromAttr<'a> for Option<T> {
    fn from_attr(attr: Option<Attr<'a>>) -> Option<Self> {
        Some(T::from_attr(attr))
    }
}
