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
#[cfg(test)]
mod tests;

use std::fmt;

pub use choose::{Device, Parameter, Unfit};
use serde::{Deserialize, Serialize};

/// The version of the format that this crate reads and writes.
const VERSION: u32 = 1;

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
    /// The best first.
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
    /// The block has these sides.
    Block { sides: [u32; 3] },
    /// Along each axis, the grid has fewer than `limit` instances.
    InstancesBelow { limit: u64 },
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
            Header { version: VERSION } => serde_json::from_str(text).map_err(malformed),
            Header { version } => Err(PlanError(format!(
                "the launch plan has version {version}, but this runtime reads version {VERSION}; \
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
        Self { name: name.into(), entries }
    }
}

impl Entry {
    /// An entry that keeps the launch as it is.
    pub fn new(name: impl Into<String>, requires: Vec<Requirement>) -> Self {
        Self { name: name.into(), requires, axes: [0, 1, 2], instances: [1; 3], regroup: false }
    }
}
