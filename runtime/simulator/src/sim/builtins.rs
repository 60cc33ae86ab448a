//! The functions that the CUDA driver gives a kernel.

use super::execute::Machine;
use super::fault::{FaultKind, Stop};
use super::memory::{GARBAGE, HEAP, Memory, Region, Request, read};
use super::program::Builtin;
use super::stack::Stack;
use crate::{Argument, printf};

/// The size of CUDA's default heap.
const HEAP_BYTES: u64 = 8 << 20;
const HEAP_GAP: u64 = 4096;

impl Builtin {
    /// The function of this name, and how many arguments it takes.
    pub fn named(name: &str) -> Option<(Self, usize)> {
        Some(match name {
            "vprintf" => (Self::Printf, 2),
            "__assertfail" => (Self::AssertFail, 5),
            "malloc" => (Self::Malloc, 1),
            "free" => (Self::Free, 1),
            _ => return None,
        })
    }
}

/// Reads a thread's memory, and `vprintf`'s arguments, each of which is aligned to its size.
struct Reader<'a, 'm> {
    memory: &'a mut Memory,
    stack: &'a mut Stack<'m>,
    lane: usize,
    next: u64,
    count: u64,
}

impl Reader<'_, '_> {
    fn value(&mut self, address: u64, size: usize) -> Result<u64, Stop> {
        Ok(read(self.memory.locate(self.stack, Request::bytes(self.lane, address, size))?))
    }

    fn text(&mut self, address: u64, limit: usize) -> Result<Vec<u8>, Stop> {
        if address == 0 {
            return Ok(b"(null)".into());
        }
        let bytes = (0..limit as u64).map(|index| self.value(address.wrapping_add(index), 1).map(|byte| byte as u8));
        bytes.take_while(|byte| !matches!(byte, Ok(0))).collect()
    }
}

impl printf::Arguments for Reader<'_, '_> {
    type Error = Stop;

    fn integer(&mut self, bytes: usize) -> Result<u64, Stop> {
        let address = self.next.checked_next_multiple_of(bytes as u64).unwrap_or(0);
        self.next = address.wrapping_add(bytes as u64);
        self.count += 1;
        self.value(address, bytes)
    }

    fn double(&mut self) -> Result<f64, Stop> {
        self.integer(8).map(f64::from_bits)
    }

    fn string(&mut self, limit: usize) -> Result<Vec<u8>, Stop> {
        let address = self.integer(8)?;
        self.text(address, limit)
    }
}

impl Machine<'_, '_> {
    pub fn builtin(
        &mut self,
        builtin: Builtin,
        arguments: &[u64],
        stack: &mut Stack,
        lane: usize,
    ) -> Result<u64, Stop> {
        let mut reader = Reader { memory: &mut self.memory, stack, lane, next: 0, count: 0 };
        match builtin {
            Builtin::Printf if arguments[0] == 0 => Ok(u64::MAX),
            Builtin::Printf => {
                reader.next = arguments[1];
                let text = printf::format(&reader.text(arguments[0], usize::MAX)?, &mut reader)?;
                let failed = self.options.output.as_mut().is_some_and(|output| output.write_all(&text).is_err());
                // CUDA's printf returns the number of arguments, or -2 for an error of its own.
                Ok(if failed { -2i64 as u64 } else { reader.count })
            }
            Builtin::AssertFail => {
                let mut text = |at| reader.text(at, usize::MAX).map(|text| String::from_utf8_lossy(&text).into_owned());
                let (condition, file, line) = (text(arguments[0])?, text(arguments[1])?, arguments[2] as u32);
                Err(Stop::new(FaultKind::Assert, lane, format!("assertion failed: {condition} ({file}:{line})")))
            }
            Builtin::Malloc => Ok(self.memory.allocate(arguments[0]).unwrap_or(0)),
            Builtin::Free => self.memory.free(arguments[0]).map(|()| 0).ok_or_else(|| {
                let message = format!("`free` of address {:#x}, which `malloc` did not give", arguments[0]);
                Stop::new(FaultKind::OutOfBounds, lane, message)
            }),
        }
    }
}

fn is_in_heap(address: u64) -> bool {
    (HEAP..Argument::simulated_address(0)).contains(&address)
}

/// The heap that a block takes up, with its header.
fn footprint(size: u64) -> u64 {
    size.saturating_add(64)
}

impl Memory {
    fn allocate(&mut self, size: u64) -> Option<u64> {
        let used = self.heap_used.checked_add(footprint(size)).filter(|&used| used <= HEAP_BYTES)?;
        let start = Some(HEAP + self.heap.place(size, 16, HEAP_GAP)).filter(|&start| is_in_heap(start + size))?;
        self.heap_used = used;
        self.insert(Region::new(start, vec![GARBAGE; size as usize], "a block from `malloc`"));
        Some(start)
    }

    fn free(&mut self, address: u64) -> Option<()> {
        if address != 0 {
            let index = self.regions.binary_search_by_key(&address, |region| region.start).ok();
            let region = self.regions.remove(index.filter(|_| is_in_heap(address))?);
            self.heap_used -= footprint(region.bytes.len() as u64);
        }
        Some(())
    }
}
