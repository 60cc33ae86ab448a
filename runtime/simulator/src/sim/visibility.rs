//! Hides a lane's stores to shared memory from the rest of its warp, until the warp synchronises.
//!
//! PTX promises no more than that. Since lanes run in step here, a missing warp barrier would not show otherwise.

use std::ops::Range;

use super::memory::Region;
use super::program::Mask;

const WORD: usize = 4;

#[derive(Clone, Copy, Default)]
struct Word {
    /// When it was last stored to, and by which lanes.
    epoch: u64,
    writers: Mask,
    /// What it held when that epoch began.
    before: [u8; WORD],
}

/// What the other lanes see of one shared variable.
#[derive(Default)]
pub struct Shadow(Vec<Word>);

/// Numbers the stretches between synchronisations.
#[derive(Default)]
pub struct Epoch {
    number: u64,
    has_stores: bool,
}

impl Epoch {
    /// Lets all lanes see all stores so far.
    pub fn publish(&mut self) {
        self.has_stores = false;
    }

    pub fn has_stores(&self) -> bool {
        self.has_stores
    }

    /// Notes that a lane is about to store to these bytes.
    pub fn note_store(&mut self, region: &mut Region, lane: usize, bytes: Range<usize>) {
        self.number += u64::from(!std::mem::replace(&mut self.has_stores, true));
        region.shadow.0.resize(region.bytes.len().div_ceil(WORD), Word::default());
        for index in bytes.start / WORD..bytes.end.div_ceil(WORD) {
            let word = &mut region.shadow.0[index];
            if word.epoch != self.number {
                (word.epoch, word.writers) = (self.number, 0);
                word.before.iter_mut().zip(&region.bytes[index * WORD..]).for_each(|(to, from)| *to = *from);
            }
            word.writers |= 1 << lane;
        }
    }

    /// What a lane sees of these bytes, if other lanes' stores are hidden from it.
    pub fn stale_view(&self, region: &Region, lane: usize, bytes: Range<usize>) -> Option<Vec<u8>> {
        let is_hidden = |word: &&Word| word.epoch == self.number && word.writers >> lane & 1 == 0;
        let words = &region.shadow.0;
        words.get(bytes.start / WORD..bytes.end.div_ceil(WORD))?.iter().find(is_hidden)?;
        let byte =
            |at| Some(&words[at / WORD]).filter(is_hidden).map_or(region.bytes[at], |word| word.before[at % WORD]);
        Some(bytes.map(byte).collect())
    }
}
