//! The input.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

/// A language that kopt reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Language {
    /// MLIR text or bytecode: `spmd`, `simt`, or upstream `gpu` kernels.
    Mlir,
    /// OpenCL C.
    #[value(name = "cl")]
    OpenCl,
    /// LLVM IR or bitcode for nvptx64.
    Llvm,
}

impl Language {
    /// The language that a file's extension stands for.
    pub(crate) fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "mlir" | "mlirbc" => Some(Self::Mlir),
            "cl" => Some(Self::OpenCl),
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
}

impl Source {
    /// Source in memory. Diagnostics call it `<stdin>`.
    pub fn text(text: impl Into<Vec<u8>>, language: Language) -> Self {
        let mut bytes = text.into();
        if bytes.starts_with(BYTE_ORDER_MARK) {
            bytes.drain(..BYTE_ORDER_MARK.len());
        }
        Self { language, bytes, name: "<stdin>".to_owned(), path: None }
    }

    /// Reads a file.
    pub fn file(path: impl AsRef<Path>, language: Language) -> io::Result<Self> {
        let path = path.as_ref();
        let text = Self::text(fs::read(path)?, language);
        Ok(Self { name: path.display().to_string(), path: path.is_file().then(|| path.to_owned()), ..text })
    }
}

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
