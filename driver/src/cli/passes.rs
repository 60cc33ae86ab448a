//! The passes by name: `--list-passes`, and what a misspelt name may have meant.

use kopt_dialects::Pass;

use crate::pipelines;

const MAX_SUGGESTIONS: usize = 3;

/// How alike two names must be, from 0 to 1, for one to be offered for the other.
const MIN_LIKENESS: f64 = 0.6;

/// A line on each pass: kopt's, and then MLIR's.
pub(super) fn list() -> String {
    pipelines::register_passes();
    let own: Vec<_> = pipelines::own_passes().collect();
    let width = own.iter().map(|pass| pass.name().len()).max().unwrap_or(0);
    let line = |name: &str, options: &[&str]| {
        let options = if options.is_empty() { String::new() } else { format!(" [options: {}]", options.join(", ")) };
        format!("  {name:width$}  {}{options}\n", Pass::summary_of(name))
    };
    let upstream = Pass::registered_names().into_iter().filter(|name| !is_own(name));
    format!(
        "kopt's passes:\n{}\nMLIR's passes and pipelines (`mlir-opt --help` has their options):\n{}",
        own.iter().map(|pass| line(pass.name(), pass.options())).collect::<String>(),
        upstream.map(|name| line(&name, &[])).collect::<String>(),
    )
}

fn is_own(name: &str) -> bool {
    pipelines::own_passes().any(|pass| pass.name() == name)
}

/// The error for a name that is no pass.
pub(super) fn unknown(name: &str) -> String {
    format!("there is no pass '{name}'; {}", advice(&nearest(name), ""))
}

/// The error for `--name`, if it is nearer to a pass than to any of `flags`.
pub(super) fn unknown_flag<'f>(name: &str, flags: impl Iterator<Item = &'f str>) -> Option<String> {
    let (names, mut flags) = (nearest(name), flags);
    let best = likeness(name, names.first()?);
    let is_pass = flags.all(|flag| likeness(name, flag) < best);
    is_pass.then(|| format!("there is no option or pass '--{name}'; {}", advice(&names, "--")))
}

fn advice(names: &[String], prefix: &str) -> String {
    let quoted: Vec<_> = names.iter().map(|name| format!("'{prefix}{name}'")).collect();
    match quoted.split_last() {
        None => "'kopt --list-passes' lists them".to_owned(),
        Some((only, [])) => format!("did you mean {only}?"),
        Some((last, others)) => format!("did you mean {} or {last}?", others.join(", ")),
    }
}

/// The likeliest first.
fn nearest(wrong: &str) -> Vec<String> {
    pipelines::register_passes();
    let mut scored: Vec<_> = Pass::registered_names().into_iter().map(|name| (likeness(wrong, &name), name)).collect();
    scored.sort_by(|one, other| other.0.total_cmp(&one.0).then(is_own(&other.1).cmp(&is_own(&one.1))));
    // Beside a near miss, a name that only shares a prefix is noise.
    let least = scored.first().map_or(0.0, |(best, _)| best - 0.1).max(MIN_LIKENESS);
    scored.into_iter().filter(|(score, _)| *score >= least).take(MAX_SUGGESTIONS).map(|(_, name)| name).collect()
}

/// Against the whole name, or against it without its first word, so that `saturate` finds `spmd-saturate`.
fn likeness(wrong: &str, name: &str) -> f64 {
    let wrong = wrong.to_lowercase().replace('_', "-");
    let tail = name.split_once('-').map_or(0.0, |(_, tail)| strsim::normalized_damerau_levenshtein(&wrong, tail));
    strsim::normalized_damerau_levenshtein(&wrong, name).max(0.95 * tail)
}
