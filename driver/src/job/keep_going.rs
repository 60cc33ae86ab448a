//! Compiles a module again without each kernel that is refused, until the rest get through.

use std::mem::take;

use kopt_frontends::source_name;

use super::Job;
use crate::{
    Diagnostic, Severity,
    outcome::{Halt, Outcome},
};

impl Job<'_, '_> {
    pub(super) fn keep_going(&mut self, attempt: impl Fn(&mut Self) -> Outcome<Vec<u8>>) -> Outcome<Vec<u8>> {
        let mut reported = take(&mut self.result.diagnostics);
        let outcome = loop {
            let (outcome, mut found) = self.try_without(&[], &attempt);
            let mut culprits = self.remaining();
            culprits.retain(|kernel| found.iter().any(|it| it.function.as_ref() == Some(kernel)));
            if !matches!(outcome, Err(Halt::Reported)) {
                reported.extend(found);
                break outcome;
            }
            if let Some((kernel, own)) = culprits.is_empty().then(|| self.bisect(&attempt)).flatten() {
                (culprits, found) = (vec![kernel], own);
            }
            if let [kernel] = &culprits[..] {
                let note = format!("in the kernel '{}'", source_name(kernel));
                // Kernels may share a callee that is refused.
                found
                    .retain(|new| !reported.iter().any(|old| (&old.place, &old.message) == (&new.place, &new.message)));
                if found.iter().all(|it| it.message != note) {
                    found.push(Diagnostic::new(Severity::Note, None, note));
                }
            }
            reported.extend(found);
            self.options.to_mut().excluded.extend(culprits.iter().cloned());
            if culprits.is_empty() || self.remaining().is_empty() {
                break outcome;
            }
        };
        self.result.diagnostics = reported;
        outcome
    }

    /// The kernels that are wanted, and have not been refused.
    fn remaining(&self) -> Vec<String> {
        let wanted = self.options.selection().of(&self.kernels).unwrap_or_default();
        self.kernels.iter().zip(wanted).filter(|(_, is_wanted)| *is_wanted).map(|(kernel, _)| kernel.clone()).collect()
    }

    /// An attempt that leaves out these kernels too, with all its diagnostics.
    fn try_without(
        &mut self,
        kernels: &[String],
        attempt: &impl Fn(&mut Self) -> Outcome<Vec<u8>>,
    ) -> (Outcome<Vec<u8>>, Vec<Diagnostic>) {
        let before = self.options.excluded.len();
        self.options.to_mut().excluded.extend_from_slice(kernels);
        self.stepper.failure = None;
        let outcome = attempt(self).map_err(|halt| match halt {
            Halt::Refused(error) => {
                self.result.diagnostics.push(error);
                Halt::Reported
            }
            halt => halt,
        });
        self.options.to_mut().excluded.truncate(before);
        (outcome, take(&mut self.result.diagnostics))
    }

    /// A kernel that is refused by itself, with its diagnostics, where those name none.
    fn bisect(&mut self, attempt: &impl Fn(&mut Self) -> Outcome<Vec<u8>>) -> Option<(String, Vec<Diagnostic>)> {
        let all = self.remaining();
        let mut refusal_of = |chosen: &[String]| {
            let others: Vec<_> = all.iter().filter(|kernel| !chosen.contains(kernel)).cloned().collect();
            let (outcome, found) = self.try_without(&others, attempt);
            matches!(outcome, Err(Halt::Reported)).then_some(found)
        };
        if all.is_empty() || refusal_of(&[]).is_some() {
            return None;
        }
        let mut suspects = &all[..];
        while suspects.len() > 1 {
            let (first, second) = suspects.split_at(suspects.len() / 2);
            suspects = if refusal_of(first).is_some() { first } else { second };
        }
        refusal_of(suspects).map(|found| (suspects[0].clone(), found))
    }
}
