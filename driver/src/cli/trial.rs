//! The far end of [isolation](crate::isolation): reads standard input within limits, and says that it survived.

use std::{fs, io};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::{Stop, arguments::Arguments, file_error::FileError, output, process};
use crate::{
    Language, Source,
    contexts::ContextPool,
    isolation::{self, ACCEPTED, REFUSED, TRIAL},
    job::{Extras, Job},
};

/// The memory that reading may take, beyond what the process has by then.
const BYTES: u64 = 768 << 20;
const BYTES_PER_INPUT_BYTE: u64 = 500;

/// Makes the trial, if the process was started for one.
pub(super) fn run() -> Option<Result<(), Stop>> {
    (process::words().nth(1)? == TRIAL).then(|| {
        let arguments = Arguments::from_words(process::words().skip(1));
        let source =
            Source::read(io::stdin(), arguments.language.unwrap_or(Language::Mlir)).map_err(FileError::Stdin)?;
        let (contexts, options) = (ContextPool::default(), arguments.options());
        let compilation = Job::execute(&contexts, &source, &options, Extras::default(), |job| {
            confine(&source);
            job.only_read()
        });
        Ok(output::write(None, if compilation.output.is_some() { ACCEPTED } else { REFUSED })?)
    })
}

fn confine(source: &Source) {
    let bytes = data_bytes().map(|used| used + BYTES + source.bytes.len() as u64 * BYTES_PER_INPUT_BYTE);
    for (resource, most) in
        [(Resource::Core, Some(0)), (Resource::Cpu, Some(isolation::seconds(source))), (Resource::Data, bytes)]
    {
        let old = getrlimit(resource);
        // Lowering a limit cannot fail.
        _ = setrlimit(resource, Rlimit { current: old.current.into_iter().chain(most).min(), ..old });
    }
}

/// What counts against the limit on data.
fn data_bytes() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes: u64 = status.split_once("VmData:")?.1.split_whitespace().next()?.parse().ok()?;
    Some(kilobytes << 10)
}
