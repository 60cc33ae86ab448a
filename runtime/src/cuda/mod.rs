//! Runs PTX on a GPU, through the CUDA driver. The driver is loaded at run time, so a program starts without one.
//!
//! ```no_run
//! use kopt_runtime::{Argument, Launch, cuda::Device};
//!
//! let device = Device::open()?;
//! let module = device.load(&std::fs::read_to_string("double.ptx")?)?;
//! let mut data = [vec![1; 1024]];
//! let buffers = device.upload(&data)?;
//! let launch = Launch::new("double", [4, 1, 1], [256, 1, 1]);
//! let time = module.launch(&launch, &[Argument::Pointer { buffer: 0, offset: 0 }], &buffers)?;
//! buffers.download(&mut data)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod api;
mod driver;
mod error;

use std::time::Duration;

use api::DeviceAttribute as Attribute;
use driver::{Allocation, Context, Loaded};
pub use error::{Error, ErrorKind};

use crate::{Argument, Launch, Limits, ptx};

/// Whether the CUDA driver's library is installed, though it may find no GPU.
pub fn has_driver() -> bool {
    api::is_present()
}

/// A GPU, and its primary context, which it shares with any other CUDA code in the process.
#[derive(Debug)]
pub struct Device {
    /// Its product name.
    pub name: String,
    /// Its architecture, as in `sm_90`.
    pub chip: String,
    /// The number of its streaming multiprocessors.
    pub multiprocessors: u32,
    /// What it can launch.
    pub limits: Limits,
    context: Context,
}

impl Device {
    /// The first GPU that `CUDA_VISIBLE_DEVICES` leaves. Without one, the error is [`ErrorKind::Unavailable`].
    pub fn open() -> Result<Self, Error> {
        Self::open_nth(0)
    }

    /// The GPU of this ordinal.
    pub fn open_nth(ordinal: u16) -> Result<Self, Error> {
        use Attribute::*;
        let context = Context::open(ordinal)?;
        let get = |attribute| context.attribute(attribute);
        let sides = |[x, y, z]: [Attribute; 3]| Ok::<_, Error>([get(x)?, get(y)?, get(z)?]);
        let mut limits = Limits::LARGEST;
        limits.grid = sides([MaxGridDimX, MaxGridDimY, MaxGridDimZ])?;
        limits.block = sides([MaxBlockDimX, MaxBlockDimY, MaxBlockDimZ])?;
        limits.threads = get(MaxThreadsPerBlock)?;
        limits.shared_bytes = get(MaxSharedMemoryPerBlock)?.max(get(MaxSharedMemoryPerBlockOptin)?);
        let major = get(ComputeCapabilityMajor)?;
        let minor = get(ComputeCapabilityMinor)?;
        let multiprocessors = get(MultiprocessorCount)?;
        Ok(Self { name: context.name()?, chip: format!("sm_{major}{minor}"), multiprocessors, limits, context })
    }

    /// Has the driver compile PTX. If it cannot, the error holds its log.
    pub fn load(&self, text: &str) -> Result<Module<'_>, Error> {
        let loaded = self.context.load(text)?;
        let ptx = ptx::Module::parse(text).map_err(|error| Error::new(ErrorKind::Compile, error.to_string()))?;
        Ok(Module { limits: self.limits, loaded, ptx })
    }

    /// Copies buffers to the GPU. Each is aligned to 256 bytes.
    pub fn upload(&self, buffers: &[impl AsRef<[u8]>]) -> Result<Buffers<'_>, Error> {
        buffers.iter().map(|bytes| self.context.upload(bytes.as_ref())).collect::<Result<_, _>>().map(Buffers)
    }
}

/// The buffers of a launch, in a GPU's memory.
#[derive(Debug)]
pub struct Buffers<'d>(Vec<Allocation<'d>>);

impl Buffers<'_> {
    /// The address and byte length of a buffer, as [`Parameter::of`](crate::plan::Parameter::of) wants them.
    ///
    /// # Panics
    /// If there is no such buffer.
    pub fn extent(&self, buffer: usize) -> (u64, u64) {
        (self.0[buffer].address, self.0[buffer].length as u64)
    }

    /// Copies new contents to the start of each buffer, from the slice at its position.
    pub fn overwrite(&self, buffers: &[impl AsRef<[u8]>]) -> Result<(), Error> {
        self.0.iter().zip(buffers).try_for_each(|(allocation, bytes)| allocation.overwrite(bytes.as_ref()))
    }

    /// Copies each buffer back, into the vector at its position.
    pub fn download(&self, buffers: &mut [Vec<u8>]) -> Result<(), Error> {
        self.0.iter().zip(buffers).try_for_each(|(allocation, bytes)| allocation.download(bytes))
    }
}

/// PTX that the driver has compiled.
#[derive(Debug)]
pub struct Module<'d> {
    limits: Limits,
    loaded: Loaded<'d>,
    ptx: ptx::Module,
}

impl Module<'_> {
    /// Runs an entry to its end, and gives the time between events on either side of it.
    pub fn launch(&self, launch: &Launch, arguments: &[Argument], buffers: &Buffers) -> Result<Duration, Error> {
        let refuse = |error: kopt_simulator::LaunchError| Error::new(ErrorKind::Launch, error.to_string());
        // The driver reads as many parameters, of such sizes, as the entry declares, whatever it is given.
        self.limits.check(&self.ptx, launch, arguments, buffers.0.len()).map_err(refuse)?;
        let parameters = arguments.iter().map(|argument| argument.bytes(|buffer| buffers.0[buffer].address));
        self.loaded.launch(launch, parameters.collect())
    }
}
