//! The entries that the driver has compiled.
//!
//! No code is ever unloaded: a queued launch or a CUDA graph may use it long after Python has dropped its module.

use std::{
    collections::BTreeMap,
    ffi::{CStr, CString},
    sync::Mutex,
};

use kopt::runtime::Launch;

use super::{Gpu, api::*, lock};
use crate::errors::Error;

const LOG_BYTES: usize = 16 << 10;

/// One module's code, by context. Each module has variables of its own, so two never share it.
#[derive(Default)]
pub(crate) struct Functions(Mutex<BTreeMap<Handle, Loaded>>);

struct Loaded {
    handle: Handle,
    entries: BTreeMap<String, Function>,
}

struct Function {
    handle: Handle,
    max_threads: u32,
    registers: u32,
    /// The dynamic shared memory that it may be launched with so far.
    shared_bytes: u32,
}

impl Functions {
    /// The launch's entry, loaded if need be and fitted to the launch. The GPU's context must be current.
    pub(super) fn ready(&self, gpu: &Gpu, ptx: &str, launch: &Launch) -> Result<Handle, Error> {
        let mut all = lock(&self.0);
        let loaded = match all.get_mut(&gpu.context) {
            Some(loaded) => loaded,
            None => all.entry(gpu.context).or_insert(Loaded::new(ptx)?),
        };
        let function = match loaded.entries.get_mut(&launch.entry) {
            Some(function) => function,
            None => loaded.entries.entry(launch.entry.clone()).or_insert(Function::find(loaded.handle, &launch.entry)?),
        };
        function.fit(launch).map(|()| function.handle)
    }
}

impl Loaded {
    fn new(ptx: &str) -> Result<Self, Error> {
        let text = CString::new(ptx).map_err(|_| Error::Launch("the PTX holds a NUL character".to_owned()))?;
        let (mut handle, mut log) = (0, vec![0u8; LOG_BYTES + 1]);
        let (options, mut values) = (JIT_ERROR_LOG_AND_SIZE, [log.as_mut_ptr().expose_provenance(), LOG_BYTES]);
        // SAFETY: the text ends with a NUL, there are two options and values, and the log is as long as they say.
        let status =
            unsafe { cuModuleLoadDataEx(&mut handle, text.as_ptr(), 2, options.as_ptr(), values.as_mut_ptr()) };
        status.or_say("the CUDA driver cannot compile the PTX").map_err(|error| {
            let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
            Error::Launch(format!("{error}\n{log}").trim_end().to_owned())
        })?;
        Ok(Self { handle, entries: BTreeMap::new() })
    }
}

impl Function {
    fn find(module: Handle, entry: &str) -> Result<Self, Error> {
        let (name, mut handle) = (CString::new(entry).expect("the name of an entry has no NUL"), 0);
        let what = format!("cannot launch `{entry}`");
        // SAFETY: the module is loaded for good.
        unsafe { cuModuleGetFunction(&mut handle, module, name.as_ptr()) }.or_say(&what)?;
        let get = |attribute| {
            let mut value = 0;
            // SAFETY: the driver gave this function.
            unsafe { cuFuncGetAttribute(&mut value, attribute, handle) }.or_say(&what).map(|()| value.unsigned_abs())
        };
        Ok(Self {
            handle,
            max_threads: get(FUNCTION_MAX_THREADS)?,
            registers: get(FUNCTION_REGISTERS)?,
            shared_bytes: get(FUNCTION_MAX_DYNAMIC_SHARED_BYTES)?,
        })
    }

    fn fit(&mut self, launch: &Launch) -> Result<(), Error> {
        let (Self { max_threads, registers, .. }, Launch { entry, shared_bytes, .. }) = (&self, launch);
        if launch.block.iter().product::<u32>() > *max_threads {
            return Err(Error::Launch(format!(
                "cannot launch `{entry}`: with {registers} registers a thread, a block may have {max_threads} threads"
            )));
        }
        // A block gets 48 KB, static memory included, unless its function asks for more.
        if *shared_bytes > self.shared_bytes {
            // SAFETY: the driver gave this function.
            unsafe { cuFuncSetAttribute(self.handle, FUNCTION_MAX_DYNAMIC_SHARED_BYTES, *shared_bytes as i32) }
                .or_say(format_args!("cannot launch `{entry}` with {shared_bytes} bytes of dynamic shared memory"))?;
            self.shared_bytes = *shared_bytes;
        }
        Ok(())
    }
}
