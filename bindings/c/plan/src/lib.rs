//! The functions of `include/kopt_plan.h`, which states what each asks of its caller.

#![allow(unsafe_code, clippy::missing_safety_doc, reason = "this is a C API, and its header is the contract")]

use std::{
    collections::HashMap,
    ffi::{CStr, CString, c_char, c_uint},
    ptr, slice,
};

use kopt_runtime::{
    Launch,
    plan::{Device, Parameter, Plan},
};

/// `kopt_plan`.
pub struct CPlan {
    plan: Plan,
    /// Each specialised entry's name as C reads it.
    names: HashMap<String, CString>,
}

/// `kopt_parameter`.
#[repr(C)]
pub struct CParameter {
    kind: c_uint,
    value: u64,
    length: u64,
}

/// `kopt_launch`.
#[repr(C)]
pub struct CLaunch {
    entry: *const c_char,
    grid: [u32; 3],
    block: [u32; 3],
    shared_bytes: u32,
}

const KOPT_BUFFER: c_uint = 1;
const KOPT_INTEGER: c_uint = 2;

impl CPlan {
    fn parse(json: &[u8]) -> Result<Self, String> {
        let text = str::from_utf8(json).map_err(|error| format!("this is not a launch plan: {error}"))?;
        let plan = Plan::from_json(text).map_err(|error| error.to_string())?;
        let entries = plan.kernels.iter().flat_map(|kernel| &kernel.entries);
        let names = entries.map(|entry| CString::new(&*entry.name).map(|name| (entry.name.clone(), name)));
        let names = names.collect::<Result<_, _>>().map_err(|_| "an entry's name holds a NUL")?;
        Ok(Self { plan, names })
    }
}

impl CParameter {
    fn read(&self) -> Parameter {
        match self.kind {
            KOPT_BUFFER => Parameter::Buffer { address: self.value, length: (self.length > 0).then_some(self.length) },
            KOPT_INTEGER => Parameter::Integer(self.value.cast_signed()),
            _ => Parameter::Other,
        }
    }
}

/// `start` must be null, or hold `count` items for `'a`.
unsafe fn items<'a, T>(start: *const T, count: usize) -> &'a [T] {
    // SAFETY: the caller's promise.
    if start.is_null() { &[] } else { unsafe { slice::from_raw_parts(start, count) } }
}

/// Reads a plan.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kopt_plan_parse(
    json: *const u8,
    size: usize,
    error: *mut u8,
    error_size: usize,
) -> *mut CPlan {
    // SAFETY: the caller lends `size` bytes.
    let mut message = match CPlan::parse(unsafe { items(json, size) }) {
        Ok(plan) => return Box::into_raw(Box::new(plan)),
        Err(message) => message,
    };
    if !error.is_null() && error_size > 0 {
        while message.len() >= error_size {
            message.pop();
        }
        message.push('\0');
        // SAFETY: the message now fits in the caller's buffer.
        unsafe { error.copy_from(message.as_ptr(), message.len()) };
    }
    ptr::null_mut()
}

/// Picks the launch to make.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kopt_plan_choose(
    plan: *const CPlan,
    launch: CLaunch,
    parameters: *const CParameter,
    parameter_count: usize,
    multiprocessors: u32,
) -> CLaunch {
    // SAFETY: a plan that is not null came from `kopt_plan_parse`.
    let Some(plan) = unsafe { plan.as_ref() }.filter(|_| !launch.entry.is_null()) else { return launch };
    // SAFETY: the caller lends a C string and that many parameters.
    let (kernel, parameters) = unsafe { (CStr::from_ptr(launch.entry), items(parameters, parameter_count)) };
    let parameters: Vec<_> = parameters.iter().map(CParameter::read).collect();
    let general = Launch::new(kernel.to_string_lossy(), launch.grid, launch.block);
    let chosen = plan.plan.choose(&general, &parameters, (multiprocessors > 0).then(|| Device::new(multiprocessors)));
    match plan.names.get(&chosen.entry) {
        Some(name) => CLaunch { entry: name.as_ptr(), grid: chosen.grid, block: chosen.block, ..launch },
        None => launch,
    }
}

/// Frees a plan.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kopt_plan_destroy(plan: Option<Box<CPlan>>) {
    drop(plan);
}
