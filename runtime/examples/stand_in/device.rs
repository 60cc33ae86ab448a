//! What the stand-in holds: memory, code and events.

use std::{
    ffi::CStr,
    io::{self, Write},
    time::Instant,
};

use kopt_runtime::{Argument, Launch, ptx, sim};

use crate::tape;

pub const CHIP: u32 = 90;
pub const DEFAULT_SHARED_BYTES: u32 = 48 << 10;

/// What the caller sees as a pointer. It is never 0.
pub type Handle = usize;

/// The driver's codes.
#[derive(Clone, Copy)]
pub enum Error {
    InvalidValue = 1,
    InvalidContext = 201,
    InvalidPtx = 218,
    InvalidHandle = 400,
    NotFound = 500,
    LaunchFailed = 719,
}

impl Error {
    pub fn text(code: i32) -> Option<&'static CStr> {
        let texts = [
            (Self::InvalidValue, c"invalid argument"),
            (Self::InvalidContext, c"invalid device context"),
            (Self::InvalidPtx, c"a PTX JIT compilation failed"),
            (Self::InvalidHandle, c"invalid resource handle"),
            (Self::NotFound, c"named symbol not found"),
            (Self::LaunchFailed, c"unspecified launch failure"),
        ];
        texts.into_iter().find_map(|(error, text)| (error as i32 == code).then_some(text))
    }
}

/// Things by their handles. No handle is given twice, so the use of a dead one fails.
pub struct Table<T>(Vec<Option<T>>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(vec![None])
    }
}

impl<T> Table<T> {
    pub fn add(&mut self, item: T) -> Handle {
        self.0.push(Some(item));
        self.0.len() - 1
    }

    pub fn get(&mut self, handle: Handle) -> Result<&mut T, Error> {
        self.0.get_mut(handle).and_then(Option::as_mut).ok_or(Error::InvalidHandle)
    }

    pub fn remove(&mut self, handle: Handle) -> Result<(), Error> {
        self.0.get_mut(handle).and_then(Option::take).map(drop).ok_or(Error::InvalidHandle)
    }
}

pub struct Module {
    text: String,
    parsed: ptx::Module,
}

pub struct Function {
    module: Handle,
    pub entry: ptx::Entry,
    /// The most that a launch may ask for.
    pub dynamic_shared_bytes: u32,
}

#[derive(Default)]
pub struct Device {
    /// Each lies at the simulator's address for its position. An empty one is free.
    buffers: Vec<Vec<u8>>,
    pub modules: Table<Module>,
    pub functions: Table<Function>,
    pub events: Table<Option<Instant>>,
    pub fault: Option<Error>,
}

impl Device {
    pub fn allocate(&mut self, length: usize) -> Result<u64, Error> {
        (length > 0).then_some(()).ok_or(Error::InvalidValue)?;
        let position = self.buffers.iter().position(Vec::is_empty).unwrap_or(self.buffers.len());
        self.buffers.resize(self.buffers.len().max(position + 1), Vec::new());
        self.buffers[position] = vec![0xcd; length];
        Ok(Argument::simulated_address(position))
    }

    pub fn free(&mut self, address: u64) -> Result<(), Error> {
        let (buffer, offset) = self.locate(address)?;
        (offset == 0).then(|| *buffer = Vec::new()).ok_or(Error::InvalidValue)
    }

    pub fn bytes(&mut self, address: u64, length: usize) -> Result<&mut [u8], Error> {
        let (buffer, offset) = self.locate(address)?;
        buffer[offset..].get_mut(..length).ok_or(Error::InvalidValue)
    }

    fn locate(&mut self, address: u64) -> Result<(&mut Vec<u8>, usize), Error> {
        let found = self.buffers.iter_mut().enumerate().find_map(|(position, buffer)| {
            let offset = address.checked_sub(Argument::simulated_address(position))? as usize;
            (offset < buffer.len()).then_some((buffer, offset))
        });
        found.ok_or(Error::InvalidValue)
    }

    /// An error is the compiler's log.
    pub fn load(&mut self, text: &str) -> Result<Handle, String> {
        let target = text.split(".target sm_").nth(1).and_then(|rest| rest.split(|c: char| !c.is_ascii_digit()).next());
        if let Some(chip) = target.and_then(|digits| digits.parse::<u32>().ok()).filter(|&chip| chip > CHIP) {
            return Err(format!("PTX for sm_{chip} does not run on sm_{CHIP}"));
        }
        let parsed = ptx::Module::parse(text).map_err(|error| error.to_string())?;
        Ok(self.modules.add(Module { text: text.to_owned(), parsed }))
    }

    pub fn find(&mut self, module: Handle, name: &str) -> Result<Handle, Error> {
        let entry = self.modules.get(module)?.parsed.entry(name).ok_or(Error::NotFound)?.clone();
        let dynamic_shared_bytes = u64::from(DEFAULT_SHARED_BYTES).saturating_sub(entry.static_shared_bytes) as u32;
        Ok(self.functions.add(Function { module, entry, dynamic_shared_bytes }))
    }

    /// A fault in the kernel shows in the calls that follow, as on a GPU.
    pub fn launch(&mut self, function: Handle, launch: &Launch, arguments: &[Argument]) -> Result<(), Error> {
        let function = self.functions.get(function)?;
        (launch.shared_bytes <= function.dynamic_shared_bytes).then_some(()).ok_or(Error::InvalidValue)?;
        let module = self.modules.get(function.module)?;
        if tape::play(launch, &mut self.buffers) {
            return Ok(());
        }
        let recording = tape::Recording::start(&module.text, launch, arguments, &self.buffers);
        let (mut printed, mut options) = (Vec::new(), sim::Options::default());
        options.output = Some(&mut printed);
        let outcome = sim::run(&module.parsed, launch, arguments, &mut self.buffers, options);
        _ = io::stdout().write_all(&printed).and_then(|()| io::stdout().flush());
        match (outcome, recording) {
            (Ok(_), Some(recording)) => recording.finish(&self.buffers, &printed),
            (Ok(_), None) => {}
            (Err(fault), _) => {
                eprintln!("stand-in: {fault}");
                if fault.kind == sim::FaultKind::Launch {
                    return Err(Error::InvalidValue);
                }
                self.fault = Some(Error::LaunchFailed);
            }
        }
        Ok(())
    }
}
