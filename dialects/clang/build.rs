//! Compiles the bridge to clang, links clang's libraries, and embeds its headers and libclc.

use std::{
    env,
    error::Error,
    fmt::Write,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use kopt_preflight::{BIN_DIR, CXX_FLAGS};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The front end and the driver, with what they call.
const LIBRARIES: &str = "CodeGen Frontend Driver Options Parse Serialization Sema APINotes AnalysisLifetimeSafety \
    Analysis ASTMatchers Edit AST Lex Basic Support";

/// The functions that clang calls for memory and text, and those of `cpp/budget.cpp` that it is to call instead.
const COUNTED: &[(&str, &str)] = &[
    ("_Znwm", "koptClangNew"),
    ("_Znam", "koptClangNewArray"),
    ("_ZdlPvm", "koptClangDelete"),
    ("_ZdaPvm", "koptClangDeleteArray"),
    ("_ZN4llvm15allocate_bufferEmm", "koptClangAllocate"),
    ("_ZN4llvm17deallocate_bufferEPvmm", "koptClangDeallocate"),
    ("_ZN4llvm15SmallVectorBaseIjE8grow_podEPvmm", "koptClangGrowSmall"),
    ("_ZN4llvm15SmallVectorBaseImE8grow_podEPvmm", "koptClangGrowLarge"),
    ("_ZN4llvm15SmallVectorBaseIjE13mallocForGrowEPvmmRm", "koptClangGrowObjects"),
    ("_ZN4llvm11raw_ostream5writeEPKcm", "koptClangWrite"),
];

/// How the names of the headers for other processors and languages start.
const FOREIGN_HEADERS: &str = "__clang_hip __clang_spirv altivec amdgpu andes hexagon htm hvx larch lasx lsx msa \
    riscv s390 sifive spirv vecintrin velintrin wasm llvm_ openmp_ ppc_ zos_ profile xray sanitizer fuzzer orc module.";

/// Links a copy of each library, in which the [`COUNTED`] calls are renamed.
fn link_libraries(prefix: &Path, out: &Path) -> Result<()> {
    for library in LIBRARIES.split_whitespace() {
        let original = prefix.join(format!("lib/libclang{library}.a"));
        let mut command = Command::new(Path::new(BIN_DIR).join("llvm-objcopy"));
        command.args(COUNTED.iter().map(|(old, new)| format!("--redefine-sym={old}={new}")));
        if !command.arg(&original).arg(out.join(format!("libkopt-clang{library}.a"))).status()?.success() {
            return Err(format!("kopt needs clang's static libraries, but cannot copy {}", original.display()).into());
        }
        println!("cargo::rustc-link-lib=static=kopt-clang{library}");
    }
    Ok(())
}

/// The headers under `folder`, by their names in an `#include`.
fn list_headers(root: &Path, folder: &Path, names: &mut Vec<String>) -> Result<()> {
    let is_arm = env::var("CARGO_CFG_TARGET_ARCH")? == "aarch64";
    for entry in fs::read_dir(folder).map_err(|error| format!("clang's headers, {}: {error}", folder.display()))? {
        let path = entry?.path();
        let name = path.strip_prefix(root)?.to_string_lossy().into_owned();
        if FOREIGN_HEADERS.split_whitespace().chain((!is_arm).then_some("arm")).any(|start| name.starts_with(start)) {
            continue;
        }
        if path.is_dir() { list_headers(root, &path, names)? } else { names.push(name) }
    }
    Ok(())
}

fn embed_headers(prefix: &Path, out: &Path) -> Result<()> {
    let (root, mut names) = (prefix.join("lib/clang/22/include"), Vec::new());
    list_headers(&root, &root, &mut names)?;
    names.sort();
    let mut table = String::new();
    for name in names {
        writeln!(table, "({name:?}, include_bytes!({:?})),", root.join(&name))?;
    }
    Ok(fs::write(out.join("headers.rs"), format!("&[{table}]"))?)
}

fn embed_libclc(prefix: &Path, out: &Path) -> Result<()> {
    let folders = [prefix.join("share/clc"), "/usr/lib/clc".into(), "/usr/lib64/clc".into(), "/usr/share/clc".into()];
    let found = folders.map(|folder| folder.join("nvptx64--.bc")).into_iter().find(|file| file.is_file());
    let code = found.map_or("None".to_owned(), |file| format!("Some(include_bytes!({file:?}))"));
    Ok(fs::write(out.join("libclc.rs"), code)?)
}

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=cpp");
    let sources = ["budget", "driver", "files", "frontend"].map(|name| format!("cpp/{name}.cpp"));
    // The linker may take these files' copies of clang's inline functions, so they are optimised in any build.
    cc::Build::new()
        .cpp(true)
        .flags(CXX_FLAGS.split('\t'))
        .opt_level(2)
        .warnings(false)
        .files(sources)
        .compile("kopt-clang");
    let (prefix, out) = (Path::new(BIN_DIR).join(".."), PathBuf::from(env::var("OUT_DIR")?));
    link_libraries(&prefix, &out)?;
    embed_libclc(&prefix, &out)?;
    embed_headers(&prefix, &out)
}
