//! Keeps the code after each step of a compilation.

use kopt_dialects::{Function, Op, Pass};
use serde::Serialize;

use super::{
    files::Files,
    listing::{self, Counts, Listing},
    llvm, mlir,
    packed::Packed,
    ptx,
};
use crate::{Step, pipelines::LINE_TABLES};

#[derive(Default, Serialize)]
pub(super) struct Steps {
    steps: Vec<Record>,
    /// A step that changes nothing shares the one before.
    listings: Vec<Packed>,
    #[serde(skip)]
    latest: Listing,
    #[serde(skip)]
    pub ptx: Option<String>,
    /// Whether the report asked for line tables, and not the user. Steps are numbered as the user's dumps are.
    #[serde(skip)]
    hides_line_tables: bool,
    #[serde(skip)]
    hidden_count: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    number: usize,
    name: String,
    summary: String,
    milliseconds: f64,
    language: &'static str,
    /// The pane that shows the last step of this stage.
    stage: Option<&'static str>,
    listing: usize,
    is_changed: bool,
    counts: Counts,
}

impl Steps {
    pub fn new(hides_line_tables: bool) -> Self {
        Self { hides_line_tables, ..Self::default() }
    }

    pub fn record(&mut self, step: &Step<'_>, files: &mut Files) {
        if self.hides_line_tables && step.is(&LINE_TABLES) {
            self.hidden_count += 1;
            return;
        }
        let text = step.print(true);
        let of_module = step.with_module(|top| (listing::count(top.walk().into_iter().map(Op::name)), stage_of(top)));
        let (listing, counts, stage) = match (of_module, step.extension()) {
            (Some((counts, stage)), _) => (mlir::read(&text, files), counts, stage),
            (None, "ptx") => {
                let listing = ptx::read(&text, files);
                let counts = ptx::count(&listing);
                self.ptx = Some(text);
                (listing, counts, Some("ptx"))
            }
            (None, _) => {
                let listing = llvm::read(&text, files);
                let counts = llvm::count(&listing);
                (listing, counts, None)
            }
        };
        if self.listings.is_empty() || listing != self.latest {
            self.listings.push(Packed::of(&listing));
        }
        self.steps.push(Record {
            number: step.number() - self.hidden_count,
            name: step.name().to_owned(),
            summary: summary(step.name()),
            milliseconds: step.time().as_secs_f64() * 1e3,
            language: step.extension(),
            stage,
            listing: self.listings.len() - 1,
            is_changed: listing.lines != self.latest.lines,
            counts,
        });
        self.latest = listing;
    }
}

fn summary(step: &str) -> String {
    match step {
        "input" => "Read the input as MLIR; for OpenCL C, this includes clang".to_owned(),
        "llvm" => "Translate to LLVM IR, link libraries, and run LLVM's optimisations".to_owned(),
        "ptx" => "Select PTX instructions".to_owned(),
        pass => Pass::summary_of(pass),
    }
}

fn stage_of(module: Op<'_>) -> Option<&'static str> {
    Function::all(module).into_iter().find_map(|function| {
        let simt = function.is_simt_kernel().then_some("simt");
        function.is_kernel().then_some("spmd").or(simt)
    })
}
