//! Owners of the driver's handles. Each makes its context current before a call, so any thread may use it.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_int};
use std::ptr::{null_mut, without_provenance_mut};
use std::time::Duration;

use super::api::*;
use super::error::ErrorKind::{Compile, Driver, Fault, Unavailable};
use super::error::{Error, ErrorKind, Explain};
use crate::Launch;

const LOG_BYTES: usize = 16 << 10;

/// The value that a call writes through a pointer.
fn output<T>(mut value: T, call: impl FnOnce(*mut T) -> Result<(), Code>) -> Result<T, Code> {
    call(&raw mut value).map(|()| value)
}

#[derive(Debug)]
pub struct Context {
    device: c_int,
    handle: Handle,
}

// SAFETY: the driver lets a context be current in several threads at once.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

impl Context {
    pub fn open(ordinal: u16) -> Result<Self, Error> {
        if !is_present() {
            return Err(Error::new(Unavailable, "the CUDA driver (libcuda) is not installed"));
        }
        // SAFETY: it takes no pointer.
        unsafe { cuInit(0) }.explain(Unavailable, "cannot start the CUDA driver")?;
        let what = format!("cannot open GPU {ordinal}");
        // SAFETY: it writes one integer.
        let device = output(0, |device| unsafe { cuDeviceGet(device, ordinal.into()) }).explain(Unavailable, &what)?;
        // SAFETY: the driver gave this device.
        let handle = output(null_mut(), |handle| unsafe { cuDevicePrimaryCtxRetain(handle, device) });
        let handle = handle.explain(Unavailable, &what)?;
        Ok(Self { device, handle })
    }

    fn enter(&self) -> Result<(), Error> {
        // SAFETY: the context is retained until `self` is dropped.
        unsafe { cuCtxSetCurrent(self.handle) }.explain(Driver, "cannot use the GPU")
    }

    pub fn name(&self) -> Result<String, Error> {
        let mut name = [0; 256];
        // SAFETY: the buffer is longer than the call is told.
        unsafe { cuDeviceGetName(name.as_mut_ptr(), 255, self.device) }
            .explain(Driver, "cannot read the GPU's name")?;
        Ok(CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned())
    }

    pub fn attribute(&self, attribute: DeviceAttribute) -> Result<u32, Error> {
        // SAFETY: the driver gave this device.
        let value = output(0, |value| unsafe { cuDeviceGetAttribute(value, attribute, self.device) });
        Ok(value.explain(Driver, format_args!("cannot read {attribute:?}"))?.unsigned_abs())
    }

    pub fn load(&self, text: &str) -> Result<Loaded<'_>, Error> {
        let text = CString::new(text.trim_start_matches('\u{feff}').trim_end_matches('\0'))
            .map_err(|_| Error::new(Compile, "the PTX holds a NUL character"))?;
        self.enter()?;
        let (mut handle, mut log) = (null_mut(), vec![0u8; LOG_BYTES + 1]);
        let options = [JitOption::ErrorLogBuffer, JitOption::ErrorLogBufferSizeBytes];
        // A number is passed in place of a pointer, not through one.
        let mut values: [Handle; 2] = [log.as_mut_ptr().cast(), without_provenance_mut(LOG_BYTES)];
        // SAFETY: the text ends with a NUL, there are two options and values, and the log is as long as they say.
        let status =
            unsafe { cuModuleLoadDataEx(&mut handle, text.as_ptr(), 2, options.as_ptr(), values.as_mut_ptr()) };
        status.explain(Compile, "the CUDA driver cannot compile the PTX").map_err(|error| {
            let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
            Error::new(Compile, format!("{error}\n{log}").trim_end())
        })?;
        Ok(Loaded { context: self, handle })
    }

    pub fn upload(&self, bytes: &[u8]) -> Result<Allocation<'_>, Error> {
        self.enter()?;
        let length = bytes.len();
        // SAFETY: the memory is written before it is read. The driver refuses a size of 0.
        let address = output(0, |address| unsafe { cuMemAlloc_v2(address, length.max(1)) });
        let address = address.explain(Driver, format_args!("cannot allocate {length} bytes on the GPU"))?;
        let allocation = Allocation { context: self, address, length };
        allocation.overwrite(bytes).map(|()| allocation)
    }
}

// Releasing a handle fails only after a fault, which has been reported by then.
impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: it was retained once, and all that borrowed it is gone.
        _ = unsafe { cuDevicePrimaryCtxRelease_v2(self.device) };
    }
}

#[derive(Debug)]
pub struct Allocation<'c> {
    context: &'c Context,
    pub address: u64,
    pub length: usize,
}

impl Allocation<'_> {
    pub fn overwrite(&self, bytes: &[u8]) -> Result<(), Error> {
        self.context.enter()?;
        // SAFETY: the copy is no longer than either side.
        unsafe { cuMemcpyHtoD_v2(self.address, bytes.as_ptr(), bytes.len().min(self.length)) }
            .explain(Driver, "cannot copy to the GPU")
    }

    pub fn download(&self, bytes: &mut Vec<u8>) -> Result<(), Error> {
        self.context.enter()?;
        bytes.resize(self.length, 0);
        // SAFETY: both have the same length.
        unsafe { cuMemcpyDtoH_v2(bytes.as_mut_ptr(), self.address, self.length) }
            .explain(Driver, "cannot copy from the GPU")
    }
}

impl Drop for Allocation<'_> {
    fn drop(&mut self) {
        // SAFETY: it is freed once, and launches end before they return.
        _ = self.context.enter().map(|()| unsafe { cuMemFree_v2(self.address) });
    }
}

#[derive(Debug)]
pub struct Loaded<'c> {
    context: &'c Context,
    handle: Handle,
}

impl Loaded<'_> {
    /// The parameters must have the number and sizes of the entry's.
    pub fn launch(&self, launch: &Launch, mut parameters: Vec<Vec<u8>>) -> Result<Duration, Error> {
        self.context.enter()?;
        let function = self.prepare(launch)?;
        // The driver lays the parameters out itself, given a pointer to each.
        let mut pointers = Vec::from_iter(parameters.iter_mut().map(|bytes| bytes.as_mut_ptr().cast()));
        let Launch { ref entry, grid: [x, y, z], block: [width, height, depth], shared_bytes, .. } = *launch;
        let (start, end) = (Event::new()?, Event::new()?);
        start.record()?;
        // SAFETY: the function is of this module, and the caller has checked the parameters.
        unsafe {
            cuLaunchKernel(
                function,
                x,
                y,
                z,
                width,
                height,
                depth,
                shared_bytes,
                null_mut(),
                pointers.as_mut_ptr(),
                null_mut(),
            )
        }
        .explain(ErrorKind::Launch, format_args!("cannot launch `{entry}`"))?;
        // A fault is reported by whichever call comes after it.
        let recorded = end.record();
        // SAFETY: it takes no pointer.
        unsafe { cuCtxSynchronize() }.explain(Fault, format_args!("`{entry}` stopped on the GPU"))?;
        recorded?;
        // SAFETY: both events are recorded, in this context.
        let milliseconds = output(0.0, |time| unsafe { cuEventElapsedTime(time, start.0, end.0) });
        let milliseconds = milliseconds.explain(Driver, "cannot time the launch")?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }

    /// Finds the entry, and fits it to the launch.
    fn prepare(&self, launch: &Launch) -> Result<Handle, Error> {
        use FunctionAttribute::*;
        let what = format!("cannot launch `{}`", launch.entry);
        let name = CString::new(launch.entry.as_str()).expect("the name of an entry has no NUL");
        // SAFETY: the module stays loaded while `self` lives.
        let function =
            output(null_mut(), |function| unsafe { cuModuleGetFunction(function, self.handle, name.as_ptr()) });
        let function = function.explain(ErrorKind::Launch, &what)?;
        // SAFETY: the driver gave this function.
        let read = |attribute| output(0, |value| unsafe { cuFuncGetAttribute(value, attribute, function) });
        let get = |attribute| read(attribute).explain(Driver, &what);
        let most = get(MaxThreadsPerBlock)?;
        if launch.block.iter().product::<u32>() > most.unsigned_abs() {
            let registers = get(NumRegs)?;
            let message = format!("{what}: with {registers} registers a thread, a block may have {most} threads");
            return Err(Error::new(ErrorKind::Launch, message));
        }
        // A block gets 48 KB, static memory included, unless its function asks for more.
        let (allowance, bytes) = (MaxDynamicSharedSizeBytes, launch.shared_bytes as i32);
        if bytes > get(allowance)? {
            // SAFETY: the driver gave this function.
            unsafe { cuFuncSetAttribute(function, allowance, bytes) }
                .explain(ErrorKind::Launch, format_args!("{what} with {bytes} bytes of dynamic shared memory"))?;
        }
        Ok(function)
    }
}

impl Drop for Loaded<'_> {
    fn drop(&mut self) {
        // SAFETY: it is unloaded once, and launches end before they return.
        _ = self.context.enter().map(|()| unsafe { cuModuleUnload(self.handle) });
    }
}

/// It lives within one launch, while its context is current.
struct Event(Handle);

impl Event {
    fn new() -> Result<Self, Error> {
        // SAFETY: it writes one handle.
        let event = output(null_mut(), |event| unsafe { cuEventCreate(event, 0) });
        event.explain(Driver, "cannot time the launch").map(Self)
    }

    fn record(&self) -> Result<(), Error> {
        // SAFETY: the event is alive.
        unsafe { cuEventRecord(self.0, null_mut()) }.explain(Driver, "cannot time the launch")
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: it is destroyed once.
        _ = unsafe { cuEventDestroy_v2(self.0) };
    }
}
