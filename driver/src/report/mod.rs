//! One HTML page on a whole compilation.
//!
//! This side gathers data, and the files in `page/` show it. They build every element themselves, so no text of the
//! user's is ever parsed as HTML.

mod files;
mod listing;
mod llvm;
mod machine;
mod mlir;
mod notes;
mod packed;
mod ptx;
mod steps;
mod strings;

use kopt_lowering::cuda::Toolkit;
use serde::Serialize;

use self::{files::Files, machine::Machine, notes::Note, steps::Steps};
use crate::{Options, Source, Step, compiler::compile_with, job::Extras};

const TEMPLATE: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/page.css");

/// One script, in this order.
const SCRIPTS: &[&str] = &[
    include_str!("page/elements.js"),
    include_str!("page/address.js"),
    include_str!("page/functions.js"),
    include_str!("page/data.js"),
    include_str!("page/entries.js"),
    include_str!("page/entry-bar.js"),
    include_str!("page/highlight.js"),
    include_str!("page/copying.js"),
    include_str!("page/listing.js"),
    include_str!("page/stepper.js"),
    include_str!("page/diff.js"),
    include_str!("page/expressions.js"),
    include_str!("page/egraph.js"),
    include_str!("page/egraph-layout.js"),
    include_str!("page/egraph-drawing.js"),
    include_str!("page/zoom.js"),
    include_str!("page/egraph-pane.js"),
    include_str!("page/source.js"),
    include_str!("page/code.js"),
    include_str!("page/search.js"),
    include_str!("page/timeline.js"),
    include_str!("page/passes.js"),
    include_str!("page/remarks.js"),
    include_str!("page/saturation.js"),
    include_str!("page/time.js"),
    include_str!("page/header.js"),
    include_str!("page/main.js"),
];

/// What `page/data.js` reads.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Data {
    version: &'static str,
    flags: Vec<String>,
    is_refused: bool,
    clang_messages: String,
    files: Files,
    notes: Vec<Note>,
    machine: Option<Machine>,
    #[serde(flatten)]
    steps: Steps,
}

/// Compiles `source`, and gives one self-contained HTML page on every step. For a refused input, the page has the
/// errors and the steps before them.
///
/// The page holds the text of the input, and of each file that its source locations name.
pub fn report(source: &Source, options: &Options) -> String {
    report_with(source, options, Extras::default())
}

/// This is a compilation of its own, since it needs line tables that the user's output must not gain.
pub(crate) fn report_with(source: &Source, options: &Options, extras: Extras<'_>) -> String {
    let (mut files, mut steps) = (Files::new(source), Steps::new(!options.line_tables));
    let mut observer = |step: &Step<'_>| steps.record(step, &mut files);
    let extras = Extras {
        passes: extras.passes,
        skips_pipeline: extras.skips_pipeline,
        observer: Some(&mut observer),
        ..Extras::default()
    };
    let compilation = compile_with(source, &Options { line_tables: true, remarks: true, ..options.clone() }, extras);

    let toolkit = Toolkit::new(options.cuda_home.as_deref());
    page(&Data {
        version: env!("CARGO_PKG_VERSION"),
        flags: flags(options, steps.ptx.as_deref()),
        is_refused: compilation.output.is_none(),
        machine: steps.ptx.as_ref().map(|ptx| Machine::of(ptx, &toolkit, &mut files)),
        notes: notes::all(&compilation, &mut files),
        clang_messages: compilation.clang_messages,
        files,
        steps,
    })
}

/// The options that shape the code, as the command line spells them.
fn flags(options: &Options, ptx: Option<&str>) -> Vec<String> {
    let chip = ptx.and_then(ptx::chip).map(str::to_owned).or(options.chip.map(|chip| chip.to_string()));
    let pipeline = serde_json::to_value(options.pipeline).ok().filter(|_| options.pipeline != Default::default());
    let switches = [
        ("--plan", options.plan),
        ("--whole-program", options.whole_program),
        ("--bare-ptr", options.bare_pointers),
        ("--tf32", options.tf32),
    ];
    let values = [
        chip.map(|chip| format!("--chip={chip}")),
        pipeline.and_then(|name| Some(format!("--pipeline={}", name.as_str()?))),
        options.fp.map(|mode| format!("--fp={mode}")),
        options.module.as_ref().map(|name| format!("--module={name}")),
    ];
    (values.into_iter().flatten())
        .chain(switches.into_iter().filter(|&(_, is_given)| is_given).map(|(flag, _)| flag.to_owned()))
        .chain(options.clang_arguments.iter().map(|argument| argument.display().to_string()))
        .collect()
}

fn page(data: &Data) -> String {
    // Only `<` could end the element that holds the data, and JSON has it only inside strings.
    let json = serde_json::to_string(data).expect("it has only strings and numbers").replace('<', "\\u003c");
    // The data goes in last, so that nothing in it is taken for a slot.
    TEMPLATE.replace("/* style */", STYLE).replace("/* script */", &SCRIPTS.join("\n")).replacen("/* data */", &json, 1)
}
