//! The generator's choices. They are recorded, so a kernel shrinks by generating it again from fewer and smaller ones,
//! and is always valid. Zero must be the plainest choice everywhere.

use std::ops::Range;

#[derive(Clone, Default)]
pub struct Record {
    choices: Vec<u64>,
    /// The choices that make each statement.
    spans: Vec<Range<usize>>,
}

pub struct Dice {
    /// Without it, the script is followed, and then all choices are zero.
    random: Option<fastrand::Rng>,
    script: std::vec::IntoIter<u64>,
    pub record: Record,
}

impl Dice {
    pub fn seeded(seed: u64) -> Self {
        Self { random: Some(fastrand::Rng::with_seed(seed)), ..Self::scripted(Vec::new()) }
    }

    pub fn scripted(choices: Vec<u64>) -> Self {
        Self { random: None, script: choices.into_iter(), record: Record::default() }
    }

    pub fn below(&mut self, bound: u64) -> u64 {
        let choice = match &mut self.random {
            Some(random) => random.u64(..bound),
            None => self.script.next().unwrap_or(0) % bound,
        };
        self.record.choices.push(choice);
        choice
    }

    pub fn chance(&mut self, percent: u64) -> bool {
        self.below(100) >= 100 - percent
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len() as u64) as usize].clone()
    }

    pub fn position(&self) -> usize {
        self.record.choices.len()
    }

    /// Says that the choices since `start` can go without disturbing the rest.
    pub fn close_span(&mut self, start: usize) {
        self.record.spans.push(start..self.position());
    }
}

/// The simplest choices found in at most `budget` tries. `fails` gives the record of a script that still fails.
pub fn shrink(mut best: Record, mut budget: usize, mut fails: impl FnMut(Vec<u64>) -> Option<Record>) -> Vec<u64> {
    let size = |record: &Record| (record.choices.len(), record.choices.iter().filter(|&&choice| choice != 0).count());
    let mut attempt = |best: &mut Record, choices: Vec<u64>| {
        let is_tried = budget > 0 && choices != best.choices;
        budget -= usize::from(is_tried);
        let smaller = is_tried.then(|| fails(choices)).flatten().filter(|record| size(record) < size(best));
        smaller.map(|record| *best = record).is_some()
    };
    loop {
        let before = size(&best);
        for index in (0..best.spans.len()).rev() {
            let Some(span) = best.spans.get(index).cloned() else { continue };
            let without = [&best.choices[..span.start], &best.choices[span.end..]].concat();
            attempt(&mut best, without);
        }
        if size(&best) < before {
            continue;
        }
        for index in 0..best.choices.len() {
            let mut zeroed = best.choices.clone();
            zeroed.get_mut(index).into_iter().for_each(|choice| *choice = 0);
            attempt(&mut best, zeroed);
        }
        if size(&best) == before {
            return best.choices;
        }
    }
}
