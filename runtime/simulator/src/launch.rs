//! What a launch is made of, wherever it runs.

use serde::{Deserialize, Serialize};

/// An entry, and the threads that run it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Launch {
    /// The entry's name.
    pub entry: String,
    /// The number of blocks along x, y and z.
    pub grid: [u32; 3],
    /// The number of threads in a block along x, y and z.
    pub block: [u32; 3],
    /// The dynamic shared memory of each block.
    pub shared_bytes: u32,
}

impl Launch {
    /// A launch with no dynamic shared memory.
    pub fn new(entry: impl Into<String>, grid: [u32; 3], block: [u32; 3]) -> Self {
        Self { entry: entry.into(), grid, block, shared_bytes: 0 }
    }
}

/// The value of one parameter of an entry.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Argument {
    /// A number, vector or struct, little-endian.
    Bytes(Vec<u8>),
    /// An address in one of the launch's buffers.
    Pointer {
        /// The buffer's position among them.
        buffer: usize,
        /// The distance in bytes from its start.
        offset: u64,
    },
    /// A struct that holds addresses.
    Struct {
        /// Its size in bytes.
        size: usize,
        /// Each field, with its offset. The rest is zeros.
        fields: Vec<(usize, Argument)>,
    },
}

impl Argument {
    /// Where a buffer starts when no GPU holds it. The gaps let a stray access be traced to its buffer.
    pub fn simulated_address(buffer: usize) -> u64 {
        (buffer as u64 + 16) << 40
    }

    /// The buffers that it points into.
    pub(crate) fn buffers(&self) -> Vec<usize> {
        match self {
            Self::Bytes(_) => Vec::new(),
            Self::Pointer { buffer, .. } => vec![*buffer],
            Self::Struct { fields, .. } => fields.iter().flat_map(|(_, field)| field.buffers()).collect(),
        }
    }

    /// The parameter's bytes, given where each buffer starts.
    pub fn bytes(&self, address: impl Fn(usize) -> u64) -> Vec<u8> {
        match self {
            Self::Bytes(bytes) => bytes.clone(),
            Self::Pointer { buffer, offset } => address(*buffer).wrapping_add(*offset).to_le_bytes().into(),
            Self::Struct { size, fields } => {
                let mut bytes = vec![0; *size];
                for (offset, field) in fields {
                    let own = field.bytes(&address as &dyn Fn(usize) -> u64);
                    bytes.iter_mut().skip(*offset).zip(own).for_each(|(byte, own)| *byte = own);
                }
                bytes
            }
        }
    }
}
