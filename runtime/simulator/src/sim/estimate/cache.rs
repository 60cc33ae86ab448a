//! A fully associative cache of sectors.

use kopt_target::SECTOR_BYTES;
use rustc_hash::FxHashMap;

/// It holds a sector until as many others as fit have come in since its last use, which is close to LRU.
pub struct Cache<T> {
    capacity: u64,
    /// How many sectors have come in.
    fills: u64,
    /// Each sector's state, and `fills` at its last use.
    sectors: FxHashMap<u64, (T, u64)>,
}

impl<T: Copy> Cache<T> {
    pub fn new(bytes: u64) -> Self {
        Self { capacity: (bytes / SECTOR_BYTES).max(1), fills: 0, sectors: FxHashMap::default() }
    }

    pub fn clear(&mut self) {
        self.sectors.clear();
    }

    /// A sector's state, if the cache holds it. `sharers` gives, from that state, how many sectors each fill since its
    /// last use stands for.
    pub fn find(&mut self, sector: u64, sharers: impl Fn(&T) -> u64) -> Option<&mut T> {
        let (state, used) = self.sectors.get_mut(&sector)?;
        let is_held = (self.fills - *used).saturating_mul(sharers(state)) < self.capacity;
        is_held.then(|| {
            *used = self.fills;
            state
        })
    }

    /// Brings a sector in.
    pub fn fill(&mut self, sector: u64, state: T) {
        self.fills += 1;
        if self.sectors.len() as u64 >= 2 * self.capacity && self.fills.is_multiple_of(self.capacity) {
            self.sectors.retain(|_, (_, used)| self.fills - *used < self.capacity);
        }
        self.sectors.insert(sector, (state, self.fills));
    }
}
