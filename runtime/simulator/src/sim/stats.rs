//! Counts what a launch executes.

use std::collections::BTreeMap;

use serde::Serialize;
use smallvec::SmallVec;

use super::estimate::{Estimate, Estimator};
use super::memory::space_of;
use super::program::{Mask, Program, Row, lanes};
use crate::ptx::types::Space;

/// What a launch executed. An instruction counts once for each warp, or part of a warp, that reaches it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Stats {
    /// PTX instructions.
    pub warp_instructions: u64,
    /// Those, by kind: `integer`, `float`, `compare`, `convert`, `move`, `memory`, `warp`, `tensor`, `barrier` and
    /// `control`.
    pub by_kind: BTreeMap<String, u64>,
    /// Those, by opcode.
    pub by_opcode: BTreeMap<String, u64>,
    /// Loads, stores and atomics that reach global memory.
    pub global_accesses: u64,
    /// The 32-byte sectors that each of those touches, summed.
    pub sectors: u64,
    /// Loads, stores and atomics that reach shared memory.
    pub shared_accesses: u64,
    /// The extra passes that those need because lanes want different words of one bank.
    pub bank_conflicts: u64,
    /// The time by a model of a GPU, if [`Options::estimates`](super::Options::estimates) asks for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimate: Option<Estimate>,
}

pub(super) struct Counter {
    /// By instruction.
    executed: Vec<u64>,
    pub estimator: Option<Estimator>,
    stats: Stats,
}

const BANKS: usize = 32;

fn distinct(values: impl Iterator<Item = u64>) -> SmallVec<[u64; 32]> {
    let mut values: SmallVec<_> = values.collect();
    values.sort_unstable();
    values.dedup();
    values
}

impl Counter {
    pub fn new(program: &Program, estimator: Option<Estimator>) -> Self {
        Self { executed: vec![0; program.ops.len()], estimator, stats: Stats::default() }
    }

    pub fn instruction(&mut self, warp: usize, pc: usize) {
        self.executed[pc] += 1;
        if let Some(estimator) = &mut self.estimator {
            estimator.instruction(warp, pc);
        }
    }

    /// Counts an access, which is aligned and so never straddles a sector.
    pub fn access(&mut self, bytes: usize, is_atomic: bool, addresses: &Row, mask: Mask) {
        if let Some(estimator) = &mut self.estimator {
            estimator.access(bytes, addresses, mask);
        }
        let reaching = |space| lanes(mask).filter(move |&lane| space_of(addresses[lane]) == space);
        let sectors = distinct(reaching(Space::Global).map(|lane| addresses[lane] / 32)).len() as u64;
        self.stats.global_accesses += sectors.min(1);
        self.stats.sectors += sectors;
        if reaching(Space::Shared).next().is_none() {
            return;
        }
        self.stats.shared_accesses += 1;
        // A pass moves 128 bytes, so wide accesses are served a half or a quarter of the warp at a time.
        let unit = bytes.max(4);
        let per_pass = 4 * BANKS / unit;
        for part in 0..32 / per_pass {
            let served = reaching(Space::Shared).filter(|lane| lane / per_pass == part);
            let units = served.map(|lane| addresses[lane] / unit as u64);
            // Atomics on one word cannot share a pass.
            let units = if is_atomic { units.collect() } else { distinct(units) };
            let mut wanted = [0u64; BANKS];
            units.iter().for_each(|&unit| wanted[unit as usize % per_pass] += 1);
            self.stats.bank_conflicts += wanted.into_iter().fold(1, u64::max) - 1;
        }
    }

    pub fn finish(mut self, program: &Program) -> Stats {
        for (op, count) in program.ops.iter().zip(self.executed) {
            if let Some(instruction) = op.source.filter(|_| count > 0) {
                let opcode = instruction.name.split('.').next().unwrap_or_default();
                self.stats.warp_instructions += count;
                *self.stats.by_kind.entry(op.kind.into()).or_default() += count;
                *self.stats.by_opcode.entry(opcode.into()).or_default() += count;
            }
        }
        Stats { estimate: self.estimator.map(Estimator::finish), ..self.stats }
    }
}
