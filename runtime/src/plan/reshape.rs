//! Whether an entry applies to a launch, and the launch that it then gets.

use std::fmt;

use kopt_target::{MAX_BLOCK, MAX_BLOCK_THREADS, MAX_GRID, WARP_SIZE};

use super::{Entry, Parameter, Requirement, limits::SAFE_BLOCK};
use crate::Launch;

/// Why an entry cannot be used for a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unfit {
    /// This requirement does not hold.
    Requirement(Requirement),
    /// The launch does not divide into threads of this many instances along each axis, or no GPU takes it.
    Shape([u32; 3]),
    /// The same, of blocks of this many instances.
    Blocks([u64; 3]),
}

impl fmt::Display for Unfit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Requirement::*;
        let need = match *self {
            Self::Requirement(Aligned { parameter, bytes }) => {
                format!("parameter {parameter} must be aligned to {bytes} bytes")
            }
            Self::Requirement(Disjoint { parameters: [one, other] }) => {
                format!("parameters {one} and {other} must not overlap")
            }
            Self::Requirement(Multiple { parameter, of }) => {
                format!("parameter {parameter} must be a multiple of {of}")
            }
            Self::Requirement(Equal { parameter, value }) => format!("parameter {parameter} must be {value}"),
            Self::Requirement(Positive { parameter }) => format!("parameter {parameter} must be positive"),
            Self::Requirement(Block { sides: [x, y, z] }) => format!("the block must be {x},{y},{z}"),
            Self::Requirement(Thin { axis }) => format!("the block must have one thread along axis {axis}"),
            Self::Requirement(WholeWarps) => format!("the block's side along x must be a multiple of {WARP_SIZE}"),
            Self::Requirement(InstancesBelow { limit }) => format!("each axis must have fewer than {limit} instances"),
            Self::Requirement(Covers { parameter, axis }) => {
                format!("the instances along axis {axis} must cover parameter {parameter}")
            }
            Self::Requirement(Matrix { rows, columns }) => {
                format!("the launch must lie along x, and cover parameter {rows} times parameter {columns}")
            }
            Self::Requirement(AtMost { parameter, value }) => {
                format!("parameter {parameter} must be from 0 to {value}")
            }
            Self::Requirement(Padded { parameter, bytes }) => {
                format!("the address and length of parameter {parameter} must be multiples of {bytes} bytes")
            }
            Self::Shape([x, y, z]) => {
                format!("the launch must be valid, and divide into threads of {x},{y},{z} instances")
            }
            Self::Blocks([x, y, z]) => {
                format!("the launch must be valid, and divide into blocks of {x},{y},{z} instances")
            }
        };
        formatter.write_str(&need)
    }
}

impl std::error::Error for Unfit {}

impl Requirement {
    fn holds(self, launch: &Launch, parameters: &[Parameter]) -> bool {
        let integer = |index: usize| match parameters.get(index) {
            Some(&Parameter::Integer(number)) => Some(number),
            _ => None,
        };
        let extent = |index: usize| match parameters.get(index) {
            Some(&Parameter::Buffer { address, length }) => Some(address..address.checked_add(length?)?),
            _ => None,
        };
        match self {
            Self::Aligned { parameter, bytes } => {
                matches!(parameters.get(parameter), Some(Parameter::Buffer { address, .. }) if address.is_multiple_of(bytes))
            }
            Self::Disjoint { parameters: [one, other] } => {
                extent(one).zip(extent(other)).is_some_and(|(a, b)| a.end <= b.start || b.end <= a.start)
            }
            Self::Multiple { parameter, of } => integer(parameter).is_some_and(|n| n.unsigned_abs().is_multiple_of(of)),
            Self::Equal { parameter, value } => integer(parameter) == Some(value),
            Self::Positive { parameter } => integer(parameter).is_some_and(|number| number > 0),
            Self::Block { sides } => launch.block == sides,
            Self::Thin { axis } => launch.block.get(usize::from(axis)) == Some(&1),
            Self::WholeWarps => launch.block[0].is_multiple_of(WARP_SIZE),
            Self::InstancesBelow { limit } => {
                (0..3).all(|axis| u64::from(launch.grid[axis]) * u64::from(launch.block[axis]) < limit)
            }
            Self::Covers { parameter, axis } => {
                let instances = |axis| Some(u64::from(*launch.grid.get(axis)?) * u64::from(launch.block[axis]));
                let count = integer(parameter).and_then(|number| u64::try_from(number).ok());
                count.zip(instances(usize::from(axis))).is_some_and(|(count, instances)| count <= instances)
            }
            Self::Matrix { rows, columns } => {
                let [count, rest @ ..] =
                    [0, 1, 2].map(|axis| u64::from(launch.grid[axis]) * u64::from(launch.block[axis]));
                let side = |index| integer(index).and_then(|side| u32::try_from(side).ok()).filter(|&side| side > 0);
                let elements =
                    side(rows).zip(side(columns)).map(|(rows, columns)| u64::from(rows) * u64::from(columns));
                rest == [1; 2] && elements.is_some_and(|elements| elements <= count)
            }
            Self::AtMost { parameter, value } => integer(parameter).is_some_and(|number| (0..=value).contains(&number)),
            Self::Padded { parameter, bytes } => {
                extent(parameter).is_some_and(|it| it.start.is_multiple_of(bytes) && it.end.is_multiple_of(bytes))
            }
        }
    }
}

impl Entry {
    /// The launch of this entry that stands for `launch` of its kernel, whether or not it would fill a GPU.
    pub fn launch(&self, launch: &Launch, parameters: &[Parameter]) -> Result<Launch, Unfit> {
        match self.requires.iter().find(|requirement| !requirement.holds(launch, parameters)) {
            Some(&unmet) => Err(Unfit::Requirement(unmet)),
            None => self.reshape(launch, parameters).ok_or_else(|| self.misfit(launch)),
        }
    }

    fn misfit(&self, launch: &Launch) -> Unfit {
        if self.tile.is_none() && self.groups == [1; 3] {
            return Unfit::Shape(self.instances);
        }
        let group = self.tile.unwrap_or(launch.block);
        Unfit::Blocks([0, 1, 2].map(|axis| u64::from(group[axis]) * u64::from(self.groups[axis])))
    }

    /// The launch that runs the instances of `launch`, if they divide and a GPU takes both launches.
    fn reshape(&self, launch: &Launch, parameters: &[Parameter]) -> Option<Launch> {
        let mut sorted = self.axes;
        sorted.sort_unstable();
        let (old_grid, old_block) = (launch.grid.map(u64::from), launch.block.map(u64::from));
        if sorted != [0, 1, 2] || !is_valid(old_grid, old_block) {
            return None;
        }
        let [mut grid, mut block] = [old_grid, old_block].map(|sides| self.axes.map(|axis| sides[usize::from(axis)]));
        // The old block's sides limit the new, unless it was smaller than a warp or another axis has become x.
        let (is_free, mut room) =
            (block.iter().product::<u64>() < u64::from(WARP_SIZE) || self.axes[0] != 0, SAFE_BLOCK);
        for axis in 0..3 {
            let divide = |count: u64, by: u64| (by > 0 && count.is_multiple_of(by)).then(|| count / by);
            let (instances, groups) = (self.instances[axis].into(), u64::from(self.groups[axis]));
            let count = match self.matrix_side(axis).map(|index| parameters.get(index)) {
                Some(Some(&Parameter::Integer(side))) => side as u64,
                _ => grid[axis] * block[axis],
            };
            (grid[axis], block[axis]) = match self.tile.map(|sides| u64::from(sides[axis])) {
                Some(side) => {
                    let count =
                        if self.rounds_up(axis) { count.checked_next_multiple_of(side * groups)? } else { count };
                    (divide(count, side * groups)?, divide(side, instances)?)
                }
                None if self.regroup => {
                    let (threads, limit) = (divide(count, instances)?, u64::from(MAX_BLOCK[axis]));
                    let most = room.min(if is_free { limit } else { block[axis].min(limit) });
                    let side = (1..=most).rev().find(|&side| threads.is_multiple_of(side))?;
                    room /= side;
                    (divide(threads / side, groups)?, side)
                }
                None => (divide(grid[axis], groups)?, divide(block[axis], instances)?),
            };
        }
        block[0] = block[0].saturating_mul(self.team.into());
        let narrow = |sides: [u64; 3]| sides.map(|side| side as u32);
        let mut new = Launch::new(&self.name, narrow(grid), narrow(block));
        new.shared_bytes = if self.takes_dynamic_shared() { launch.shared_bytes } else { 0 };
        is_valid(grid, block).then_some(new)
    }

    /// Whether its tiles may reach past the launch's last instance, along an axis of its own launch.
    pub fn rounds_up(&self, axis: usize) -> bool {
        let covers = |it: &Requirement| matches!(*it, Requirement::Covers { axis: old, .. } if old == self.axes[axis]);
        self.requires.iter().any(covers) || self.matrix_side(axis).is_some()
    }

    /// The parameter that gives its instances along an axis, if its tiles are cut from a matrix.
    pub fn matrix_side(&self, axis: usize) -> Option<usize> {
        self.requires.iter().filter(|_| self.tile.is_some()).find_map(|requirement| match *requirement {
            Requirement::Matrix { rows, columns } => [columns, rows].get(axis).copied(),
            _ => None,
        })
    }

    /// Whether it gets the launch's dynamic shared memory. One that stages uses none, and may need the room.
    pub fn takes_dynamic_shared(&self) -> bool {
        !self.stages
    }
}

fn is_valid(grid: [u64; 3], block: [u64; 3]) -> bool {
    let fits = |sides: [u64; 3], largest: [u64; 3]| (0..3).all(|axis| (1..=largest[axis]).contains(&sides[axis]));
    fits(grid, MAX_GRID.map(u64::from))
        && fits(block, MAX_BLOCK.map(u64::from))
        && block.iter().product::<u64>() <= u64::from(MAX_BLOCK_THREADS)
}
