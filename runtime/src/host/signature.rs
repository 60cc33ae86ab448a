//! What an entry asks of its caller.

use std::fmt;

use kopt_target::{MAX_BLOCK, MAX_BLOCK_THREADS, MAX_GRID};
use serde::{Deserialize, Serialize};

use super::{Element, MemRef};

/// An entry's parameters and needs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Signature {
    /// The entry's name.
    pub name: String,
    /// Its parameters, as PTX has them.
    pub parameters: Vec<Parameter>,
    /// The shared memory that it declares. A launch's dynamic shared memory comes on top.
    pub static_shared_bytes: u64,
    /// The block that every launch must have.
    pub required_block: Option<[u32; 3]>,
}

/// One parameter of an entry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name in the source, or `argN`.
    pub name: String,
    /// Its type, for people to read.
    #[serde(rename = "type")]
    pub ty: String,
    /// Its size in bytes.
    pub size: u64,
    /// Its alignment among the parameters.
    pub align: u64,
    /// What it holds.
    #[serde(flatten)]
    pub role: Role,
    /// A number that the kernel is promised divides it, or its address.
    pub multiple_of: u64,
    /// Which part of a `memref` it is: `allocated`, `aligned`, `offset`, `size0`…, `stride0`…
    pub memref_field: Option<String>,
}

/// What a parameter holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// A number.
    Number {
        /// Its type.
        element: Element,
    },
    /// The address of a buffer.
    Pointer {
        /// What the source says it points to, if that is a number or a vector of them.
        element: Option<Element>,
    },
    /// An offset into dynamic shared memory.
    Shared,
    /// The bytes of a vector or struct.
    Bytes {
        /// A vector's type of element.
        element: Option<Element>,
    },
    /// A word whose meaning PTX does not state: an integer, an address or an offset.
    Word,
    /// The first parameter of a `memref`.
    #[serde(rename = "memref")]
    MemRef(MemRef),
    /// A later parameter of a `memref`.
    #[serde(rename = "memref_part")]
    MemRefPart,
}

impl Parameter {
    /// A parameter that is aligned to its size.
    #[doc(hidden)]
    pub fn new(name: String, ty: String, size: u64, role: Role) -> Self {
        Self { name, ty, size, align: size, role, multiple_of: 1, memref_field: None }
    }
}

impl Signature {
    /// The parameters that each take one [`Value`](super::Value).
    pub fn inputs(&self) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().filter(|parameter| parameter.role != Role::MemRefPart)
    }

    /// Says why no GPU could make this launch.
    pub(super) fn check_launch(&self, grid: [u32; 3], block: [u32; 3]) -> Result<(), String> {
        let sides = |[x, y, z]: [u32; 3]| format!("{x},{y},{z}");
        for (what, given, most) in [("grid", grid, MAX_GRID), ("block", block, MAX_BLOCK)] {
            if given.iter().zip(most).any(|(side, most)| !(1..=most).contains(side)) {
                return Err(format!("the {what} is {}, but must be from 1,1,1 to {}", sides(given), sides(most)));
            }
        }
        let threads: u32 = block.iter().product();
        match self.required_block {
            _ if threads > MAX_BLOCK_THREADS => {
                Err(format!("the block has {threads} threads, but the limit is {MAX_BLOCK_THREADS}"))
            }
            Some(required) if required != block => {
                Err(format!("the block is {}, but the kernel requires {}", sides(block), sides(required)))
            }
            _ => Ok(()),
        }
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let inputs = self.inputs().map(|parameter| match &parameter.role {
            Role::MemRef(memref) => format!("{}: {}", parameter.name, memref.ty),
            _ => format!("{}: {}", parameter.name, parameter.ty),
        });
        write!(formatter, "{}({})", self.name, inputs.collect::<Vec<_>>().join(", "))
    }
}
