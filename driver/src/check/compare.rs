//! Whether two runs gave results that are the same, or as near as the source lets them be.

use kopt_interpreter::{Tolerance, Tolerances};
use kopt_runtime::host::{Bound, Element};

/// The buffers after one step.
#[derive(Clone)]
pub(super) struct Run {
    pub bound: Bound,
    pub tolerances: Tolerances,
}

/// The first element that differs in some way, and how many do.
pub(super) struct Difference {
    buffer: usize,
    offset: u64,
    count: usize,
}

#[derive(Default)]
pub(super) struct Comparison {
    pub wrong: Option<Difference>,
    pub rounded: Option<Difference>,
    /// Rounding that is allowed, but that makes a finite value NaN or infinite.
    pub lost: Option<Difference>,
}

#[derive(PartialEq, PartialOrd, Eq, Ord)]
enum Verdict {
    Same,
    Rounded,
    Wrong,
}

impl Run {
    fn tolerance(&self, buffer: usize, offset: u64) -> Option<Tolerance> {
        self.tolerances.bytes.get(buffer)?.get(&offset).copied()
    }

    fn bits(&self, buffer: usize, start: u64, element: Element) -> u64 {
        let bytes = self.bound.memory[buffer][start as usize..].iter().take(element.size());
        bytes.rev().fold(0, |high, &byte| high << 8 | u64::from(byte))
    }

    fn is_finite(&self, buffer: usize, offset: usize) -> bool {
        let element = self.element(buffer);
        !element.is_float() || element.decode(self.bits(buffer, offset as u64, element)).is_finite()
    }

    fn element(&self, buffer: usize) -> Element {
        self.bound.origin(buffer).1.unwrap_or(Element::U8)
    }
}

/// Compares `new` with `old`, in the given buffers. What is exact in `source` must stay so, whatever `old` allows.
pub(super) fn compare(source: &Run, old: &Run, new: &Run, buffers: impl Iterator<Item = usize>) -> Comparison {
    let mut comparison = Comparison::default();
    for buffer in buffers {
        let (before, after) = (&old.bound.memory[buffer], &new.bound.memory[buffer]);
        if before == after && new.tolerances.bytes.get(buffer).is_none_or(|tolerances| tolerances.is_empty()) {
            continue;
        }
        let size = new.element(buffer).size();
        for offset in (0..after.len()).step_by(size) {
            let bytes = offset..after.len().min(offset + size);
            let found = match bytes.map(|byte| judge(source, old, new, buffer, byte as u64)).max() {
                Some(Verdict::Wrong) => &mut comparison.wrong,
                Some(Verdict::Rounded) if old.is_finite(buffer, offset) && !new.is_finite(buffer, offset) => {
                    &mut comparison.lost
                }
                Some(Verdict::Rounded) => &mut comparison.rounded,
                _ => continue,
            };
            found.get_or_insert(Difference { buffer, offset: offset as u64, count: 0 }).count += 1;
        }
    }
    comparison
}

fn judge(source: &Run, old: &Run, new: &Run, buffer: usize, offset: u64) -> Verdict {
    let [at_source, before, after] = [source, old, new].map(|run| run.tolerance(buffer, offset));
    let is_equal = old.bound.memory[buffer][offset as usize] == new.bound.memory[buffer][offset as usize];
    let is_unsettled = source.tolerances.unsettled.is_some();
    match (before, after) {
        _ if [at_source, before].contains(&Some(Tolerance::Undefined)) => Verdict::Same,
        (_, Some(Tolerance::Undefined)) if !is_unsettled => Verdict::Wrong,
        _ if is_equal => Verdict::Same,
        _ if at_source.is_none() && !is_unsettled => Verdict::Wrong,
        _ if old.tolerances.unsettled.is_some() => Verdict::Rounded,
        (Some(Tolerance::Any), _) => Verdict::Rounded,
        (Some(Tolerance::Float { start, element, error }), _) => {
            let own = if let Some(Tolerance::Float { error, .. }) = after { error } else { 0.0 };
            let [old, new] = [old, new].map(|run| element.decode(run.bits(buffer, start, element)));
            match () {
                _ if old.is_nan() && new.is_nan() => Verdict::Same,
                _ if old == new || (old - new).abs() <= error + own => Verdict::Rounded,
                _ => Verdict::Wrong,
            }
        }
        _ => Verdict::Wrong,
    }
}

impl Difference {
    /// As in `arg0[3] is 5.0, and was 4.0 (2 values differ)`.
    pub fn describe(&self, old: &Run, new: &Run) -> String {
        let Self { buffer, offset, count } = *self;
        let element = new.element(buffer);
        let value = |run: &Run| {
            let mut bytes = offset..offset + element.size() as u64;
            match bytes.any(|byte| run.tolerance(buffer, byte) == Some(Tolerance::Undefined)) {
                true => "undefined".to_owned(),
                false => element.format(run.bits(buffer, offset, element)),
            }
        };
        let others = if count > 1 { format!(" ({count} values differ)") } else { String::new() };
        let (position, index) = (new.bound.origin(buffer).0, offset / element.size() as u64);
        format!("arg{position}[{index}] is {}, and was {}{others}", value(new), value(old))
    }
}
