//! Picks the entry for one launch. It is a pure function, and falls back to the general entry.

use std::fmt;

use kopt_target::{MAX_BLOCK, MAX_BLOCK_THREADS, MAX_GRID, WARP_SIZE};

use super::{
    Entry, Plan, Requirement,
    limits::{MIN_THREADS_PER_MULTIPROCESSOR, SAFE_BLOCK},
};
use crate::{Argument, Launch};

/// What a plan can ask about one parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Parameter {
    /// A pointer to global memory.
    Buffer {
        /// Its value.
        address: u64,
        /// How many bytes from `address` on hold all that the kernel reaches through it. If that is unknown, the
        /// buffer counts as overlapping every other.
        length: Option<u64>,
    },
    /// An integer, sign-extended from its own width.
    Integer(i64),
    /// Anything else. It meets no requirement.
    Other,
}

/// The GPU that a launch must fill.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Device {
    /// The number of its streaming multiprocessors.
    pub multiprocessors: u32,
}

impl Device {
    /// A GPU with this many streaming multiprocessors.
    pub fn new(multiprocessors: u32) -> Self {
        Self { multiprocessors }
    }
}

impl Parameter {
    /// What an argument says, given the address and byte length of each of the launch's buffers.
    pub fn of(argument: &Argument, buffer: impl Fn(usize) -> (u64, u64)) -> Self {
        match argument {
            Argument::Pointer { buffer: index, offset } => {
                let (start, length) = buffer(*index);
                let length = length.checked_sub(*offset).filter(|&rest| rest > 0);
                Self::Buffer { address: start.wrapping_add(*offset), length }
            }
            Argument::Bytes(bytes) if (1..=8).contains(&bytes.len()) => {
                let mut high = [0; 8];
                high[8 - bytes.len()..].copy_from_slice(bytes);
                Self::Integer(i64::from_le_bytes(high) >> (64 - 8 * bytes.len()))
            }
            _ => Self::Other,
        }
    }
}

impl Plan {
    /// The launch to make in place of `launch`, which names a kernel: that of its first entry that applies, or
    /// `launch` itself. With a `device`, it passes over entries that would leave too few threads to fill it.
    pub fn choose(&self, launch: &Launch, parameters: &[Parameter], device: Option<Device>) -> Launch {
        let mut entries =
            self.kernels.iter().filter(|kernel| kernel.name == launch.entry).flat_map(|kernel| &kernel.entries);
        entries
            .find_map(|entry| {
                let new = entry.launch(launch, parameters).ok().filter(|new| !entry.empties_warps(launch, new))?;
                device.is_none_or(|device| entry.fills(device, &new)).then_some(new)
            })
            .unwrap_or_else(|| launch.clone())
    }
}

/// Why an entry cannot be used for a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unfit {
    /// This requirement does not hold.
    Requirement(Requirement),
    /// The launch does not divide into threads of this many instances along each axis, or no GPU takes it.
    Shape([u32; 3]),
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
            Self::Requirement(Block { sides: [x, y, z] }) => format!("the block must be {x},{y},{z}"),
            Self::Requirement(InstancesBelow { limit }) => format!("each axis must have fewer than {limit} instances"),
            Self::Shape([x, y, z]) => {
                format!("the launch must be valid, and divide into threads of {x},{y},{z} instances")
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
            Self::Block { sides } => launch.block == sides,
            Self::InstancesBelow { limit } => {
                (0..3).all(|axis| u64::from(launch.grid[axis]) * u64::from(launch.block[axis]) < limit)
            }
        }
    }
}

impl Entry {
    /// The launch of this entry that stands for `launch` of its kernel, whether or not it would fill a GPU.
    pub fn launch(&self, launch: &Launch, parameters: &[Parameter]) -> Result<Launch, Unfit> {
        match self.requires.iter().find(|requirement| !requirement.holds(launch, parameters)) {
            Some(&unmet) => Err(Unfit::Requirement(unmet)),
            None => self.reshape(launch).ok_or(Unfit::Shape(self.instances)),
        }
    }

    /// The launch that runs the instances of `launch`, if they divide evenly and a GPU takes both launches.
    fn reshape(&self, launch: &Launch) -> Option<Launch> {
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
            let divide = |count: u64, by: u64| count.is_multiple_of(by).then(|| count / by);
            let instances = self.instances[axis].into();
            if !self.regroup {
                block[axis] = divide(block[axis], instances)?;
                continue;
            }
            let threads = divide(grid[axis] * block[axis], instances)?;
            let most = room.min(if is_free {
                u64::from(MAX_BLOCK[axis])
            } else {
                block[axis].min(u64::from(MAX_BLOCK[axis]))
            });
            block[axis] = (1..=most).rev().find(|&side| threads.is_multiple_of(side))?;
            grid[axis] = threads / block[axis];
            room /= block[axis];
        }
        let narrow = |sides: [u64; 3]| sides.map(|side| side as u32);
        let mut new = Launch::new(&self.name, narrow(grid), narrow(block));
        new.shared_bytes = launch.shared_bytes;
        is_valid(grid, block).then_some(new)
    }

    /// Whether blocks of a warp or more become less than one, however many there are.
    fn empties_warps(&self, old: &Launch, new: &Launch) -> bool {
        let [old, new] = [old, new].map(|launch| launch.block.iter().product::<u32>());
        !self.regroup && old >= WARP_SIZE && new < WARP_SIZE
    }

    fn fills(&self, device: Device, launch: &Launch) -> bool {
        let [blocks, threads] =
            [launch.grid, launch.block].map(|sides| sides.into_iter().map(u64::from).product::<u64>());
        let least = u64::from(device.multiprocessors) * MIN_THREADS_PER_MULTIPROCESSOR;
        self.instances == [1; 3] || threads >= u64::from(WARP_SIZE) && blocks.saturating_mul(threads) >= least
    }
}

fn is_valid(grid: [u64; 3], block: [u64; 3]) -> bool {
    let fits = |sides: [u64; 3], largest: [u64; 3]| (0..3).all(|axis| (1..=largest[axis]).contains(&sides[axis]));
    fits(grid, MAX_GRID.map(u64::from))
        && fits(block, MAX_BLOCK.map(u64::from))
        && block.iter().product::<u64>() <= u64::from(MAX_BLOCK_THREADS)
}
