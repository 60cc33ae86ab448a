//! A dump's first line: its step, the options that made it, and what is left of its stage.
//!
//! Later stages are not listed. They come from the release that resumes the dump, so an old dump gets any pass that
//! has become necessary since.

use kopt_dialects::Invocation;
use serde::{Deserialize, Serialize};

use super::StepName;
use crate::{Chip, Diagnostic, Options, Pipeline, pipelines::Stage};

const MARK: &str = " kopt dump ";
const FORMAT: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Header {
    format: u32,
    pub step: String,
    pub options: Settings,
    stage: Pipeline,
    rest: Vec<String>,
}

/// The options that shape the code. What was not given is not written.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Settings {
    chip: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ptx_version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fp: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    plan: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    line_tables: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    host: bool,
    /// The flags of the front ends. They have done their work, or are in a pass's own options.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    input: Vec<String>,
}

impl Settings {
    pub fn new(options: &Options, chip: Chip) -> Self {
        let switches = [
            (options.bare_pointers, "--bare-ptr"),
            (options.whole_program, "--whole-program"),
            (options.tf32, "--tf32"),
        ];
        let input = (options.clang_arguments.iter().map(|word| word.to_string_lossy().into_owned()))
            .chain(options.module.iter().map(|name| format!("--module={name}")))
            .chain(switches.into_iter().filter(|(is_on, _)| *is_on).map(|(_, flag)| flag.to_owned()));
        Self {
            chip: Some(chip.to_string()),
            ptx_version: options.ptx_version.map(|version| version.to_string()),
            fp: options.fp.map(|mode| mode.to_string()),
            plan: options.plan,
            line_tables: options.line_tables,
            host: options.pipeline == Pipeline::SpmdToHost,
            input: input.collect(),
        }
    }

    /// Fills in what `given` leaves open.
    pub fn apply(&self, given: &Options) -> Result<Options, Diagnostic> {
        fn read<T: std::str::FromStr<Err: Into<String>>>(text: &Option<String>) -> Result<Option<T>, Diagnostic> {
            text.as_deref().map(|text| text.parse().map_err(Diagnostic::error)).transpose()
        }
        let mut options = given.clone();
        options.fp = read(&self.fp)?;
        if given.fp.is_some() && given.fp != options.fp {
            return Err(Diagnostic::error("this dump was made with another --fp, which cannot change now"));
        }
        options.chip = given.chip.or(read(&self.chip)?);
        options.ptx_version = given.ptx_version.or(read(&self.ptx_version)?);
        options.plan |= self.plan;
        options.line_tables |= self.line_tables;
        if self.host && given.pipeline == Pipeline::default() {
            options.pipeline = Pipeline::SpmdToHost;
        }
        Ok(options)
    }
}

impl Header {
    pub fn new(step: String, rest: &Stage, options: Settings) -> Self {
        let passes = rest.passes.iter().map(ToString::to_string).collect();
        Self { format: FORMAT, step, options, stage: rest.goal, rest: passes }
    }

    /// What is left of the stage.
    pub fn rest(&self) -> Stage {
        Stage::new(self.stage, self.rest.iter().cloned().map(Invocation::Text).collect())
    }

    /// As a comment that starts with `comment`.
    pub fn line(&self, comment: &str) -> String {
        format!("{comment}{MARK}{}\n", serde_json::to_string(self).expect("it has only strings and numbers"))
    }

    fn json(file: &[u8]) -> Option<&[u8]> {
        let line = file.split(|&byte| byte == b'\n').next()?;
        let json = line.strip_prefix(b"//").or(line.strip_prefix(b";"))?.strip_prefix(MARK.as_bytes())?;
        json.starts_with(b"{").then_some(json)
    }

    pub fn is_in(file: &[u8]) -> bool {
        Self::json(file).is_some()
    }

    /// The header of a file, if it is a dump.
    pub fn read(file: &[u8]) -> Result<Option<Self>, Diagnostic> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let Some(json) = Self::json(file) else { return Ok(None) };
        let broken = |error| Diagnostic::error(format!("the dump's first line is damaged: {error}"));
        match serde_json::from_slice(json).map_err(broken)? {
            Version { format: FORMAT } => serde_json::from_slice(json).map(Some).map_err(broken),
            Version { format } => Err(Diagnostic::error(format!("a later kopt made this dump, in format {format}"))),
        }
    }

    pub fn step(&self) -> StepName {
        StepName::new(&self.step)
    }
}
