//! What a pass did, or why it did not. Passes run on their caller's thread, so that is where remarks collect.

use std::{cell::RefCell, collections::HashSet};

use crate::{Op, Place};

/// Something that the optimiser did or missed, at a source line.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Remark {
    /// What it is about, such as `fusion` or `coalescing`.
    pub topic: &'static str,
    /// Whether it reports a missed optimisation, with the reason and the fix.
    pub is_missed: bool,
    /// The kernel or function that holds the operation.
    pub function: String,
    /// The operation's place in the source.
    pub place: Option<Place>,
    /// What happened.
    pub message: String,
    /// The figures behind a remark on the topic `saturation`.
    #[doc(hidden)]
    pub saturation: Option<Saturation>,
    /// The figures behind a remark on the topic `candidates`.
    #[doc(hidden)]
    pub comparison: Option<Comparison>,
}

/// A kernel's entries and the candidates that lost, by the model of time.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Comparison {
    /// Each launch's name and description, and the position of the candidate that it would take.
    pub launches: Vec<(&'static str, String, usize)>,
    /// The general entry comes first.
    pub candidates: Vec<Candidate>,
}

/// One way to run a kernel.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Candidate {
    /// Its name, unless it lost.
    pub entry: Option<String>,
    /// What was done to it.
    pub changes: String,
    /// What it requires.
    pub conditions: String,
    /// In each launch that it applies to: its nanoseconds, and what bounds them.
    pub times: Vec<Option<(u64, &'static str)>>,
}

/// What equality saturation made of one block.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Saturation {
    /// Each rule that added a form, and how often, the commonest first.
    pub rules: Vec<(String, usize)>,
    /// The block's cost as it came, in hundredths of a simple instruction.
    pub cost_before: u64,
    /// The cost of what was extracted.
    pub cost_after: u64,
    /// The e-graph's last size.
    pub node_count: usize,
    /// The nodes of each class, the oldest class first.
    pub classes: Vec<Vec<ENode>>,
    /// For each class, the source expression whose value it is, if there is one.
    pub places: Vec<Option<Place>>,
}

/// One way to compute the value of a class in an e-graph.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ENode {
    /// Its operation, constant or parameter.
    pub label: String,
    /// Its operands, as positions in [`Saturation::classes`].
    pub children: Vec<usize>,
    /// Whether it is in the block's new code.
    pub is_extracted: bool,
}

thread_local! {
    static COLLECTED: RefCell<Option<Vec<Remark>>> = const { RefCell::new(None) };
}

struct Restore(Option<Vec<Remark>>);

impl Drop for Restore {
    fn drop(&mut self) {
        COLLECTED.set(self.0.take());
    }
}

impl Remark {
    /// Does `work`, and gives the remarks that it made, each once. Outside this, remarks cost nothing.
    #[doc(hidden)]
    pub fn collect<T>(work: impl FnOnce() -> T) -> (T, Vec<Self>) {
        let _outer = Restore(COLLECTED.replace(Some(Vec::new())));
        let (result, mut remarks, mut seen) = (work(), COLLECTED.take().unwrap_or_default(), HashSet::new());
        // Unrolling and versioning duplicate operations, and with them their remarks.
        remarks.retain(|remark| seen.insert(remark.clone()));
        (result, remarks)
    }

    /// Does `work` with no remarks, as on code that is only a trial.
    #[doc(hidden)]
    pub fn muted<T>(work: impl FnOnce() -> T) -> T {
        let _outer = Restore(COLLECTED.take());
        work()
    }

    /// Whether it only carries figures, which the report draws.
    #[doc(hidden)]
    pub fn is_figures(&self) -> bool {
        self.saturation.is_some() || self.comparison.is_some()
    }

    /// Whether anyone reads remarks, for work that serves only them.
    #[doc(hidden)]
    pub fn is_wanted() -> bool {
        COLLECTED.with_borrow(Option::is_some)
    }
}

impl Op<'_> {
    /// Reports an optimisation that was applied here.
    pub fn remark(self, topic: &'static str, message: impl FnOnce() -> String) {
        self.add_remark(topic, message, |remark| remark);
    }

    /// Reports a missed optimisation here, and what would enable it.
    pub fn missed(self, topic: &'static str, message: impl FnOnce() -> String) {
        self.add_remark(topic, message, |remark| Remark { is_missed: true, ..remark });
    }

    /// Tells what saturation made of the block that starts here.
    pub fn saturated(self, figures: Saturation) {
        let [before, after] = [figures.cost_before, figures.cost_after].map(|cost| cost as f64 / 100.0);
        let message = || format!("saturation took this block's cost from {before:.1} to {after:.1} instructions");
        self.add_remark("saturation", message, |remark| Remark { saturation: Some(figures), ..remark });
    }

    /// Tells how the entries of this kernel compare.
    pub fn compared(self, figures: Comparison) {
        let count = figures.candidates.len();
        let message = || format!("the model of time compared {count} ways to run this kernel");
        self.add_remark("candidates", message, |remark| Remark { comparison: Some(figures), ..remark });
    }

    fn add_remark(self, topic: &'static str, message: impl FnOnce() -> String, finish: impl FnOnce(Remark) -> Remark) {
        if Remark::is_wanted() {
            let parent = [self].into_iter().chain(self.ancestors()).find(|op| op.attr("sym_name").is_some());
            let function = parent.map(|op| op.symbol().to_owned()).unwrap_or_default();
            let (place, message) = (self.location().place(), message());
            let remark = finish(Remark {
                topic,
                is_missed: false,
                function,
                place,
                message,
                saturation: None,
                comparison: None,
            });
            COLLECTED.with_borrow_mut(|collected| collected.as_mut().map(|all| all.push(remark)));
        }
    }
}
