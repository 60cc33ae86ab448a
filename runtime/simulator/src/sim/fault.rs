//! Why a launch stopped, and where.

use std::fmt;

use crate::ptx::Module;
use crate::ptx::syntax::Instruction;

/// What stopped a launch, or kept it from starting.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// What sort of fault it is.
    pub kind: FaultKind,
    /// What happened, without the place.
    pub message: String,
    /// The block that was running.
    pub block: Option<[u32; 3]>,
    /// The thread of that block.
    pub thread: Option<[u32; 3]>,
    /// The instruction's line in the PTX, from 1.
    pub ptx_line: Option<u32>,
    /// Where `.loc` says that the instruction came from.
    pub source: Option<Box<SourceLocation>>,
}

/// The sorts of [`Fault`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    /// The launch or its arguments do not fit the entry. Nothing ran.
    Launch,
    /// The PTX is invalid, or needs what the simulator lacks.
    Unsupported,
    /// An access outside its buffer or variable, or a store to memory that is read-only.
    OutOfBounds,
    /// An address that is no multiple of its access's size.
    Misaligned,
    /// A warp operation whose member mask is not the lanes that execute it, or a matrix instruction that the whole
    /// warp does not execute alike.
    MemberMask,
    /// A barrier that threads do not agree on, or that never opens.
    Barrier,
    /// A failed `assert`.
    Assert,
    /// `trap`, or a jump or call to nowhere.
    Trap,
    /// Calls nest too deeply, or a thread's local memory is too large.
    StackOverflow,
    /// A block ran past [`Options::step_limit`](super::Options::step_limit).
    StepLimit,
}

/// A place in the file that the PTX was compiled from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceLocation {
    /// The file, as `.file` names it.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1, or 0 if it is not known.
    pub column: u32,
}

impl Fault {
    pub(super) fn new(kind: FaultKind, message: String) -> Self {
        Self { kind, message, block: None, thread: None, ptx_line: None, source: None }
    }

    pub(super) fn at(mut self, module: &Module, instruction: Option<&Instruction>) -> Self {
        if let Some(Instruction { line, position, .. }) = instruction {
            self.ptx_line = Some(*line);
            let file = module.files.get(&position.file).filter(|_| position.line > 0).cloned();
            self.source = file.map(|file| SourceLocation { file, line: position.line, column: position.column }.into());
        }
        self
    }
}

/// The message, then the thread and the PTX line. The source location is left for the caller to put in front.
impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let id = |name, id: Option<[u32; 3]>| id.map(|[x, y, z]| format!("{name} ({x}, {y}, {z})"));
        let line = self.ptx_line.map(|line| format!("PTX line {line}"));
        let place: Vec<_> = [id("block", self.block), id("thread", self.thread), line].into_iter().flatten().collect();
        f.write_str(&self.message)?;
        if place.is_empty() { Ok(()) } else { write!(f, " [{}]", place.join(", ")) }
    }
}

impl std::error::Error for Fault {}

/// A fault of one lane, before the warp and instruction are added.
pub(super) struct Stop {
    pub kind: FaultKind,
    pub lane: usize,
    pub message: String,
    /// The instruction to blame, if it is not the one being executed.
    pub pc: Option<usize>,
}

impl Stop {
    #[cold]
    pub fn new(kind: FaultKind, lane: usize, message: impl Into<String>) -> Self {
        Self { kind, lane, message: message.into(), pc: None }
    }

    pub fn at(self, pc: usize) -> Self {
        Self { pc: self.pc.or(Some(pc)), ..self }
    }
}
