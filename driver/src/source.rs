//! The input.

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use crate::{
    Diagnostic,
    mlir::melior::ir::{
        Module,
        operation::{OperationLike, OperationPrintingFlags},
    },
};

/// A language that kopt reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Language {
    /// MLIR text or bytecode: `spmd`, `simt`, or upstream `gpu` kernels.
    Mlir,
    /// OpenCL C.
    #[cfg_attr(feature = "cli", value(name = "cl"))]
    OpenCl,
    /// LLVM IR or bitcode for nvptx64.
    Llvm,
    /// CUDA C++. Host code is ignored.
    Cuda,
}

impl Language {
    pub(crate) fn needs_clang(self) -> bool {
        matches!(self, Self::OpenCl | Self::Cuda)
    }

    /// The language that a file's extension stands for.
    pub(crate) fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "mlir" | "mlirbc" => Some(Self::Mlir),
            "cl" => Some(Self::OpenCl),
            "cu" => Some(Self::Cuda),
            "ll" | "bc" => Some(Self::Llvm),
            _ => None,
        }
    }
}

/// Kernels to compile.
#[derive(Clone, Debug)]
pub struct Source {
    pub(crate) language: Language,
    pub(crate) bytes: Vec<u8>,
    /// The name in diagnostics.
    pub(crate) name: String,
    /// The regular file that holds these same bytes.
    pub(crate) path: Option<PathBuf>,
    /// The sources that it is linked with. None of them has any of its own.
    pub(crate) others: Vec<Source>,
}

impl Source {
    /// Source in memory. Diagnostics call it `<stdin>`.
    pub fn text(text: impl Into<Vec<u8>>, language: Language) -> Self {
        let mut bytes = text.into();
        if bytes.starts_with(BYTE_ORDER_MARK) {
            bytes.drain(..BYTE_ORDER_MARK.len());
        }
        Self { language, bytes, name: UNNAMED.to_owned(), path: None, others: Vec::new() }
    }

    /// A copy of a module, with its locations. It holds nothing of the module's context, so any thread may compile it.
    pub fn module(module: &Module<'_>) -> Self {
        let text =
            module.as_operation().to_string_with_flags(OperationPrintingFlags::new().enable_debug_info(true, false));
        Self::text(text.expect("MLIR escapes what is not ASCII"), Language::Mlir).named("<module>")
    }

    /// The same source, under this name in diagnostics and line tables. A file keeps its own name in OpenCL C and CUDA C++.
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// This source and another, in any language, to be compiled as one module.
    ///
    /// ```
    /// use kopt::{Language, Options, Source};
    ///
    /// let kernel = Source::text("int twice(int); kernel void k(global int *x) { *x = twice(*x); }", Language::OpenCl);
    /// let library = Source::text("int twice(int x) { return 2 * x; }", Language::OpenCl);
    /// let compilation = kopt::compile(&kernel.linked_with(library), &Options::default()).accepted()?;
    /// assert!(compilation.ptx().is_some_and(|ptx| !ptx.contains("call")));
    /// # Ok::<(), kopt::Refusal>(())
    /// ```
    #[must_use]
    pub fn linked_with(mut self, other: Self) -> Self {
        self.others.extend(other.parts());
        self
    }

    /// Itself and those that it is linked with, each alone.
    pub(crate) fn parts(mut self) -> Vec<Self> {
        let others = std::mem::take(&mut self.others);
        [self].into_iter().chain(others).collect()
    }

    /// The text for clang if it has no file, with a directive that gives it its name.
    pub(crate) fn for_clang(&self) -> Vec<u8> {
        let name = self.name.replace('\\', "\\\\").replace('"', "\\\"").replace(char::is_control, " ");
        let directive = if self.name == UNNAMED { String::new() } else { format!("#line 1 \"{name}\"\n") };
        [directive.as_bytes(), &self.bytes].concat()
    }

    pub(crate) fn is_binary(&self) -> bool {
        [b"ML\xefR", b"BC\xc0\xde", b"\xde\xc0\x17\x0b"].iter().any(|magic| self.bytes.starts_with(*magic))
    }

    /// Whether its reader is one that is known to crash on damaged input.
    pub(crate) fn may_crash_reader(&self) -> bool {
        self.language == Language::Llvm
            || self.is_binary()
            || self.says("dl_spec")
            || self.others.iter().any(Self::may_crash_reader)
    }

    pub(crate) fn says(&self, word: &str) -> bool {
        self.bytes.windows(word.len()).any(|window| window == word.as_bytes())
    }

    pub(crate) fn check_size(&self) -> Result<(), Diagnostic> {
        if self.bytes.len() <= MAX_BYTES {
            return Ok(());
        }
        Err(Diagnostic::error(format!("the input is larger than {} MB", MAX_BYTES >> 20)))
    }

    /// Reads a stream, but no more of it than shows that it is too large.
    pub(crate) fn read(stream: impl Read, language: Language) -> io::Result<Self> {
        let mut bytes = Vec::new();
        stream.take((BYTE_ORDER_MARK.len() + MAX_BYTES + 1) as u64).read_to_end(&mut bytes)?;
        Ok(Self::text(bytes, language))
    }

    /// Reads a file.
    pub fn file(path: impl AsRef<Path>, language: Language) -> io::Result<Self> {
        let path = path.as_ref();
        let text = Self::read(File::open(path)?, language)?;
        Ok(Self { name: path.display().to_string(), path: path.is_file().then(|| path.to_owned()), ..text })
    }
}

const MAX_BYTES: usize = 64 << 20;

const UNNAMED: &str = "<stdin>";

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
