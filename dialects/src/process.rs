//! Running an external tool, safely inside any host process.

use std::{
    fmt,
    fs::File,
    io::{self, Read, Seek, Write},
    os::fd::AsRawFd,
    path::PathBuf,
    process::{Command, ExitStatus},
};

use rustix::{
    fs::{MemfdFlags, memfd_create},
    io::Errno,
};

/// How a tool names its standard input, where it wants a file's name.
pub const INPUT: &str = "/proc/self/fd/0";

/// How a tool names its standard output.
pub const OUTPUT: &str = "/proc/self/fd/1";

/// A tool or library that cannot be used. It displays as the end of the sentence "… needs".
#[derive(Debug)]
pub struct MissingTool {
    tool: String,
    cause: Option<String>,
    cure: Option<String>,
}

impl MissingTool {
    /// This tool is missing.
    pub fn new(tool: impl Into<String>) -> Self {
        Self { tool: tool.into(), cause: None, cure: None }
    }

    /// With a clause that says why, such as "which is not on PATH".
    pub fn because(self, cause: impl Into<String>) -> Self {
        Self { cause: Some(cause.into()), ..self }
    }

    /// With what the user can do.
    pub fn cure(self, cure: impl Into<String>) -> Self {
        Self { cure: Some(cure.into()), ..self }
    }
}

impl fmt::Display for MissingTool {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.tool)?;
        self.cause.iter().try_for_each(|cause| write!(formatter, ", {cause}"))?;
        self.cure.iter().try_for_each(|cure| write!(formatter, "; {cure}"))
    }
}

impl std::error::Error for MissingTool {}

/// What a tool left.
pub struct Finished {
    /// Its standard output.
    pub output: Vec<u8>,
    /// Its standard error.
    pub messages: Vec<u8>,
    /// Its exit status. That is lost if the host ignores `SIGCHLD`, or reaps every child itself.
    pub status: Option<ExitStatus>,
}

impl Finished {
    /// Whether it wrote its output and is not known to have failed.
    pub fn succeeded(&self) -> bool {
        !self.output.is_empty() && self.status.is_none_or(|status| status.success())
    }

    /// Its standard error as text.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.messages).into_owned()
    }
}

/// Runs a tool on `input`. Its three streams are files with no name, so it may seek in them, no process that the host
/// starts meanwhile can hold them open as it could a pipe, and an interrupt leaves nothing behind.
pub fn run(command: &mut Command, input: &[u8]) -> io::Result<Finished> {
    let [mut stdin, stdout, stderr] = [unnamed()?, unnamed()?, unnamed()?];
    stdin.write_all(input)?;
    stdin.rewind()?;
    let mut child = command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
    let status = match child.wait() {
        Err(error) if Errno::from_io_error(&error) == Some(Errno::CHILD) => None,
        status => Some(status?),
    };
    Ok(Finished { output: contents(stdout)?, messages: contents(stderr)?, status })
}

/// A file with no name, which the tools that start while it lives can read.
pub struct SharedFile(File);

impl SharedFile {
    /// One that holds these bytes.
    pub fn new(bytes: &[u8]) -> io::Result<Self> {
        let mut file = File::from(memfd_create("kopt", MemfdFlags::empty())?);
        file.write_all(bytes).map(|()| Self(file))
    }

    /// How a tool names it.
    pub fn path(&self) -> PathBuf {
        format!("/proc/self/fd/{}", self.0.as_raw_fd()).into()
    }
}

fn unnamed() -> io::Result<File> {
    Ok(memfd_create("kopt", MemfdFlags::CLOEXEC)?.into())
}

fn contents(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes).map(|_| bytes)
}
