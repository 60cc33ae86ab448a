//! Reads PTX text: its entries and their parameters for any launcher, and its instructions for the simulator.

mod body;
mod expression;
mod lexer;
mod parser;
mod shared;
pub(crate) mod syntax;
pub(crate) mod types;
mod variable;

use std::fmt;

use rustc_hash::FxHashMap;

use syntax::{Function, Variable};

/// A PTX file. Instructions are only split into words here, so one that the simulator lacks is no error yet.
#[derive(Debug, Default)]
pub struct Module {
    entries: Vec<Entry>,
    pub(crate) functions: FxHashMap<String, Function>,
    pub(crate) variables: FxHashMap<String, Variable>,
    pub(crate) aliases: FxHashMap<String, String>,
    /// The source files that `.loc` refers to.
    pub(crate) files: FxHashMap<u32, String>,
}

impl Module {
    /// Reads a module with 64-bit addresses.
    pub fn parse(text: &str) -> Result<Self, Error> {
        parser::parse(text)
    }

    /// The entries, in the order of the text.
    pub fn entries(&self) -> std::slice::Iter<'_, Entry> {
        self.entries.iter()
    }

    /// The entry of this name.
    pub fn entry(&self, name: &str) -> Option<&Entry> {
        self.entries().find(|entry| entry.name == name)
    }
}

/// A kernel that can be launched.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// The name to launch it by.
    pub name: String,
    /// Its parameters, in order.
    pub parameters: Vec<Parameter>,
    /// The only block that it may be launched with (`.reqntid`).
    pub required_block: Option<[u32; 3]>,
    /// A block whose number of threads no launch may exceed (`.maxntid`).
    pub maximum_block: Option<[u32; 3]>,
    /// The size of the shared variables that it and its callees name.
    pub static_shared_bytes: u64,
}

/// One parameter of an entry.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name in the PTX.
    pub name: String,
    /// Its size in bytes.
    pub size: usize,
    /// Its alignment in bytes.
    pub align: usize,
    /// How it is declared.
    pub kind: ParameterKind,
    /// Whether it is marked `.ptr`. Compilers often leave that off a pointer.
    pub pointer: bool,
}

/// The declared type of a parameter. Compilers declare signed integers as unsigned, and some floats as bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParameterKind {
    /// `.u8` to `.u64`.
    Unsigned,
    /// `.s8` to `.s64`.
    Signed,
    /// `.b8` to `.b128`.
    Bits,
    /// `.f16`, `.f32` or `.f64`.
    Float,
    /// An array: a struct or vector passed by value.
    Array,
}

/// Why a text is not PTX.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    /// The line, from 1.
    pub line: u32,
    /// What is wrong there.
    pub message: String,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PTX line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for Error {}
