//! The functions of the CUDA driver that a guest in another library's context and streams needs.

#![allow(unsafe_code, non_snake_case, reason = "these are the driver's own names")]

use std::{
    ffi::{CStr, c_char, c_int, c_uint, c_void},
    fmt::Display,
    sync::{LazyLock, OnceLock},
};

use libloading::Library;

use crate::errors::Error;

/// A context, module, function, stream or event. Python has streams as integers too.
pub type Handle = usize;

/// `CU_STREAM_LEGACY`, which is also the CUDA array interface's and DLPack's number for the default stream.
pub const DEFAULT_STREAM: Handle = 1;

pub const EVENT_DISABLE_TIMING: c_uint = 2;
pub const FUNCTION_MAX_THREADS: c_int = 0;
pub const FUNCTION_REGISTERS: c_int = 4;
pub const FUNCTION_MAX_DYNAMIC_SHARED_BYTES: c_int = 8;
pub const JIT_ERROR_LOG_AND_SIZE: [c_int; 2] = [5, 6];
pub const POINTER_DEVICE_ORDINAL: c_int = 9;

/// `CUDA_ERROR_NOT_FOUND`, which also stands for a function that the driver lacks.
const NOT_FOUND: Status = Status(500);

/// A `CUresult`.
#[derive(Clone, Copy)]
#[must_use]
#[repr(transparent)]
pub struct Status(c_int);

/// The same library that the runtime has loaded.
static LIBRARY: LazyLock<Option<Library>> = LazyLock::new(|| {
    // SAFETY: loading the driver runs only its own initialisers.
    ["libcuda.so.1", "libcuda.so"].into_iter().find_map(|name| unsafe { Library::new(name) }.ok())
});

macro_rules! functions {
    ($($name:ident($($parameter:ident: $ty:ty),*);)*) => {$(
        #[allow(clippy::too_many_arguments)]
        pub unsafe fn $name($($parameter: $ty),*) -> Status {
            static FUNCTION: OnceLock<Option<unsafe extern "C" fn($($ty),*) -> Status>> = OnceLock::new();
            // SAFETY: this is the function's type in `cuda.h`, and the library is never unloaded.
            let find = || Some(*unsafe { LIBRARY.as_ref()?.get(stringify!($name).as_bytes()) }.ok()?);
            // SAFETY: the caller follows the driver's documentation.
            FUNCTION.get_or_init(find).map_or(NOT_FOUND, |function| unsafe { function($($parameter),*) })
        }
    )*};
}

functions! {
    cuInit(flags: c_uint);
    cuGetErrorString(code: c_int, text: *mut *const c_char);
    cuDeviceGet(device: *mut c_int, ordinal: c_int);
    cuDevicePrimaryCtxRetain(context: *mut Handle, device: c_int);
    cuCtxGetCurrent(context: *mut Handle);
    cuCtxSetCurrent(context: Handle);
    cuCtxGetDevice(device: *mut c_int);
    cuCtxSynchronize();
    cuPointerGetAttribute(value: *mut c_int, attribute: c_int, address: u64);
    cuModuleLoadDataEx(module: *mut Handle, text: *const c_char, count: c_uint, options: *const c_int, values: *mut usize);
    cuModuleGetFunction(function: *mut Handle, module: Handle, name: *const c_char);
    cuFuncGetAttribute(value: *mut c_int, attribute: c_int, function: Handle);
    cuFuncSetAttribute(function: Handle, attribute: c_int, value: c_int);
    cuLaunchKernel(
        function: Handle, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint, block_x: c_uint, block_y: c_uint, block_z: c_uint,
        shared_bytes: c_uint, stream: Handle, parameters: *mut *mut u8, extra: *mut c_void
    );
    cuStreamIsCapturing(stream: Handle, status: *mut c_int);
    cuStreamSynchronize(stream: Handle);
    cuStreamWaitEvent(stream: Handle, event: Handle, flags: c_uint);
    cuEventCreate(event: *mut Handle, flags: c_uint);
    cuEventRecord(event: Handle, stream: Handle);
    cuEventDestroy_v2(event: Handle);
}

impl Status {
    pub fn is_ok(self) -> bool {
        self.0 == 0
    }

    /// Says what a failed call was for, and gives the driver's own words.
    pub fn or_say(self, what: impl Display) -> Result<(), Error> {
        if self.is_ok() {
            return Ok(());
        }
        let mut text = std::ptr::null();
        // SAFETY: it writes one pointer, to a static string.
        let text =
            unsafe { (cuGetErrorString(self.0, &mut text).is_ok() && !text.is_null()).then(|| CStr::from_ptr(text)) };
        let text = text.unwrap_or(c"unknown error").to_string_lossy();
        Err(Error::Launch(format!("{what}: {text} (CUDA error {})", self.0)))
    }
}
