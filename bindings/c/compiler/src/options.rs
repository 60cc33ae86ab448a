//! Reads `kopt_compile`'s options, which are spelled as on the command line, into their typed fields.

use std::{ffi::OsStr, path::Path};

use kopt::{Cache, Options, Pipeline, is_clang_flag};
use lexopt::{Error, Parser, prelude::*};

pub(crate) fn read(words: &[&OsStr]) -> Result<Options, Error> {
    let (for_clang, own): (Vec<&OsStr>, Vec<_>) =
        words.iter().partition(|word| word.to_str().is_some_and(is_clang_flag));
    let (mut options, mut parser) = (Options::default(), Parser::from_args(own));
    while let Some(argument) = parser.next()? {
        match argument {
            Long("pipeline") => options.pipeline = parser.value()?.parse_with(pipeline)?,
            Long("chip") => options.chip = Some(parser.value()?.parse()?),
            Long("ptx-version") => options.ptx_version = Some(parser.value()?.parse()?),
            Long("fp") => options.fp = Some(parser.value()?.parse()?),
            Long("tf32") => options.tf32 = true,
            Short(flag @ ('D' | 'I')) => options.clang_arguments.extend([format!("-{flag}").into(), parser.value()?]),
            Long("header") => {
                let value = parser.value()?.string()?;
                let (name, text) = value.split_once('=').ok_or("--header takes NAME=TEXT")?;
                options.headers.push((name.into(), text.into()));
            }
            Short('g') => options.line_tables = true,
            Short('j') => options.threads = parser.value()?.parse()?,
            Long("module") => options.module = Some(parser.value()?.string()?),
            Long("kernel") => options.kernels.push(parser.value()?.string()?),
            Long("keep-going") => options.keep_going = true,
            Long("max-registers") => options.max_registers = Some(parser.value()?.parse()?),
            Long("relocatable") => options.relocatable = true,
            Long("whole-program") => options.whole_program = true,
            Long("multiprocessors") => options.multiprocessors = Some(parser.value()?.parse()?),
            Long("bare-ptr") => options.bare_pointers = true,
            Long("plan") => options.plan = true,
            Long("rule") => options.rules.push(parser.value()?.parse()?),
            Long("remarks") => options.remarks = true,
            Long("start-after") => options.start_after = Some(parser.value()?.string()?),
            Long("stop-after") => options.stop_after = Some(parser.value()?.string()?),
            Long("verify-each") => options.verify_each = true,
            Long("mlir-print-debuginfo") => options.locations = true,
            Long("cuda-home") => options.cuda_home = Some(parser.value()?.into()),
            Long("clang") => options.clang = Some(parser.value()?.into()),
            Long("libclc") => options.libclc = Some(parser.value()?.into()),
            Long("isolate") => options.isolation = Some(parser.value()?.into()),
            Long("cache") => {
                let cache = Cache::from_environment(parser.optional_value().as_ref().map(Path::new));
                options.cache = Some(cache.map_err(|error| Error::Custom(error.into()))?);
            }
            _ => return Err(argument.unexpected()),
        }
    }
    options.clang_arguments.extend(for_clang.into_iter().map(OsStr::to_owned));
    Ok(options)
}

fn pipeline(name: &str) -> serde_json::Result<Pipeline> {
    serde_json::from_value(name.into())
}
