//! A stand-in for `libcuda.so.1`. It describes an H100, and passes each launch to the simulator, so that code for a GPU
//! can be tried without one. Its events time the simulator, never a GPU. docs/gpu.md says how to use it.
//!
//! This file is the C interface. Callers must follow the driver's documentation, which every `unsafe` here relies on.

#![allow(unsafe_code, non_snake_case, clippy::undocumented_unsafe_blocks, reason = "it implements a C interface")]

mod device;
mod tape;

use std::{
    cell::Cell,
    ffi::{CStr, c_char, c_int, c_uint, c_void},
    slice,
    sync::{LazyLock, Mutex},
    time::Instant,
};

use kopt_runtime::{Argument, Launch, Limits};

use self::device::{Device, Error, Handle};

const NAME: &CStr = c"kopt's stand-in for an H100";
const ERROR_LOG_OPTIONS: [c_int; 2] = [5, 6];

static DEVICE: LazyLock<Mutex<Device>> = LazyLock::new(Mutex::default);

thread_local! {
    static HAS_CONTEXT: Cell<bool> = const { Cell::new(false) };
}

/// Runs a call that needs a context. After a fault every such call fails, as on a GPU.
fn in_context(call: impl FnOnce(&mut Device) -> Result<(), Error>) -> Result<(), Error> {
    let mut device = DEVICE.lock().unwrap();
    HAS_CONTEXT.get().then_some(()).ok_or(Error::InvalidContext)?;
    device.fault.map_or_else(|| call(&mut device), Err)
}

/// Copies as much of a text as fits, with a NUL after it.
unsafe fn write_text(text: &[u8], to: *mut u8, room: usize) {
    let length = text.len().min(room.saturating_sub(1));
    unsafe {
        to.copy_from(text.as_ptr(), length);
        to.add(length).write_bytes(0, room.min(1));
    }
}

macro_rules! exports {
    ($(fn $name:ident($($parameter:ident: $ty:ty),*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe, clippy::redundant_closure_call)]
        unsafe extern "C" fn $name($($parameter: $ty),*) -> c_int {
            let outcome: Result<(), Error> = (|| unsafe { $body })();
            outcome.map_or_else(|error| error as c_int, |()| 0)
        }
    )*};
}

exports! {
    fn cuInit(flags: c_uint) {
        (flags == 0).then_some(()).ok_or(Error::InvalidValue)
    }

    fn cuGetErrorString(code: c_int, text: *mut *const c_char) {
        Error::text(code).map(|found| *text = found.as_ptr()).ok_or(Error::InvalidValue)
    }

    fn cuDeviceGet(device: *mut c_int, ordinal: c_int) {
        (ordinal == 0).then(|| *device = 0).ok_or(Error::InvalidValue)
    }

    fn cuDeviceGetName(name: *mut u8, room: c_int, _device: c_int) {
        usize::try_from(room).map(|room| write_text(NAME.to_bytes(), name, room)).or(Err(Error::InvalidValue))
    }

    fn cuDeviceGetAttribute(value: *mut u32, attribute: u32, _device: c_int) {
        let Limits { grid, block, threads, shared_bytes, .. } = Limits::LARGEST;
        *value = match attribute {
            1 => threads,
            axis @ 2..=4 => block[axis as usize - 2],
            axis @ 5..=7 => grid[axis as usize - 5],
            8 => device::DEFAULT_SHARED_BYTES,
            16 => 132,      // Multiprocessors.
            38 => 50 << 20, // Bytes of L2.
            75 => device::CHIP / 10,
            76 => device::CHIP % 10,
            97 => shared_bytes,
            _ => return Err(Error::InvalidValue),
        };
        Ok(())
    }

    fn cuDevicePrimaryCtxRetain(context: *mut Handle, _device: c_int) {
        *context = 1;
        Ok(())
    }

    fn cuDevicePrimaryCtxRelease_v2(_device: c_int) {
        Ok(())
    }

    fn cuCtxSetCurrent(context: Handle) {
        HAS_CONTEXT.set(context != 0);
        Ok(())
    }

    fn cuCtxGetCurrent(context: *mut Handle) {
        *context = HAS_CONTEXT.get().into();
        Ok(())
    }

    fn cuCtxSynchronize() {
        in_context(|_| Ok(()))
    }

    fn cuMemAlloc_v2(address: *mut u64, length: usize) {
        in_context(|device| device.allocate(length).map(|start| *address = start))
    }

    fn cuMemFree_v2(address: u64) {
        in_context(|device| device.free(address))
    }

    fn cuMemcpyHtoD_v2(to: u64, from: *const u8, length: usize) {
        in_context(|device| device.bytes(to, length).map(|to| to.as_mut_ptr().copy_from(from, length)))
    }

    fn cuMemcpyDtoH_v2(to: *mut u8, from: u64, length: usize) {
        in_context(|device| device.bytes(from, length).map(|from| to.copy_from(from.as_ptr(), length)))
    }

    fn cuMemcpyDtoDAsync_v2(to: u64, from: u64, length: usize, _stream: Handle) {
        in_context(|device| {
            let bytes = device.bytes(from, length)?.to_vec();
            device.bytes(to, length).map(|to| to.copy_from_slice(&bytes))
        })
    }

    fn cuModuleLoadDataEx(module: *mut Handle, text: *const c_char, count: c_uint, options: *const c_int, values: *const usize) {
        in_context(|device| {
            *module = device.load(&CStr::from_ptr(text).to_string_lossy()).map_err(|message| {
                let value = |option| (0..count as usize).find(|&at| *options.add(at) == option).map(|at| *values.add(at));
                if let [Some(log), Some(room)] = ERROR_LOG_OPTIONS.map(value) {
                    write_text(message.as_bytes(), log as *mut u8, room);
                }
                Error::InvalidPtx
            })?;
            Ok(())
        })
    }

    fn cuModuleUnload(module: Handle) {
        in_context(|device| device.modules.remove(module))
    }

    fn cuModuleGetFunction(function: *mut Handle, module: Handle, name: *const c_char) {
        in_context(|device| device.find(module, &CStr::from_ptr(name).to_string_lossy()).map(|found| *function = found))
    }

    fn cuFuncGetAttribute(value: *mut u32, attribute: c_int, function: Handle) {
        in_context(|device| {
            let function = device.functions.get(function)?;
            *value = match attribute {
                0 => Limits::LARGEST.threads,
                4 => 0, // Registers, which only ptxas knows.
                8 => function.dynamic_shared_bytes,
                _ => return Err(Error::InvalidValue),
            };
            Ok(())
        })
    }

    fn cuFuncSetAttribute(function: Handle, attribute: c_int, value: u32) {
        in_context(|device| {
            let function = device.functions.get(function)?;
            let fits = function.entry.static_shared_bytes + u64::from(value) <= Limits::LARGEST.shared_bytes.into();
            (attribute == 8 && fits).then(|| function.dynamic_shared_bytes = value).ok_or(Error::InvalidValue)
        })
    }

    fn cuLaunchKernel(
        function: Handle, x: c_uint, y: c_uint, z: c_uint, width: c_uint, height: c_uint, depth: c_uint,
        shared_bytes: c_uint, _stream: Handle, parameters: *const *const u8, extra: *const c_void
    ) {
        in_context(|device| {
            extra.is_null().then_some(()).ok_or(Error::InvalidValue)?;
            let entry = &device.functions.get(function)?.entry;
            let mut launch = Launch::new(&entry.name, [x, y, z], [width, height, depth]);
            launch.shared_bytes = shared_bytes;
            let sizes = entry.parameters.iter().map(|parameter| parameter.size).enumerate();
            let read = |(at, size)| Argument::Bytes(slice::from_raw_parts(*parameters.add(at), size).to_vec());
            let arguments: Vec<_> = sizes.map(read).collect();
            device.launch(function, &launch, &arguments)
        })
    }

    fn cuEventCreate(event: *mut Handle, _flags: c_uint) {
        in_context(|device| {
            *event = device.events.add(None);
            Ok(())
        })
    }

    fn cuEventRecord(event: Handle, _stream: Handle) {
        in_context(|device| device.events.get(event).map(|time| *time = Some(Instant::now())))
    }

    fn cuEventElapsedTime(milliseconds: *mut f32, start: Handle, end: Handle) {
        in_context(|device| {
            let [start, end] = [start, end].map(|event| device.events.get(event)?.ok_or(Error::InvalidHandle));
            *milliseconds = (end? - start?).as_secs_f32() * 1e3;
            Ok(())
        })
    }

    fn cuEventDestroy_v2(event: Handle) {
        in_context(|device| device.events.remove(event))
    }
}
