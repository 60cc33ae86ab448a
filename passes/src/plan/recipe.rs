//! What an entry is made from. The search varies it, the steps read it, and the plan gets what a launch must know.

use kopt_runtime::plan::{Entry, Requirement};
use serde::{Deserialize, Serialize};

use super::steps::Transformation;

/// Every specialised entry requires fewer instances than this along each axis, so ids fit in 31 bits.
const INSTANCE_LIMIT: u64 = 1 << 31;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Recipe {
    /// The block that the kernel is launched with, if the entry is for only one.
    pub block: Option<[u32; 3]>,
    pub assumptions: Vec<Assumption>,
    pub layout: Layout,
    /// The optional steps that apply, each with a number whose meaning is the step's own.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub settings: Vec<(String, u32)>,
}

/// A fact about the arguments or the launch. Each parameter is a position.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(super) enum Assumption {
    Aligned {
        parameter: usize,
        bytes: u64,
    },
    Disjoint {
        parameters: [usize; 2],
    },
    Multiple {
        parameter: usize,
        of: u64,
    },
    Equal {
        parameter: usize,
        value: i64,
    },
    /// The block has one thread along this axis, so its id there is a global id.
    Thin {
        axis: u8,
    },
    /// The id along x stands for a row and a column of a matrix with these sides. A tile is cut from that matrix.
    Matrix {
        rows: usize,
        columns: usize,
    },
    /// It is not negative either.
    /// It is a divisor that needs no guard.
    Positive {
        parameter: usize,
    },
    AtMost {
        parameter: usize,
        value: i64,
    },
    /// Instances from this parameter on, along this axis of the kernel, do nothing. So a tile may add more of them.
    Covers {
        parameter: usize,
        axis: u8,
    },
    /// The buffer's address and length are multiples of `bytes`, so an aligned window that starts in it lies in it.
    Padded {
        parameter: usize,
        bytes: u64,
    },
    /// The block's side along x is a multiple of 32.
    WholeWarps,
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
    /// The work-groups that replace the kernel's own. It must read only global ids and sizes.
    pub tile: Option<[u32; 3]>,
    /// The work-groups of one block, along each axis of the new launch.
    #[serde(skip_serializing_if = "is_single")]
    pub groups: [u32; 3],
    /// The threads along x that share the work of one.
    #[serde(skip_serializing_if = "is_one")]
    pub team: u32,
}

fn is_single(counts: &[u32; 3]) -> bool {
    counts.iter().all(is_one)
}

fn is_one(count: &u32) -> bool {
    *count == 1
}

impl Default for Layout {
    fn default() -> Self {
        Self { axes: [0, 1, 2], instances: [1; 3], regroup: false, tile: None, groups: [1; 3], team: 1 }
    }
}

impl Layout {
    pub fn instances_per_thread(self) -> u32 {
        self.instances.iter().product()
    }

    pub fn groups_per_block(self) -> u32 {
        self.groups.iter().product()
    }

    /// The instances that a thread runs, in all its work-groups.
    pub fn load(self) -> f64 {
        f64::from(self.instances_per_thread() * self.groups_per_block()) / f64::from(self.team)
    }
}

impl Recipe {
    /// The same recipe with each assumption changed or dropped.
    pub fn map_assumptions(&self, change: impl FnMut(Assumption) -> Option<Assumption>) -> Self {
        Self { assumptions: self.assumptions.iter().copied().filter_map(change).collect(), ..self.clone() }
    }

    pub fn without(&self, is_dropped: impl Fn(Assumption) -> bool) -> Self {
        self.map_assumptions(|assumption| (!is_dropped(assumption)).then_some(assumption))
    }

    /// The same recipe without what only lets a thread's neighbouring accesses merge.
    pub fn unaligned(&self) -> Self {
        self.without(|it| {
            matches!(it, Assumption::Aligned { .. } | Assumption::Multiple { .. } | Assumption::Padded { .. })
        })
    }

    /// The same recipe with an optional step turned on.
    pub fn with(&self, step: &Transformation, setting: u32) -> Self {
        let others = self.settings.iter().filter(|(name, _)| name != step.pass.name()).cloned();
        Self { settings: others.chain([(step.pass.name().to_owned(), setting)]).collect(), ..self.clone() }
    }

    /// The same recipe with this many work-groups in a block.
    pub fn in_groups(&self, groups: [u32; 3]) -> Self {
        Self { layout: Layout { groups, ..self.layout }, ..self.clone() }
    }

    /// The setting of an optional step, if it is on.
    pub fn setting(&self, step: &Transformation) -> Option<u32> {
        self.settings.iter().find(|(name, _)| name == step.pass.name()).map(|&(_, setting)| setting)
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
            Assumption::AtMost { parameter, value } => Requirement::AtMost { parameter, value },
            Assumption::Thin { axis } => Requirement::Thin { axis },
            Assumption::Matrix { rows, columns } => Requirement::Matrix { rows, columns },
            Assumption::Covers { parameter, axis } => Requirement::Covers { parameter, axis },
            Assumption::Positive { parameter } => Requirement::Positive { parameter },
            Assumption::WholeWarps => Requirement::WholeWarps,
            Assumption::Padded { parameter, bytes } => Requirement::Padded { parameter, bytes },
        });
        let mut entry = Entry::new(name, launch.chain(arguments).collect());
        (entry.axes, entry.instances, entry.regroup) = (layout.axes, layout.instances, layout.regroup);
        (entry.tile, entry.groups, entry.team) = (layout.tile, layout.groups, layout.team);
        entry
    }
}
