//! Reads the keywords of `kopt.compile` into the library's options.

use std::{collections::BTreeMap, ffi::OsString, fmt::Display, path::PathBuf, str::FromStr};

use kopt::{Cache, Options, is_clang_flag};
use pyo3::{
    exceptions::{PyTypeError, PyValueError},
    prelude::*,
    types::PyDict,
};

use crate::gpu::Gpu;

pub(crate) fn read(keywords: &Bound<'_, PyDict>) -> PyResult<Options> {
    let mut options = Options::default();
    for (name, value) in keywords.iter().filter(|(_, value)| !value.is_none()) {
        let (name, py) = (name.extract::<String>()?, keywords.py());
        set(&mut options, &name, &value)
            .map_err(|error| PyErr::from_type(error.get_type(py), format!("{name}: {}", error.value(py))))?;
    }
    Ok(options)
}

fn set(options: &mut Options, name: &str, value: &Bound<'_, PyAny>) -> PyResult<()> {
    match name {
        "chip" if value.eq("native")? => options.chip = Some(parse(&value.py().detach(Gpu::current)?.device.chip)?),
        "chip" => options.chip = Some(parse(value.extract()?)?),
        "ptx_version" => options.ptx_version = Some(parse(value.extract()?)?),
        "fp" => options.fp = Some(parse(value.extract()?)?),
        "defines" => add_for_clang(options, "-D", value.extract()?),
        "includes" => {
            add_for_clang(options, "-I", value.extract::<Vec<PathBuf>>()?.into_iter().map(Into::into).collect())
        }
        "headers" => options.headers = value.extract::<BTreeMap<_, _>>()?.into_iter().collect(),
        "std" => {
            let standard: &str = value.extract()?;
            let flag = if standard.to_ascii_uppercase().starts_with("CL") { "-cl-std" } else { "-std" };
            options.clang_arguments.push(clang_flag(format!("{flag}={standard}"))?);
        }
        "clang_flags" => {
            for flag in value.extract::<Vec<String>>()? {
                options.clang_arguments.push(clang_flag(flag)?);
            }
        }
        "module" => options.module = value.extract()?,
        "kernels" => options.kernels = value.extract()?,
        "keep_going" => options.keep_going = value.extract()?,
        "max_registers" => match value.extract::<i64>()? {
            count @ 1..=255 => options.max_registers = Some(count as u32),
            count => return Err(invalid(format_args!("{count} is not from 1 to 255"))),
        },
        "relocatable" => options.relocatable = value.extract()?,
        "whole_program" => options.whole_program = value.extract()?,
        "tf32" => options.tf32 = value.extract()?,
        "bare_ptr" => options.bare_pointers = value.extract()?,
        "plan" => options.plan = value.extract()?,
        "rules" => {
            options.rules = value.extract::<Vec<String>>()?.iter().map(|rule| parse(rule)).collect::<PyResult<_>>()?;
        }
        "line_tables" => options.line_tables = value.extract()?,
        "verify_each" => options.verify_each = value.extract()?,
        "threads" => options.threads = value.extract()?,
        "cuda_home" => options.cuda_home = value.extract()?,
        "clang" => options.clang = value.extract()?,
        "libclc" => options.libclc = value.extract()?,
        "isolate" => options.isolation = value.extract()?,
        "cache" => options.cache = cache(value)?,
        _ => return Err(PyTypeError::new_err("there is no such option")),
    }
    Ok(())
}

fn cache(value: &Bound<'_, PyAny>) -> PyResult<Option<Cache>> {
    let folder = match value.extract::<bool>() {
        Ok(false) => return Ok(None),
        Ok(true) => None,
        Err(_) => Some(value.extract::<PathBuf>()?),
    };
    match Cache::from_environment(folder.as_deref()) {
        // The cache is on by default, so a process with no home must still compile.
        Err(kopt::CacheError::NoFolder) => Ok(None),
        outcome => outcome.map(Some).map_err(invalid),
    }
}

fn add_for_clang(options: &mut Options, flag: &str, values: Vec<OsString>) {
    options.clang_arguments.extend(values.into_iter().flat_map(|value| [flag.into(), value]));
}

fn clang_flag(flag: String) -> PyResult<OsString> {
    if is_clang_flag(&flag) {
        return Ok(flag.into());
    }
    Err(invalid(format_args!("'{flag}' is none of -cl-*, -std=, -U, -w and -W…")))
}

fn parse<T: FromStr<Err: Display>>(text: &str) -> PyResult<T> {
    text.parse().map_err(invalid)
}

fn invalid(cause: impl Display) -> PyErr {
    PyValueError::new_err(cause.to_string())
}
