//! The generic address space. Each buffer and variable is a region with a wide gap around it, so that a stray access
//! falls outside all of them, and can be traced to the nearest.

use std::ops::Range;

use super::fault::{FaultKind, Stop};
use super::stack::Stack;
use super::visibility::Shadow;
use crate::Argument;
use crate::ptx::types::Space;

const WINDOW_BITS: u32 = 40;
const WINDOWS: [Space; 4] = [Space::Shared, Space::Local, Space::Const, Space::Param];
pub const FUNCTIONS: u64 = 6 << WINDOW_BITS;
pub const MODULE_GLOBALS: u64 = 8 << WINDOW_BITS;
pub const HEAP: u64 = 12 << WINDOW_BITS;
/// The least distance between variables. It is also all that a matrix descriptor can address, so a shared variable's
/// address modulo this is unique.
pub const GAP: u64 = 256 << 10;
/// What shared and local memory hold before they are written.
pub const GARBAGE: u8 = 0xcd;

/// The generic address of a space's address 0.
pub fn window(space: Space) -> u64 {
    WINDOWS.iter().position(|&other| other == space).map_or(0, |index| (index as u64 + 1) << WINDOW_BITS)
}

pub fn space_of(address: u64) -> Space {
    WINDOWS.get(((address >> WINDOW_BITS) as usize).wrapping_sub(1)).copied().unwrap_or(Space::Global)
}

/// The little-endian value of up to 8 bytes.
pub fn read(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

/// Hands out addresses that are far apart, but the same modulo the gap as if the variables were packed.
#[derive(Clone, Copy, Default)]
pub struct Spacer {
    next: u64,
    packed: u64,
}

impl Spacer {
    pub fn place(&mut self, size: u64, align: u64, gap: u64) -> u64 {
        self.packed = self.packed.next_multiple_of(align);
        let start = (self.next + gap).next_multiple_of(gap.max(align)) + self.packed % gap;
        self.packed += size;
        self.next = start + size;
        start
    }
}

pub struct Region {
    pub start: u64,
    pub bytes: Vec<u8>,
    pub name: String,
    pub shadow: Shadow,
}

impl Region {
    pub fn new(start: u64, bytes: Vec<u8>, name: impl Into<String>) -> Self {
        Self { start, bytes, name: name.into(), shadow: Shadow::default() }
    }
}

/// One lane's access.
#[derive(Clone, Copy)]
pub struct Request {
    pub lane: usize,
    pub address: u64,
    pub size: usize,
    pub align: usize,
    pub space: Space,
    pub writes: bool,
    pub is_atomic: bool,
    pub may_overhang: bool,
}

impl Request {
    /// A read with no alignment, at a generic address.
    pub fn bytes(lane: usize, address: u64, size: usize) -> Self {
        Self {
            lane,
            address,
            size,
            align: 1,
            space: Space::Generic,
            writes: false,
            is_atomic: false,
            may_overhang: false,
        }
    }

    /// Whether the space that the address lies in allows it.
    pub fn is_allowed(&self) -> bool {
        let actual = space_of(self.address);
        (self.space == actual || self.space == Space::Generic)
            && !(self.writes && matches!(actual, Space::Const | Space::Param))
            && !(self.is_atomic && actual == Space::Local)
    }

    fn fault(&self, kind: FaultKind, adjective: &str, place: &str) -> Stop {
        let verb = if self.is_atomic {
            "atomic"
        } else if self.writes {
            "store"
        } else {
            "load"
        };
        let space = if self.space == Space::Generic { space_of(self.address) } else { self.space }.name();
        let plural = if self.size == 1 { "" } else { "s" };
        Stop::new(kind, self.lane, format!("{adjective} {space} {verb} of {} byte{plural} at {place}", self.size))
    }
}

/// Of ranges in order of their starts, the one that holds the address or is nearest to it.
pub fn nearest<T>(items: &[T], address: u64, range: impl Fn(&T) -> (u64, usize)) -> Option<usize> {
    let after = items.partition_point(|item| range(item).0 <= address);
    let distance = |&index: &usize| {
        let (start, size) = range(&items[index]);
        start.saturating_sub(address).max(address.saturating_sub(start + size as u64))
    };
    (after.saturating_sub(1)..items.len().min(after + 1)).min_by_key(distance)
}

#[derive(Default)]
pub struct Memory {
    /// In order of their addresses. Local memory is in each thread's `Stack`.
    pub regions: Vec<Region>,
    pub heap: Spacer,
    pub heap_used: u64,
}

impl Memory {
    pub fn insert(&mut self, region: Region) {
        self.regions.insert(self.regions.partition_point(|other| other.start < region.start), region);
    }

    /// Takes the buffers' bytes, with no copy, until `return_buffers`.
    pub fn borrow_buffers(&mut self, buffers: &mut [Vec<u8>], name: impl Fn(usize) -> String) {
        self.regions.extend(
            buffers.iter_mut().enumerate().map(|(index, bytes)| {
                Region::new(Argument::simulated_address(index), std::mem::take(bytes), name(index))
            }),
        );
    }

    pub fn return_buffers(&mut self, buffers: &mut [Vec<u8>]) {
        let regions = self.regions.drain(self.regions.len() - buffers.len()..);
        buffers.iter_mut().zip(regions).for_each(|(buffer, region)| *buffer = region.bytes);
    }

    pub fn reset_shared(&mut self) {
        let shared = self.regions.iter_mut().take_while(|region| space_of(region.start) == Space::Shared);
        shared.for_each(|region| region.bytes.fill(GARBAGE));
    }

    /// The last region that starts at or before an address.
    pub fn region_before(&mut self, address: u64) -> Option<&mut Region> {
        let after = self.regions.partition_point(|region| region.start <= address);
        self.regions[..after].last_mut()
    }

    /// The place of bytes that an earlier access has checked, outside local memory and the heap.
    pub fn checked_span(&mut self, address: u64, size: usize) -> (&mut Region, Range<usize>) {
        let region = self.region_before(address).expect("the address was checked");
        let offset = (address - region.start) as usize;
        (region, offset..offset + size)
    }

    /// What to add to a shared address that has lost its upper bits, to get the generic one.
    pub fn base_of_packed_shared(&self, packed: u64) -> u64 {
        let shared = self.regions.iter().take_while(|region| space_of(region.start) == Space::Shared);
        let holder = shared.map(|region| region.start).filter(|start| start % GAP <= packed).last();
        holder.map_or(window(Space::Shared), |start| start - start % GAP)
    }

    /// The bytes of an access, checked. They are fewer than asked for only where it may overhang.
    pub fn locate<'a>(&'a mut self, stack: &'a mut Stack, request: Request) -> Result<&'a mut [u8], Stop> {
        let Request { address, size, space, .. } = request;
        let found = if space == Space::Local || space_of(address) == Space::Local {
            stack.nearest(address)
        } else {
            nearest(&self.regions, address, |region| (region.start, region.bytes.len())).map(|index| {
                let Region { start, bytes, name, .. } = &mut self.regions[index];
                (*start, &mut bytes[..], name.as_str())
            })
        };
        let is_near = |start: u64| address.abs_diff(start) < 1 << (WINDOW_BITS - 1);
        let Some((start, bytes, name)) = found.filter(|found| is_near(found.0)) else {
            let address = address.wrapping_sub(window(space));
            let place = format!("address {address:#x}, which is in no buffer or variable");
            return Err(request.fault(FaultKind::OutOfBounds, "out-of-bounds", &place));
        };
        let (offset, length) = (address.wrapping_sub(start), bytes.len() as u64);
        let (kind, adjective, detail) =
            if offset.saturating_add(if request.may_overhang { 1 } else { size as u64 }) > length {
                (FaultKind::OutOfBounds, "out-of-bounds", format!(", which has {length} bytes"))
            } else if address % request.align as u64 != 0 {
                (FaultKind::Misaligned, "misaligned", String::new())
            } else if !request.is_allowed() {
                (FaultKind::OutOfBounds, "invalid", format!(", which is in {} memory", space_of(address).name()))
            } else {
                return Ok(&mut bytes[offset as usize..(offset as usize + size).min(length as usize)]);
            };
        let name = if name.contains(' ') { name.into() } else { format!("`{name}`") };
        Err(request.fault(kind, adjective, &format!("offset {} of {name}{detail}", offset as i64)))
    }
}
