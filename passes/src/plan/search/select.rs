//! Picks the few entries that together are fastest over all the scenarios, by the model of time.

use kopt_runtime::plan::limits::CLEAR_GAIN;

use super::scenarios::{Bench, Scenario};
use crate::{cost::thresholds::WORTH_ANOTHER_ENTRY, plan::trial::Trial};

/// Up to `most` of the candidates, the most useful first, and then the rest.
pub(super) fn select(bench: &Bench, block: Option<[u32; 3]>, candidates: Vec<Trial>, most: usize) -> [Vec<Trial>; 2] {
    let mut best = bench.cycles(None, block);
    let mut left: Vec<_> = candidates.into_iter().map(|trial| (bench.cycles(Some(&trial), block), trial)).collect();
    let mut chosen = Vec::new();
    // The first entry is for a large launch whose sizes divide, and need not pay for the others.
    let rounds = [&Scenario::ALL[..1]].into_iter().chain(std::iter::repeat_n(&Scenario::ALL[..], most));
    for scenarios in rounds {
        let gain = |(cycles, trial): &([f64; Scenario::ALL.len()], Trial)| {
            let is_reshaped = trial.recipe.layout.axes[0] != 0 || trial.recipe.block.is_some();
            let ratios = scenarios.iter().zip(cycles.iter().zip(best).map(|(own, best)| own / best));
            let ratios: Vec<_> = ratios.filter(|(scenario, _)| is_reshaped || !scenario.is_rare()).collect();
            let needed = if scenarios.len() == 1 { CLEAR_GAIN } else { WORTH_ANOTHER_ENTRY };
            let gain: f64 = ratios.iter().map(|(scenario, ratio)| -scenario.weight * ratio.min(1.0).ln()).sum();
            if ratios.iter().any(|(_, ratio)| *ratio < needed) { gain } else { 0.0 }
        };
        // Of those that the model cannot tell apart, the earliest is the simplest.
        let gains: Vec<_> = left.iter().map(gain).collect();
        let largest = gains.iter().copied().fold(0.0, f64::max);
        let winner =
            gains.iter().position(|&gain| gain > 0.0 && gain >= largest + Scenario::LARGE.weight * CLEAR_GAIN.ln());
        let Some(winner) = winner.filter(|_| chosen.len() < most) else { continue };
        let (cycles, trial) = left.remove(winner);
        best = std::array::from_fn(|scenario| best[scenario].min(cycles[scenario]));
        chosen.push(trial);
    }
    [chosen, left.into_iter().map(|(_, trial)| trial).collect()]
}
