//! What NVIDIA's assembler makes of the PTX: machine code, registers and spills.

use std::{path::Path, process::Command};

use indexmap::IndexSet;
use kopt_dialects::process::{self, Finished};
use kopt_lowering::cuda::Toolkit;
use serde::Serialize;

use super::{
    files::{Files, Origin},
    listing::Listing,
    packed::Packed,
    ptx, strings,
};

#[derive(Default, Serialize)]
pub(super) struct Machine {
    entries: Vec<Entry>,
    /// The listing.
    code: Option<Packed>,
    /// Why there is no code.
    note: Option<String>,
}

/// What one entry needs of the GPU. Sizes are bytes.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    name: String,
    registers: usize,
    spill_stores: usize,
    spill_loads: usize,
    stack: usize,
    shared: usize,
}

impl Machine {
    pub fn of(ptx: &str, toolkit: &Toolkit, files: &mut Files) -> Self {
        let mut machine = Self::default();
        machine.note = machine.fill(ptx, toolkit, files).err().map(|why| why.to_string());
        machine
    }

    fn fill(&mut self, ptx: &str, toolkit: &Toolkit, files: &mut Files) -> Result<(), Unavailable> {
        let ptxas = toolkit.ptxas().map_err(|_| Unavailable::NoPtxas)?;
        let chip = ptx::chip(ptx).unwrap_or_default();
        let (numbered, origins) = ptx::with_one_file(ptx, files);
        let arguments = ["-v", "-lineinfo", "-arch", chip, process::INPUT, "-o", process::OUTPUT];
        let assembled = run(Command::new(&ptxas).args(arguments), numbered.as_bytes())?;
        self.entries = entries(&assembled.text());

        let beside = Some(ptxas.with_file_name("nvdisasm")).filter(|path| path.is_file());
        let nvdisasm = beside.or_else(|| which::which("nvdisasm").ok()).ok_or(Unavailable::NoDisassembler)?;
        let listed =
            run(Command::new(nvdisasm).args(["--print-code", "--print-line-info", process::INPUT]), &assembled.output)?;
        self.code = Some(Packed::of(&read(&String::from_utf8_lossy(&listed.output), &origins)));
        Ok(())
    }
}

/// Why the page has no machine code.
#[derive(Debug, thiserror::Error)]
enum Unavailable {
    #[error("Machine code, registers and spills need NVIDIA's ptxas, which was not found; see `kopt doctor`.")]
    NoPtxas,
    #[error(
        "Machine code needs NVIDIA's nvdisasm, which is neither beside ptxas nor on PATH; \
         its wheel is `nvidia-cuda-nvdisasm`."
    )]
    NoDisassembler,
    #[error("There is no machine code, since {0} failed: {1}")]
    Failed(String, String),
}

fn run(command: &mut Command, input: &[u8]) -> Result<Finished, Unavailable> {
    let program = Path::new(command.get_program()).file_name().unwrap_or_default().display().to_string();
    let finished =
        process::run(command, input).map_err(|error| Unavailable::Failed(program.clone(), error.to_string()))?;
    if finished.succeeded() {
        return Ok(finished);
    }
    Err(Unavailable::Failed(program, finished.text().trim().to_owned()))
}

/// Reads what `ptxas -v` prints.
fn entries(log: &str) -> Vec<Entry> {
    let entry = |text: &str| {
        // An entry's own figures come before those of the functions that it calls.
        let before = |words: &str| text.split_once(words)?.0.rsplit(' ').next()?.parse().ok();
        Some(Entry {
            name: text.split('\'').next()?.to_owned(),
            registers: before(" registers")?,
            spill_stores: before(" bytes spill stores").unwrap_or(0),
            spill_loads: before(" bytes spill loads").unwrap_or(0),
            stack: before(" bytes stack frame").unwrap_or(0),
            shared: before(" bytes smem").unwrap_or(0),
        })
    };
    let mut entries: Vec<_> = log.split("Compiling entry function '").skip(1).filter_map(entry).collect();
    entries.sort_by(|one, other| one.name.cmp(&other.name));
    entries
}

/// Keeps the labels and instructions of what nvdisasm prints.
fn read(text: &str, origins: &IndexSet<Origin>) -> Listing {
    let (mut listing, mut origin) = (Listing::default(), None);
    for line in text.lines().map(str::trim) {
        if let Some(number) = line.strip_prefix("//## File ").and_then(|rest| Some(rest.split_once(", line ")?.1)) {
            origin = strings::leading_number(number).and_then(|at| origins.get_index(at.checked_sub(1)?).copied());
        } else if let Some((_, instruction)) = line.strip_prefix("/*").and_then(|rest| rest.split_once("*/")) {
            // A function is padded with these.
            let code = instruction.trim().trim_end_matches([';', ' ']);
            if code != "NOP" {
                listing.push(&format!("  {code}"), origin);
            }
        } else if line.starts_with(".L_") {
            listing.push(line, None);
        } else if line.ends_with(':') && !line.starts_with('.') {
            origin = None;
            listing.push("", None);
            listing.push(line, None);
        }
    }
    listing
}
