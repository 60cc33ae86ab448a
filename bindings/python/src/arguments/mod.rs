//! A launch's arguments: read from Python, and matched to the kernel's signature.

mod array;
mod bind;
mod memref;
mod numbers;

use pyo3::{
    prelude::*,
    types::{PyBytes, PyFloat, PyInt, PyTuple},
};

pub(crate) use self::{array::Array, bind::Binding};

/// Shared memory for a `__local` pointer of OpenCL C: this many bytes for each block.
#[pyclass(frozen, module = "kopt")]
pub(crate) struct Local {
    #[pyo3(get)]
    nbytes: u32,
}

#[pymethods]
impl Local {
    #[new]
    fn new(nbytes: u32) -> Self {
        Self { nbytes }
    }

    fn __getnewargs__(&self) -> (u32,) {
        (self.nbytes,)
    }

    fn __repr__(&self) -> String {
        format!("Local({})", self.nbytes)
    }
}

/// One argument. It holds nothing of Python's, so that it can be used without the GIL.
pub(crate) enum Value {
    Null,
    Integer(i128),
    Float(f64),
    Vector(Vec<Value>),
    Bytes(Vec<u8>),
    Local(u32),
    Array(Array),
    /// No parameter takes it. This says what it is.
    Unfit(String),
}

impl Value {
    pub fn read(object: &Bound<'_, PyAny>) -> Self {
        if let Ok(array) = object.cast::<Array>() {
            Self::Array(array.get().clone())
        } else if object.is_instance_of::<PyInt>() {
            let number = object.extract::<i64>().map(i128::from).or_else(|_| object.extract::<u64>().map(i128::from));
            number.map_or_else(|_| Self::Unfit("an int of more than 64 bits".to_owned()), Self::Integer)
        } else if let Ok(number) = object.cast::<PyFloat>() {
            Self::Float(number.value())
        } else if object.is_none() {
            Self::Null
        } else if let Ok(local) = object.cast::<Local>() {
            Self::Local(local.get().nbytes)
        } else if let Ok(bytes) = object.cast::<PyBytes>() {
            Self::Bytes(bytes.as_bytes().into())
        } else if let Ok(items) = object.cast::<PyTuple>() {
            let number = |item: Bound<'_, PyAny>| {
                let integer = item.extract::<i128>().map(Self::Integer);
                integer.or_else(|_| item.extract().map(Self::Float)).unwrap_or_else(|_| Self::unfit(&item))
            };
            Self::Vector(items.iter().map(number).collect())
        } else {
            Self::unfit(object)
        }
    }

    fn unfit(object: &Bound<'_, PyAny>) -> Self {
        Self::Unfit(object.get_type().name().map_or_else(|_| "an object".to_owned(), |name| format!("of type {name}")))
    }

    /// Follows "it is".
    fn describe(&self) -> String {
        match self {
            Self::Null => "None".to_owned(),
            Self::Integer(number) => format!("the int {number}"),
            Self::Float(number) => format!("the float {number:?}"),
            Self::Vector(items) => format!("a tuple of {}", items.len()),
            Self::Bytes(bytes) => format!("{} bytes", bytes.len()),
            Self::Local(_) => "a kopt.Local".to_owned(),
            Self::Array(array) => format!("the array {array}"),
            Self::Unfit(what) => what.clone(),
        }
    }
}
