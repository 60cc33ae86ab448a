//! Launches on a GPU as a guest: in the primary context that PyTorch, CuPy and JAX use, and on their streams.
//!
//! Once an entry is loaded, a launch on one stream is one `cuLaunchKernel`. It allocates nothing on the GPU and waits
//! for nothing, so a CUDA graph can capture it.

#![allow(unsafe_code, reason = "it calls the CUDA driver")]

mod api;
mod functions;
mod streams;

use std::{
    collections::BTreeMap,
    ptr,
    sync::{Mutex, MutexGuard, PoisonError},
};

use kopt::runtime::{Argument, Launch, cuda::Device};
use pyo3::prelude::*;

use self::api::*;
pub(crate) use self::{functions::Functions, streams::Streams};
use crate::{code::Module, errors::Error};

/// The GPUs that have been opened, by ordinal. They stay open until the process ends.
static GPUS: Mutex<BTreeMap<u16, &'static Gpu>> = Mutex::new(BTreeMap::new());

pub(crate) struct Gpu {
    pub device: Device,
    context: Handle,
}

/// While it lives, a GPU's context is the thread's current one.
struct Entered {
    /// The caller's own context, if that was another. It says which device the caller's next call uses.
    previous: Option<Handle>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Gpu {
    pub fn nth(ordinal: u16) -> Result<&'static Self, Error> {
        let mut all = lock(&GPUS);
        if let Some(gpu) = all.get(&ordinal) {
            return Ok(gpu);
        }
        let (device, mut number, mut context) = (Device::open_nth(ordinal)?, 0, 0);
        // SAFETY: each writes one value, and the driver gave the device.
        unsafe {
            cuDeviceGet(&mut number, ordinal.into()).or_say("cannot open the GPU")?;
            cuDevicePrimaryCtxRetain(&mut context, number).or_say("cannot open the GPU")?;
        }
        Ok(all.entry(ordinal).or_insert(Box::leak(Box::new(Self { device, context }))))
    }

    /// The GPU of the thread's current context, or else the first.
    pub fn current() -> Result<&'static Self, Error> {
        let mut ordinal = 0;
        // SAFETY: it writes one integer.
        let has_context = unsafe { cuCtxGetDevice(&mut ordinal) }.is_ok();
        Self::nth(if has_context { ordinal as u16 } else { 0 })
    }

    fn enter(&self) -> Result<Entered, Error> {
        let mut previous = 0;
        // SAFETY: it writes one handle. If it fails, there is no context to restore.
        _ = unsafe { cuCtxGetCurrent(&mut previous) };
        if previous == self.context {
            return Ok(Entered { previous: None });
        }
        // SAFETY: the context is retained for good.
        unsafe { cuCtxSetCurrent(self.context) }.or_say("cannot use the GPU")?;
        Ok(Entered { previous: Some(previous) })
    }

    /// Queues a launch. The parameters must have the number and sizes of the entry's.
    pub fn launch(
        &self,
        module: &Module,
        launch: &Launch,
        mut parameters: Vec<Vec<u8>>,
        streams: &Streams,
    ) -> Result<(), Error> {
        let entered = self.enter()?;
        let function = module.functions.ready(self, &module.ptx, launch)?;
        let mut pointers = Vec::from_iter(parameters.iter_mut().map(Vec::as_mut_ptr));
        let Launch { ref entry, grid: [x, y, z], block: [width, height, depth], shared_bytes, .. } = *launch;
        streams.order(&entered, |stream| {
            let (pointers, extra) = (pointers.as_mut_ptr(), ptr::null_mut());
            // SAFETY: the function is of this context, and the caller has checked the parameters.
            unsafe { cuLaunchKernel(function, x, y, z, width, height, depth, shared_bytes, stream, pointers, extra) }
                .or_say(format_args!("cannot launch `{entry}`"))
        })
    }

    /// Copies buffers to the GPU, runs a launch to its end, and gives them as it left them.
    pub fn run_on_copies(
        &self,
        module: &Module,
        launch: &Launch,
        arguments: &[Argument],
        buffers: &[Vec<u8>],
    ) -> Result<Vec<Vec<u8>>, Error> {
        let _entered = self.enter()?;
        let copies = self.device.upload(buffers)?;
        let parameters = arguments.iter().map(|argument| argument.bytes(|buffer| copies.extent(buffer).0));
        self.launch(module, launch, parameters.collect(), &Streams::default())?;
        // SAFETY: it takes no pointer.
        unsafe { cuCtxSynchronize() }.or_say(format_args!("`{}` stopped on the GPU", launch.entry))?;
        let mut results = vec![Vec::new(); buffers.len()];
        copies.download(&mut results)?;
        Ok(results)
    }
}

impl Drop for Entered {
    fn drop(&mut self) {
        if let Some(previous) = self.previous {
            // SAFETY: the driver gave this handle, and takes 0 for none.
            _ = unsafe { cuCtxSetCurrent(previous) };
        }
    }
}

/// The ordinal of the GPU that holds an address, or nothing if the driver does not know the address.
#[pyfunction]
pub(crate) fn device_of(py: Python<'_>, address: u64) -> Option<u16> {
    py.detach(|| {
        let mut ordinal = 0;
        // SAFETY: this attribute is one integer.
        let is_known = unsafe {
            cuInit(0).is_ok() && cuPointerGetAttribute(&mut ordinal, POINTER_DEVICE_ORDINAL, address).is_ok()
        };
        is_known.then(|| ordinal.try_into().ok())?
    })
}

/// Waits for each GPU that kopt has used. `LaunchError` tells of a kernel that faulted there.
#[pyfunction]
pub(crate) fn synchronize(py: Python<'_>) -> Result<(), Error> {
    py.detach(|| {
        let used: Vec<_> = lock(&GPUS).values().copied().collect();
        used.into_iter().try_for_each(|gpu| {
            let _entered = gpu.enter()?;
            // SAFETY: it takes no pointer.
            unsafe { cuCtxSynchronize() }.or_say("a kernel stopped on the GPU")
        })
    })
}
