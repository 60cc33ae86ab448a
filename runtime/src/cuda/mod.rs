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

mod driver;
mod error;

use std::time::Duration;

use cudarc::driver::sys::CUdevice_attribute as Attribute;
use driver::{Allocation, Context, Loaded};
pub use error::{Error, ErrorKind};

use crate::{Argument, Launch, Limits, ptx};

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
        let limits = Limits {
            grid: sides([
                CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X,
                CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y,
                CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z,
            ])?,
            block: sides([
                CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X,
                CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y,
                CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z,
            ])?,
            threads: get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
            shared_bytes: get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)?
                .max(get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?),
        };
        let major = get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        let multiprocessors = get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?;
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
        let refuse = |message| Error::new(ErrorKind::Launch, message);
        // The driver reads as many parameters, of such sizes, as the entry declares, whatever it is given.
        self.limits.check(&self.ptx, launch, arguments, buffers.0.len()).map_err(refuse)?;
        let parameters = arguments.iter().map(|argument| argument.bytes(|buffer| buffers.0[buffer].address));
        self.loaded.launch(launch, parameters.collect())
    }
}
