//! Checks a launch against its entry and a device, before anything runs.

use kopt_target::{MAX_BLOCK, MAX_BLOCK_THREADS, MAX_GRID};

use crate::ptx::{Entry, Module};
use crate::{Argument, Launch};

/// What a device can launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The most blocks along each axis.
    pub grid: [u32; 3],
    /// The most threads along each axis of a block.
    pub block: [u32; 3],
    /// The most threads in a block.
    pub threads: u32,
    /// The most shared memory of a block, static and dynamic together.
    pub shared_bytes: u32,
}

/// Why an entry cannot be launched so.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each has its message")]
pub enum LaunchError {
    #[error("the PTX has no entry `{0}`")]
    NoEntry(String),
    #[error("the {what} is {sides:?}, but must be from [1, 1, 1] to {most:?}")]
    Sides { what: &'static str, sides: [u32; 3], most: [u32; 3] },
    #[error("the block has {threads} threads, but `{entry}` may have {most} at most")]
    Threads { entry: String, threads: u128, most: u128 },
    #[error("the block is {block:?}, but `{entry}` requires {required:?}")]
    Block { entry: String, block: [u32; 3], required: [u32; 3] },
    #[error("a block needs {needed} bytes of shared memory, but may have {most}")]
    SharedMemory { needed: u64, most: u32 },
    #[error("`{entry}` takes {wanted} arguments, not {given}")]
    ArgumentCount { entry: String, wanted: usize, given: usize },
    #[error("argument {index} points into buffer {buffer}, but there are {buffers} buffers")]
    NoBuffer { index: usize, buffer: usize, buffers: usize },
    #[error("argument {index} has {size} bytes, but `{parameter}` has {wanted}")]
    ArgumentSize { index: usize, size: usize, parameter: String, wanted: usize },
}

fn volume(sides: [u32; 3]) -> u128 {
    sides.into_iter().map(u128::from).product()
}

impl Limits {
    /// The most that any supported chip allows, and what the simulator does.
    pub const LARGEST: Self =
        Self { grid: MAX_GRID, block: MAX_BLOCK, threads: MAX_BLOCK_THREADS, shared_bytes: 227 << 10 };

    /// The entry to launch, or why it cannot be launched so.
    #[doc(hidden)]
    pub fn check<'m>(
        &self,
        module: &'m Module,
        launch: &Launch,
        arguments: &[Argument],
        buffers: usize,
    ) -> Result<&'m Entry, LaunchError> {
        let entry = module.entry(&launch.entry).ok_or_else(|| LaunchError::NoEntry(launch.entry.clone()))?;
        self.check_shape(entry, launch)?;
        check_arguments(entry, arguments, buffers)?;
        Ok(entry)
    }

    fn check_shape(&self, entry: &Entry, launch: &Launch) -> Result<(), LaunchError> {
        for (what, sides, most) in [("grid", launch.grid, self.grid), ("block", launch.block, self.block)] {
            if sides.iter().zip(most).any(|(side, most)| !(1..=most).contains(side)) {
                return Err(LaunchError::Sides { what, sides, most });
            }
        }
        let threads = volume(launch.block);
        let most = entry.maximum_block.map_or(u128::MAX, volume).min(self.threads.into());
        if threads > most {
            return Err(LaunchError::Threads { entry: entry.name.clone(), threads, most });
        }
        if let Some(required) = entry.required_block.filter(|&required| required != launch.block) {
            return Err(LaunchError::Block { entry: entry.name.clone(), block: launch.block, required });
        }
        let shared = entry.static_shared_bytes + u64::from(launch.shared_bytes);
        if shared > self.shared_bytes.into() {
            return Err(LaunchError::SharedMemory { needed: shared, most: self.shared_bytes });
        }
        Ok(())
    }
}

fn check_arguments(entry: &Entry, arguments: &[Argument], buffers: usize) -> Result<(), LaunchError> {
    if arguments.len() != entry.parameters.len() {
        return Err(LaunchError::ArgumentCount {
            entry: entry.name.clone(),
            wanted: entry.parameters.len(),
            given: arguments.len(),
        });
    }
    for (index, (argument, parameter)) in arguments.iter().zip(&entry.parameters).enumerate() {
        if let Some(buffer) = argument.buffers().into_iter().find(|&buffer| buffer >= buffers) {
            return Err(LaunchError::NoBuffer { index, buffer, buffers });
        }
        let size = argument.bytes(|_| 0).len();
        if size != parameter.size {
            return Err(LaunchError::ArgumentSize {
                index,
                size,
                parameter: parameter.name.clone(),
                wanted: parameter.size,
            });
        }
    }
    Ok(())
}
