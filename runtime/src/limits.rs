//! Checks a launch against its entry and a device, before anything runs.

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

fn volume(sides: [u32; 3]) -> u128 {
    sides.into_iter().map(u128::from).product()
}

impl Limits {
    /// The most that any supported chip allows, and what the simulator does.
    pub const LARGEST: Self =
        Self { grid: [i32::MAX as u32, 65535, 65535], block: [1024, 1024, 64], threads: 1024, shared_bytes: 227 << 10 };

    /// The entry to launch, or why it cannot be launched so.
    pub(crate) fn check<'m>(
        &self,
        module: &'m Module,
        launch: &Launch,
        arguments: &[Argument],
        buffers: usize,
    ) -> Result<&'m Entry, String> {
        let entry = module.entry(&launch.entry).ok_or_else(|| format!("the PTX has no entry `{}`", launch.entry))?;
        self.check_shape(entry, launch)?;
        check_arguments(entry, arguments, buffers)?;
        Ok(entry)
    }

    fn check_shape(&self, entry: &Entry, launch: &Launch) -> Result<(), String> {
        for (what, sides, most) in [("grid", launch.grid, self.grid), ("block", launch.block, self.block)] {
            if sides.iter().zip(most).any(|(side, most)| !(1..=most).contains(side)) {
                return Err(format!("the {what} is {sides:?}, but must be from [1, 1, 1] to {most:?}"));
            }
        }
        let threads = volume(launch.block);
        let most = entry.maximum_block.map_or(u128::MAX, volume).min(self.threads.into());
        if threads > most {
            return Err(format!("the block has {threads} threads, but `{}` may have {most} at most", entry.name));
        }
        if let Some(required) = entry.required_block.filter(|&required| required != launch.block) {
            return Err(format!("the block is {:?}, but `{}` requires {required:?}", launch.block, entry.name));
        }
        let shared = entry.static_shared_bytes + u64::from(launch.shared_bytes);
        if shared > self.shared_bytes.into() {
            return Err(format!("a block needs {shared} bytes of shared memory, but may have {}", self.shared_bytes));
        }
        Ok(())
    }
}

fn check_arguments(entry: &Entry, arguments: &[Argument], buffers: usize) -> Result<(), String> {
    if arguments.len() != entry.parameters.len() {
        return Err(format!("`{}` takes {} arguments, not {}", entry.name, entry.parameters.len(), arguments.len()));
    }
    for (index, (argument, parameter)) in arguments.iter().zip(&entry.parameters).enumerate() {
        let size = match argument {
            Argument::Pointer { buffer, .. } if *buffer >= buffers => {
                return Err(format!("argument {index} points into buffer {buffer}, but there are {buffers} buffers"));
            }
            Argument::Pointer { .. } => 8,
            Argument::Bytes(bytes) => bytes.len(),
        };
        if size != parameter.size {
            return Err(format!("argument {index} has {size} bytes, but `{}` has {}", parameter.name, parameter.size));
        }
    }
    Ok(())
}
