//! One thread's local memory.

use super::fault::{FaultKind, Stop};
use super::memory::{GARBAGE, Spacer, nearest, window};
use crate::ptx::types::Space;

/// CUDA's limit on a thread's local memory.
const MAX_BYTES: u64 = 512 << 10;
/// The most that it may cost to keep track of a thread's variables and calls. This keeps addresses within 32 bits too.
const MAX_OVERHEAD: usize = 256 << 10;
const GAP: u64 = 16 << 10;

struct Variable<'m> {
    name: &'m str,
    start: u64,
    storage: std::ops::Range<usize>,
    before: Spacer,
}

#[derive(Default)]
pub struct Stack<'m> {
    variables: Vec<Variable<'m>>,
    bytes: Vec<u8>,
    spacer: Spacer,
    /// For each call in progress, the height before it, and any registers that it saved.
    pub saved: Vec<u64>,
}

impl<'m> Stack<'m> {
    /// Adds a variable, and gives its local address.
    pub fn push(&mut self, lane: usize, name: &'m str, size: u64, align: u64) -> Result<u64, Stop> {
        let used = self.bytes.len();
        if size > MAX_BYTES - used as u64 || self.is_full() {
            let message = format!("stack overflow: a thread has {MAX_BYTES} bytes of local memory");
            return Err(Stop::new(FaultKind::StackOverflow, lane, message));
        }
        let before = self.spacer;
        let start = self.spacer.place(size, align, GAP);
        self.bytes.resize(used + size as usize, GARBAGE);
        let storage = used..self.bytes.len();
        self.variables.push(Variable { name, start: window(Space::Local) + start, storage, before });
        Ok(start)
    }

    pub fn is_full(&self) -> bool {
        size_of_val(&self.variables[..]) + size_of_val(&self.saved[..]) > MAX_OVERHEAD
    }

    pub fn height(&self) -> usize {
        self.variables.len()
    }

    pub fn truncate(&mut self, height: usize) {
        if let Some(lowest) = self.variables.get(height) {
            self.spacer = lowest.before;
            self.bytes.truncate(lowest.storage.start);
            self.variables.truncate(height);
        }
    }

    /// The start, bytes and name of the variable nearest to a generic address.
    pub fn nearest(&mut self, address: u64) -> Option<(u64, &mut [u8], &str)> {
        let index = nearest(&self.variables, address, |variable| (variable.start, variable.storage.len()))?;
        let Variable { name, start, storage, .. } = &self.variables[index];
        Some((*start, &mut self.bytes[storage.clone()], name))
    }
}
