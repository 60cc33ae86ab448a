//! Picks the entry for one launch. It is a pure function, and falls back to the general entry.

use kopt_target::WARP_SIZE;

use super::{
    Entry, Kernel, Plan,
    limits::{CLEAR_GAIN, multiprocessors},
    time::{Bounds, Shape},
};
use crate::{Argument, Launch};

/// With fewer threads than this, a multiprocessor has too few warps to hide memory latency.
const MIN_THREADS_PER_MULTIPROCESSOR: u64 = 512;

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

    fn integers(parameters: &[Self]) -> Vec<f64> {
        parameters.iter().map(|it| if let Self::Integer(number) = *it { number as f64 } else { 0.0 }).collect()
    }
}

impl Plan {
    /// The launch to make in place of `launch`, which names a kernel: that of the entry which should be fastest on
    /// `device`, or `launch` itself. With no device, the launch is taken to fill a GPU, however small it is.
    pub fn choose(&self, launch: &Launch, parameters: &[Parameter], device: Option<Device>) -> Launch {
        let kernel = self.kernels.iter().find(|kernel| kernel.name == launch.entry);
        kernel.and_then(|kernel| kernel.choose(launch, parameters, device)).unwrap_or_else(|| launch.clone())
    }
}

impl Kernel {
    fn choose(&self, launch: &Launch, parameters: &[Parameter], device: Option<Device>) -> Option<Launch> {
        let mut fitting = self.entries.iter().filter_map(|entry| Some((entry, entry.launch(launch, parameters).ok()?)));
        let Some(general) = &self.work else {
            return fitting.find(|(entry, new)| entry.keeps_threads(launch, new, device)).map(|(_, new)| new);
        };
        let integers = Parameter::integers(parameters);
        let shape = |launch: &Launch| shape(launch, &integers, device);
        let floor = general.floor(&shape(launch));
        let (mut best, mut chosen) = (general.bounds(&shape(launch), floor).cycles(), None);
        for (entry, new) in fitting {
            let cycles = entry.work.as_ref().map(|work| work.bounds(&shape(&new), floor).cycles());
            if let Some(cycles) = cycles.filter(|&cycles| cycles < CLEAR_GAIN * best) {
                (best, chosen) = (cycles, Some(new));
            }
        }
        chosen
    }

    /// The modelled time of an entry, or with `None` of the general one, in place of `launch`. There is none if the
    /// entry does not apply, or the plan does not say what it does.
    pub fn estimate(
        &self,
        entry: Option<&Entry>,
        launch: &Launch,
        parameters: &[Parameter],
        device: Option<Device>,
    ) -> Option<Bounds<f64>> {
        let (general, integers) = (self.work.as_ref()?, Parameter::integers(parameters));
        let (work, new) = match entry {
            Some(entry) => (entry.work.as_ref()?, entry.launch(launch, parameters).ok()?),
            None => (general, launch.clone()),
        };
        Some(work.bounds(&shape(&new, &integers, device), general.floor(&shape(launch, &integers, device))))
    }
}

fn shape<'s>(launch: &Launch, parameters: &'s [f64], device: Option<Device>) -> Shape<'s, f64> {
    let ([a, b, c], [x, y, z]) = (launch.grid, launch.block);
    Shape {
        sides: [a, b, c, x, y, z].map(f64::from),
        parameters,
        shared_bytes: launch.shared_bytes as f64,
        multiprocessors: multiprocessors(device.map(|device| device.multiprocessors)),
    }
}

impl Entry {
    /// The rule for a plan with no model: warps stay whole, and a device keeps enough threads to hide latency.
    fn keeps_threads(&self, old: &Launch, new: &Launch, device: Option<Device>) -> bool {
        let [before, blocks, threads] =
            [old.block, new.grid, new.block].map(|sides| sides.into_iter().map(u64::from).product::<u64>());
        let has_a_warp = threads >= WARP_SIZE.into();
        let fills = |device: Device| {
            let least = u64::from(device.multiprocessors) * MIN_THREADS_PER_MULTIPROCESSOR;
            self.instances == [1; 3] || has_a_warp && blocks.saturating_mul(threads) >= least
        };
        (self.regroup || before < WARP_SIZE.into() || has_a_warp) && device.is_none_or(fills)
    }
}
