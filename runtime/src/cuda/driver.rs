//! Owners of the driver's handles. Each makes its context current before a call, so any thread may use it.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_void};
use std::ptr::{null_mut, without_provenance_mut};
use std::time::Duration;

use cudarc::driver::result::{self, ctx, device, event, function, module, primary_ctx, stream};
use cudarc::driver::sys::{self, CUfunction_attribute, CUjit_option};

use super::error::ErrorKind::{Compile, Driver, Fault, Unavailable};
use super::error::{Error, ErrorKind, Explain};
use crate::Launch;

const LOG_BYTES: usize = 16 << 10;

/// Stands in where a program has cudarc link the driver: cudarc's function of this name then does not exist.
#[allow(dead_code)]
unsafe fn is_culib_present() -> bool {
    true
}

fn start_driver() -> Result<(), Error> {
    #[allow(unused_imports)]
    use sys::*;
    // SAFETY: it only loads the driver's library. cudarc panics if any other call finds none.
    if !unsafe { is_culib_present() } {
        return Err(Error::new(Unavailable, "the CUDA driver (libcuda) is not installed"));
    }
    result::init().explain(Unavailable, "cannot start the CUDA driver")?;
    let mut version = 0;
    // SAFETY: it writes one integer.
    unsafe { sys::cuDriverGetVersion(&mut version) }.result().explain(Unavailable, "cannot ask the CUDA driver")?;
    // Built for CUDA 13, cudarc times events with a function that came in 12.8, and panics without it.
    if sys::CUDA_VERSION / 1000 > 12 && version < 12080 {
        let message = "this build needs a driver for CUDA 12.8: update it, or build with CUDARC_CUDA_VERSION=11040";
        return Err(Error::new(Unavailable, message));
    }
    Ok(())
}

#[derive(Debug)]
pub struct Context {
    device: sys::CUdevice,
    handle: sys::CUcontext,
}

// SAFETY: the driver lets a context be current in several threads at once.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

impl Context {
    pub fn open(ordinal: u16) -> Result<Self, Error> {
        start_driver()?;
        let what = format!("cannot open GPU {ordinal}");
        let device = device::get(ordinal.into()).explain(Unavailable, &what)?;
        // SAFETY: the driver gave this device.
        let handle = unsafe { primary_ctx::retain(device) }.explain(Unavailable, &what)?;
        Ok(Self { device, handle })
    }

    fn enter(&self) -> Result<(), Error> {
        // SAFETY: the context is retained until `self` is dropped.
        unsafe { ctx::set_current(self.handle) }.explain(Driver, "cannot use the GPU")
    }

    pub fn name(&self) -> Result<String, Error> {
        device::get_name(self.device).explain(Driver, "cannot read the GPU's name")
    }

    pub fn attribute(&self, attribute: sys::CUdevice_attribute) -> Result<u32, Error> {
        // SAFETY: the driver gave this device.
        let value = unsafe { device::get_attribute(self.device, attribute) };
        Ok(value.explain(Driver, format_args!("cannot read {attribute:?}"))?.unsigned_abs())
    }

    pub fn load(&self, text: &str) -> Result<Loaded<'_>, Error> {
        let text = CString::new(text.trim_start_matches('\u{feff}').trim_end_matches('\0'))
            .map_err(|_| Error::new(Compile, "the PTX holds a NUL character"))?;
        self.enter()?;
        let (mut handle, mut log) = (null_mut(), vec![0u8; LOG_BYTES + 1]);
        let mut options = [CUjit_option::CU_JIT_ERROR_LOG_BUFFER, CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        // A number is passed in place of a pointer, not through one.
        let mut values: [*mut c_void; 2] = [log.as_mut_ptr().cast(), without_provenance_mut(LOG_BYTES)];
        // SAFETY: the text ends with a NUL, there are two options and values, and the log is as long as they say.
        let status = unsafe {
            sys::cuModuleLoadDataEx(&mut handle, text.as_ptr().cast(), 2, options.as_mut_ptr(), values.as_mut_ptr())
        };
        status.result().explain(Compile, "the CUDA driver cannot compile the PTX").map_err(|error| {
            let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
            Error::new(Compile, format!("{error}\n{log}").trim_end())
        })?;
        Ok(Loaded { context: self, handle })
    }

    pub fn upload(&self, bytes: &[u8]) -> Result<Allocation<'_>, Error> {
        self.enter()?;
        let length = bytes.len();
        // SAFETY: the memory is written before it is read. The driver refuses a size of 0.
        let address = unsafe { result::malloc_sync(length.max(1)) };
        let address = address.explain(Driver, format_args!("cannot allocate {length} bytes on the GPU"))?;
        let allocation = Allocation { context: self, address, length };
        // SAFETY: the allocation is at least as long as the bytes.
        unsafe { result::memcpy_htod_sync(address, bytes) }.explain(Driver, "cannot copy to the GPU")?;
        Ok(allocation)
    }
}

// Releasing a handle fails only after a fault, which has been reported by then.
impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: it was retained once, and all that borrowed it is gone.
        _ = unsafe { primary_ctx::release(self.device) };
    }
}

#[derive(Debug)]
pub struct Allocation<'c> {
    context: &'c Context,
    pub address: u64,
    pub length: usize,
}

impl Allocation<'_> {
    pub fn download(&self, bytes: &mut Vec<u8>) -> Result<(), Error> {
        self.context.enter()?;
        bytes.resize(self.length, 0);
        // SAFETY: both have the same length.
        unsafe { result::memcpy_dtoh_sync(bytes, self.address) }.explain(Driver, "cannot copy from the GPU")
    }
}

impl Drop for Allocation<'_> {
    fn drop(&mut self) {
        // SAFETY: it is freed once, and launches end before they return.
        _ = self.context.enter().map(|()| unsafe { result::free_sync(self.address) });
    }
}

#[derive(Debug)]
pub struct Loaded<'c> {
    context: &'c Context,
    handle: sys::CUmodule,
}

impl Loaded<'_> {
    /// The parameters must have the number and sizes of the entry's.
    pub fn launch(&self, launch: &Launch, mut parameters: Vec<Vec<u8>>) -> Result<Duration, Error> {
        self.context.enter()?;
        let function = self.prepare(launch)?;
        // The driver lays the parameters out itself, given a pointer to each.
        let mut pointers = Vec::from_iter(parameters.iter_mut().map(|bytes| bytes.as_mut_ptr().cast()));
        let Launch { entry, grid, block, shared_bytes } = launch;
        let (start, end) = (Event::new()?, Event::new()?);
        start.record()?;
        // SAFETY: the function is of this module, and the caller has checked the parameters.
        unsafe {
            result::launch_kernel(
                function,
                (*grid).into(),
                (*block).into(),
                *shared_bytes,
                stream::null(),
                &mut pointers,
            )
        }
        .explain(ErrorKind::Launch, format_args!("cannot launch `{entry}`"))?;
        // A fault is reported by whichever call comes after it.
        let recorded = end.record();
        ctx::synchronize().explain(Fault, format_args!("`{entry}` stopped on the GPU"))?;
        recorded?;
        // SAFETY: both events are recorded, in this context.
        let milliseconds = unsafe { event::elapsed(start.0, end.0) }.explain(Driver, "cannot time the launch")?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }

    /// Finds the entry, and fits it to the launch.
    fn prepare(&self, launch: &Launch) -> Result<sys::CUfunction, Error> {
        use CUfunction_attribute::*;
        let what = format!("cannot launch `{}`", launch.entry);
        let name = CString::new(launch.entry.as_str()).expect("the name of an entry has no NUL");
        // SAFETY: the module stays loaded while `self` lives.
        let function = unsafe { module::get_function(self.handle, name) }.explain(ErrorKind::Launch, &what)?;
        // SAFETY: the driver gave this function.
        let get = |attribute| unsafe { function::get_function_attribute(function, attribute) }.explain(Driver, &what);
        let most = get(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?;
        if launch.block.iter().product::<u32>() > most.unsigned_abs() {
            let registers = get(CU_FUNC_ATTRIBUTE_NUM_REGS)?;
            let message = format!("{what}: with {registers} registers a thread, a block may have {most} threads");
            return Err(Error::new(ErrorKind::Launch, message));
        }
        // A block gets 48 KB, static memory included, unless its function asks for more.
        let (allowance, bytes) = (CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, launch.shared_bytes as i32);
        if bytes > get(allowance)? {
            // SAFETY: the driver gave this function.
            unsafe { function::set_function_attribute(function, allowance, bytes) }
                .explain(ErrorKind::Launch, format_args!("{what} with {bytes} bytes of dynamic shared memory"))?;
        }
        Ok(function)
    }
}

impl Drop for Loaded<'_> {
    fn drop(&mut self) {
        // SAFETY: it is unloaded once, and launches end before they return.
        _ = self.context.enter().map(|()| unsafe { module::unload(self.handle) });
    }
}

/// It lives within one launch, while its context is current.
struct Event(sys::CUevent);

impl Event {
    fn new() -> Result<Self, Error> {
        event::create(sys::CUevent_flags::CU_EVENT_DEFAULT).explain(Driver, "cannot time the launch").map(Self)
    }

    fn record(&self) -> Result<(), Error> {
        // SAFETY: the event is alive.
        unsafe { event::record(self.0, stream::null()) }.explain(Driver, "cannot time the launch")
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: it is destroyed once.
        _ = unsafe { event::destroy(self.0) };
    }
}
