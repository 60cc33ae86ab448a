//! The functions of the CUDA driver that kopt calls, from a library that is loaded at run time.

#![allow(unsafe_code, non_snake_case, reason = "these are the driver's own names")]

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::{LazyLock, OnceLock};

use libloading::Library;

/// A context, module, function, stream or event.
pub type Handle = *mut c_void;

/// A `CUresult` other than success.
#[derive(Clone, Copy)]
pub struct Code(pub c_int);

/// `CUDA_ERROR_NOT_FOUND`, which also stands for a function that the driver lacks.
const NOT_FOUND: Code = Code(500);

/// The versioned name comes first: a toolkit's `libcuda.so` is a stub for linking, which would hide the driver.
static LIBRARY: LazyLock<Option<Library>> = LazyLock::new(|| {
    // SAFETY: loading the driver runs only its own initialisers.
    ["libcuda.so.1", "libcuda.so"].into_iter().find_map(|name| unsafe { Library::new(name) }.ok())
});

pub fn is_present() -> bool {
    LIBRARY.is_some()
}

macro_rules! functions {
    ($($name:ident($($parameter:ident: $ty:ty),*);)*) => {$(
        #[allow(clippy::too_many_arguments)]
        pub unsafe fn $name($($parameter: $ty),*) -> Result<(), Code> {
            static FUNCTION: OnceLock<Option<unsafe extern "C" fn($($ty),*) -> c_int>> = OnceLock::new();
            // SAFETY: this is the function's type in `cuda.h`, and the library is never unloaded.
            let find = || Some(*unsafe { LIBRARY.as_ref()?.get(stringify!($name).as_bytes()) }.ok()?);
            // SAFETY: the caller follows the driver's documentation.
            match unsafe { FUNCTION.get_or_init(find).ok_or(NOT_FOUND)?($($parameter),*) } {
                0 => Ok(()),
                code => Err(Code(code)),
            }
        }
    )*};
}

functions! {
    cuInit(flags: c_uint);
    cuGetErrorString(code: c_int, text: *mut *const c_char);
    cuDeviceGet(device: *mut c_int, ordinal: c_int);
    cuDeviceGetName(name: *mut u8, length: c_int, device: c_int);
    cuDeviceGetAttribute(value: *mut c_int, attribute: DeviceAttribute, device: c_int);
    cuDevicePrimaryCtxRetain(context: *mut Handle, device: c_int);
    cuDevicePrimaryCtxRelease_v2(device: c_int);
    cuCtxSetCurrent(context: Handle);
    cuCtxSynchronize();
    cuMemAlloc_v2(address: *mut u64, bytes: usize);
    cuMemFree_v2(address: u64);
    cuMemcpyHtoD_v2(to: u64, from: *const u8, bytes: usize);
    cuMemcpyDtoH_v2(to: *mut u8, from: u64, bytes: usize);
    cuModuleLoadDataEx(module: *mut Handle, text: *const c_char, count: c_uint, options: *const JitOption, values: *mut Handle);
    cuModuleUnload(module: Handle);
    cuModuleGetFunction(function: *mut Handle, module: Handle, name: *const c_char);
    cuFuncGetAttribute(value: *mut c_int, attribute: FunctionAttribute, function: Handle);
    cuFuncSetAttribute(function: Handle, attribute: FunctionAttribute, value: c_int);
    cuLaunchKernel(
        function: Handle, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint, block_x: c_uint, block_y: c_uint, block_z: c_uint,
        shared_bytes: c_uint, stream: Handle, parameters: *mut Handle, extra: *mut Handle
    );
    cuEventCreate(event: *mut Handle, flags: c_uint);
    cuEventRecord(event: Handle, stream: Handle);
    cuEventElapsedTime(milliseconds: *mut f32, start: Handle, end: Handle);
    cuEventDestroy_v2(event: Handle);
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub enum DeviceAttribute {
    MaxThreadsPerBlock = 1,
    MaxBlockDimX,
    MaxBlockDimY,
    MaxBlockDimZ,
    MaxGridDimX,
    MaxGridDimY,
    MaxGridDimZ,
    MaxSharedMemoryPerBlock,
    MultiprocessorCount = 16,
    ComputeCapabilityMajor = 75,
    ComputeCapabilityMinor,
    MaxSharedMemoryPerBlockOptin = 97,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub enum FunctionAttribute {
    MaxThreadsPerBlock = 0,
    NumRegs = 4,
    MaxDynamicSharedSizeBytes = 8,
}

#[repr(C)]
pub enum JitOption {
    ErrorLogBuffer = 5,
    ErrorLogBufferSizeBytes,
}

impl Code {
    /// The driver's own words for it.
    pub fn text(self) -> String {
        let mut text = std::ptr::null();
        // SAFETY: it writes one pointer, to a static string.
        let found = unsafe {
            cuGetErrorString(self.0, &mut text).ok().filter(|()| !text.is_null()).map(|()| CStr::from_ptr(text))
        };
        // A stub has no strings.
        let otherwise = if self.0 == 34 { "libcuda is a toolkit's stub" } else { "unknown error" };
        found.map_or(otherwise.into(), |text| text.to_string_lossy().into_owned())
    }
}
