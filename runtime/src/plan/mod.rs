//! Launch plans: the specialised entries of each kernel, and when each may take its place.
//!
//! A [`Plan`] is what `kopt --plan` writes. [`Plan::choose`] checks at launch what the compiler could not prove.
//!
//! ```
//! use kopt_runtime::{Launch, plan::{Parameter, Plan}};
//!
//! let plan = Plan::from_json(r#"{"version": 1, "kernels": [{"name": "scale", "entries": [{
//!     "name": "scale__x4", "requires": [{"kind": "aligned", "parameter": 0, "bytes": 16}],
//!     "axes": [0, 1, 2], "instances": [4, 1, 1], "regroup": true}]}]}"#)?;
//! let launch = Launch::new("scale", [8, 1, 1], [256, 1, 1]);
//! let buffer = |address| [Parameter::Buffer { address, length: None }];
//! assert_eq!(plan.choose(&launch, &buffer(0x1000), None), Launch::new("scale__x4", [2, 1, 1], [256, 1, 1]));
//! assert_eq!(plan.choose(&launch, &buffer(0x1004), None), launch);
//! # Ok::<(), kopt_runtime::plan::PlanError>(())
//! ```

mod choose;
#[doc(hidden)]
pub mod limits;
mod reshape;
#[cfg(test)]
mod tests;
pub mod time;

use std::fmt;

pub use choose::{Device, Parameter};
pub use reshape::Unfit;
use serde::{Deserialize, Serialize};

use self::time::Work;

/// The version of the format that this crate writes. It reads each earlier one too.
const VERSION: u32 = 2;

/// The specialised entries of one PTX module.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Plan {
    version: u32,
    /// Every kernel of the module.
    pub kernels: Vec<Kernel>,
}

/// A kernel, and the entries that may replace it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Kernel {
    /// The name of its general entry, which is right for every launch.
    pub name: String,
    /// What the general entry does. Without it, the first entry that applies is taken.
    #[serde(default)]
    pub work: Option<Work>,
    /// In the order in which they are considered.
    pub entries: Vec<Entry>,
}

/// A specialised entry. It has its kernel's parameters.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Entry {
    /// Its name in the PTX.
    pub name: String,
    /// What must hold of the kernel's own launch and arguments.
    pub requires: Vec<Requirement>,
    /// For each axis of its launch, the axis of the kernel's that it stands for.
    pub axes: [u8; 3],
    /// For each axis of its launch, how many of the kernel's instances one thread runs.
    pub instances: [u32; 3],
    /// Whether its threads may be cut into blocks in any way. If not, each block stays one block.
    pub regroup: bool,
    /// The work-groups into which the launch's instances are cut, in place of its own blocks.
    #[serde(default)]
    pub tile: Option<[u32; 3]>,
    /// For each axis of its launch, how many work-groups one block runs.
    #[serde(default = "ones")]
    pub groups: [u32; 3],
    /// How many threads along x share the work of one.
    #[serde(default = "one")]
    pub team: u32,
    /// Whether it has static shared memory that its kernel does not. Then the kernel uses no dynamic shared memory.
    #[serde(default)]
    pub stages: bool,
    /// What it does.
    #[serde(default)]
    pub work: Option<Work>,
}

fn one() -> u32 {
    1
}

fn ones() -> [u32; 3] {
    [1; 3]
}

/// A fact that an entry relies on. A parameter is a position among the PTX entry's, from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each case describes its fields")]
pub enum Requirement {
    /// The buffer's address is a multiple of `bytes`.
    Aligned { parameter: usize, bytes: u64 },
    /// The two buffers share no byte.
    Disjoint { parameters: [usize; 2] },
    /// The integer is a multiple of `of`, a power of two.
    Multiple { parameter: usize, of: u64 },
    /// The integer, read as signed, is `value`.
    Equal { parameter: usize, value: i64 },
    /// The integer, read as signed, is more than 0.
    Positive { parameter: usize },
    /// The block has these sides.
    Block { sides: [u32; 3] },
    /// The block has one thread along `axis`.
    Thin { axis: u8 },
    /// The block's side along x is a multiple of 32, so no warp spans two of its rows.
    WholeWarps,
    /// Along each axis, the grid has fewer than `limit` instances.
    InstancesBelow { limit: u64 },
    /// The integer is from 0 to the number of instances along `axis`. Instances beyond it do nothing.
    Covers { parameter: usize, axis: u8 },
    /// The launch lies along x, and has an instance for each element of a matrix with these sides, both positive.
    /// Instances beyond those do nothing. Tiles are cut from that matrix, with its rows along y.
    Matrix { rows: usize, columns: usize },
    /// The integer is from 0 to `value`.
    AtMost { parameter: usize, value: i64 },
    /// The buffer's address and length are multiples of `bytes`.
    Padded { parameter: usize, bytes: u64 },
}

/// Why a text is no plan.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlanError(String);

impl fmt::Display for PlanError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for PlanError {}

impl Plan {
    /// The plan of these kernels.
    pub fn new(kernels: Vec<Kernel>) -> Self {
        Self { version: VERSION, kernels }
    }

    /// Reads a plan. It refuses whatever it does not understand, since that might be a requirement.
    pub fn from_json(text: &str) -> Result<Self, PlanError> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }
        let text = text.trim_start_matches('\u{feff}');
        let malformed = |error| PlanError(format!("this is not a launch plan: {error}"));
        match serde_json::from_str(text).map_err(malformed)? {
            // Each field that version 1 lacks has a default that means the same.
            Header { version: 1..=VERSION } => {
                Ok(Self::new(serde_json::from_str::<Self>(text).map_err(malformed)?.kernels))
            }
            Header { version } => Err(PlanError(format!(
                "the launch plan has version {version}, but this runtime reads up to version {VERSION}; \
                 compile the kernel with the kopt that matches it"
            ))),
        }
    }

    /// The plan as `--plan` writes it.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a plan has only strings and numbers") + "\n"
    }
}

impl Default for Plan {
    fn default() -> Self {
        Self::new(Vec::new())
    }
}

impl Kernel {
    /// A kernel with these entries.
    pub fn new(name: impl Into<String>, entries: Vec<Entry>) -> Self {
        Self { name: name.into(), work: None, entries }
    }
}

impl Entry {
    /// An entry that keeps the launch as it is.
    pub fn new(name: impl Into<String>, requires: Vec<Requirement>) -> Self {
        let (axes, instances, groups) = ([0, 1, 2], [1; 3], [1; 3]);
        Self {
            name: name.into(),
            requires,
            axes,
            instances,
            regroup: false,
            tile: None,
            groups,
            team: 1,
            stages: false,
            work: None,
        }
    }
}
