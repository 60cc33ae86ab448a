//! What an entry is made from. The search varies it, the steps read it, and the plan gets what a launch must know.

use kopt_runtime::plan::{Entry, Requirement};
use serde::{Deserialize, Serialize};

/// Every specialised entry requires fewer instances than this along each axis, so ids fit in 31 bits.
const INSTANCE_LIMIT: u64 = 1 << 31;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Recipe {
    /// The block that the kernel is launched with, if the entry is for only one.
    pub block: Option<[u32; 3]>,
    pub assumptions: Vec<Assumption>,
    pub layout: Layout,
}

/// A fact about the arguments. Each parameter is a position.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(super) enum Assumption {
    Aligned { parameter: usize, bytes: u64 },
    Disjoint { parameters: [usize; 2] },
    Multiple { parameter: usize, of: u64 },
    Equal { parameter: usize, value: i64 },
}

/// How the kernel's instances map to the entry's threads.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Layout {
    /// For each axis of the new launch, the axis of the old that it stands for.
    pub axes: [u8; 3],
    /// The instances of one thread, along each axis of the new launch.
    pub instances: [u32; 3],
    /// Whether the threads may be cut into blocks in any way.
    pub regroup: bool,
}

impl Default for Layout {
    fn default() -> Self {
        Self { axes: [0, 1, 2], instances: [1; 3], regroup: false }
    }
}

impl Layout {
    pub fn instances_per_thread(self) -> u32 {
        self.instances.iter().product()
    }
}

impl Recipe {
    /// The same recipe with each assumption changed or dropped.
    pub fn map_assumptions(&self, change: impl FnMut(Assumption) -> Option<Assumption>) -> Self {
        Self { assumptions: self.assumptions.iter().copied().filter_map(change).collect(), ..*self }
    }

    pub fn without(&self, is_dropped: impl Fn(Assumption) -> bool) -> Self {
        self.map_assumptions(|assumption| (!is_dropped(assumption)).then_some(assumption))
    }

    /// The plan's entry for a function that makes these assumptions, and has this layout so far.
    pub fn entry(&self, name: &str, layout: Layout) -> Entry {
        let launch = [Requirement::InstancesBelow { limit: INSTANCE_LIMIT }].into_iter();
        let launch = launch.chain(self.block.map(|sides| Requirement::Block { sides }));
        let arguments = self.assumptions.iter().map(|&assumption| match assumption {
            Assumption::Aligned { parameter, bytes } => Requirement::Aligned { parameter, bytes },
            Assumption::Disjoint { parameters } => Requirement::Disjoint { parameters },
            Assumption::Multiple { parameter, of } => Requirement::Multiple { parameter, of },
            Assumption::Equal { parameter, value } => Requirement::Equal { parameter, value },
        });
        let mut entry = Entry::new(name, launch.chain(arguments).collect());
        (entry.axes, entry.instances, entry.regroup) = (layout.axes, layout.instances, layout.regroup);
        entry
    }
}
