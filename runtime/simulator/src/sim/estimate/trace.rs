//! One warp's instructions, with the wavefronts and sectors of their accesses.

use kopt_target::{CACHE_LINE_BYTES, SECTOR_BYTES};
use smallvec::SmallVec;

use super::cost::{Cost, Effect};
use crate::ptx::types::Space;
use crate::sim::memory::space_of;
use crate::sim::program::{Mask, Row, lanes};

/// What one pass through L1 or shared memory moves.
const WAVEFRONT_BYTES: u64 = 128;
/// The lines whose tags L1 looks up in one pass.
const LINES_PER_WAVEFRONT: usize = 4;

/// The addresses of a warp's lanes, sorted.
type Addresses = SmallVec<[u64; 32]>;

/// One instruction that a warp issued.
#[derive(Clone, Copy)]
pub struct Issued {
    pub pc: u32,
    /// Its passes through L1 or shared memory.
    pub wavefronts: u16,
    /// How many of the trace's requests are its own.
    pub requests: u16,
}

/// A warp's access to one sector of global memory.
#[derive(Clone, Copy)]
pub struct Request {
    pub sector: u64,
    /// Whether it leaves some of the sector's bytes out.
    pub is_partial: bool,
    /// The most lanes at one address. An atomic takes this many updates.
    pub repeats: u8,
}

#[derive(Default)]
pub struct Trace {
    pub instructions: Vec<Issued>,
    pub requests: Vec<Request>,
}

impl Trace {
    pub fn clear(&mut self) {
        self.instructions.clear();
        self.requests.clear();
    }

    pub fn instruction(&mut self, pc: usize) {
        self.instructions.push(Issued { pc: pc as u32, wavefronts: 0, requests: 0 });
    }

    /// Adds an access to the latest instruction, and gives the number of new requests.
    pub fn access(&mut self, costs: &[Cost], bytes: usize, addresses: &Row, mask: Mask) -> usize {
        let Some(issued) = self.instructions.last_mut() else { return 0 };
        let cost = &costs[issued.pc as usize];
        if cost.interval == 0 {
            return 0;
        }
        let within = |space| {
            let mut found: Addresses =
                lanes(mask).map(|lane| addresses[lane]).filter(|&address| space_of(address) == space).collect();
            found.sort_unstable();
            if cost.effect == (Effect::Atomic { combines: true }) && found.first() == found.last() {
                found.truncate(1);
            }
            found
        };
        let (global, shared, bytes) = (within(Space::Global), within(Space::Shared), bytes as u64);
        let is_local = lanes(mask).any(|lane| space_of(addresses[lane]) == Space::Local);
        let local = if is_local { bytes.div_ceil(4) } else { 0 };
        let wavefronts = global_wavefronts(&global, bytes) + shared_wavefronts(shared, bytes, cost.effect) + local;
        issued.wavefronts += wavefronts as u16;

        let before = self.requests.len();
        self.requests.extend(global.chunk_by(|a, b| a / SECTOR_BYTES == b / SECTOR_BYTES).map(|sector| {
            let words = sector.chunk_by(u64::eq);
            Request {
                sector: sector[0] / SECTOR_BYTES,
                is_partial: words.clone().count() as u64 * bytes < SECTOR_BYTES,
                repeats: words.map(<[u64]>::len).max().unwrap_or_default() as u8,
            }
        }));
        issued.requests += (self.requests.len() - before) as u16;
        self.requests.len() - before
    }
}

/// One of these sorted addresses for each aligned span of this width that they touch.
fn distinct(addresses: &[u64], width: u64) -> impl Iterator<Item = u64> {
    addresses.chunk_by(move |a, b| a / width == b / width).map(|same| same[0])
}

/// The most of these addresses in one bank of this width.
fn conflicts(addresses: impl Iterator<Item = u64>, width: u64) -> u64 {
    let mut wanted = [0; 32];
    addresses.for_each(|address| wanted[(address % WAVEFRONT_BYTES / width) as usize] += 1);
    wanted.into_iter().max().unwrap_or_default()
}

/// A global access takes at least two passes, and one for each 4 bytes of a lane.
fn global_wavefronts(addresses: &[u64], bytes: u64) -> u64 {
    if addresses.is_empty() {
        return 0;
    }
    let width = bytes.max(8);
    let tags = distinct(addresses, CACHE_LINE_BYTES).count().div_ceil(LINES_PER_WAVEFRONT) as u64;
    conflicts(distinct(addresses, width), width).max(tags).max(width / 4)
}

/// Lanes that load or store one word share a pass, and lanes that update it do not.
fn shared_wavefronts(addresses: Addresses, bytes: u64, effect: Effect) -> u64 {
    let width = bytes.max(4);
    match effect {
        _ if addresses.is_empty() => 0,
        Effect::Atomic { .. } => conflicts(addresses.into_iter(), width),
        _ => conflicts(distinct(&addresses, width), width).max(bytes / 8),
    }
}
