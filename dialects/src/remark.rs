//! What a pass did, or why it did not. Passes run on their caller's thread, so that is where remarks collect.

use std::cell::RefCell;

use crate::{Op, Place};

/// Something that the optimiser did or missed, at a source line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Remark {
    /// What it is about, such as `fusion` or `coalescing`.
    pub topic: &'static str,
    /// Whether it tells of a gain that was missed, with the reason and the cure.
    pub is_missed: bool,
    /// The kernel or function that holds the operation.
    pub function: String,
    /// The operation's place in the source.
    pub place: Option<Place>,
    /// What happened.
    pub message: String,
}

thread_local! {
    static COLLECTED: RefCell<Option<Vec<Remark>>> = const { RefCell::new(None) };
}

impl Remark {
    /// Does `work`, and gives the remarks that it made. Outside this, remarks cost nothing.
    #[doc(hidden)]
    pub fn collect<T>(work: impl FnOnce() -> T) -> (T, Vec<Self>) {
        struct Restore(Option<Vec<Remark>>);
        impl Drop for Restore {
            fn drop(&mut self) {
                COLLECTED.set(self.0.take());
            }
        }
        let _outer = Restore(COLLECTED.replace(Some(Vec::new())));
        (work(), COLLECTED.take().unwrap_or_default())
    }

    /// Whether anyone reads remarks, for work that serves only them.
    #[doc(hidden)]
    pub fn is_wanted() -> bool {
        COLLECTED.with_borrow(Option::is_some)
    }
}

impl Op<'_> {
    /// Tells of something that was done here.
    pub fn remark(self, topic: &'static str, message: impl FnOnce() -> String) {
        self.add_remark(topic, false, message);
    }

    /// Tells why something was not done here, and what would let it be.
    pub fn missed(self, topic: &'static str, message: impl FnOnce() -> String) {
        self.add_remark(topic, true, message);
    }

    fn add_remark(self, topic: &'static str, is_missed: bool, message: impl FnOnce() -> String) {
        if Remark::is_wanted() {
            let holder = [self].into_iter().chain(self.ancestors()).find(|op| op.attr("sym_name").is_some());
            let function = holder.map(|op| op.symbol().to_owned()).unwrap_or_default();
            let remark = Remark { topic, is_missed, function, place: self.location().place(), message: message() };
            COLLECTED.with_borrow_mut(|collected| collected.iter_mut().for_each(|all| all.push(remark.clone())));
        }
    }
}
