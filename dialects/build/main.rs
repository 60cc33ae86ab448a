//! Generates the dialects' C++ and Rust from TableGen, and compiles the C++ with the bridge.

mod records;
mod rust;

use std::{
    env,
    error::Error,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use kopt_preflight::{BIN_DIR, CXX_FLAGS, INCLUDE_DIR};

use self::records::Records;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Runs one of the TableGen tools on a file of `tablegen/`, and returns what it prints.
fn tablegen(tool: &str, file: &str, options: &[&str]) -> Result<Vec<u8>> {
    let mut command = Command::new(Path::new(BIN_DIR).join(tool));
    command.arg(format!("tablegen/{file}.td")).args(["-I", "tablegen", "-I", INCLUDE_DIR]).args(options);
    let output = command.output().map_err(|error| format!("{tool}: {error}"))?;
    if !output.status.success() {
        eprintln!("{}", String::from_utf8_lossy(&output.stderr));
        return Err(format!("{tool} failed on {file}.td").into());
    }
    Ok(output.stdout)
}

fn generate_cpp(out: &Path) -> Result<()> {
    for (part, suffix) in [("decls", "h"), ("defs", "cpp")] {
        let enums = tablegen("mlir-tblgen", "Enums", &[&format!("-gen-enum-{part}")])?;
        fs::write(out.join(format!("Enums.{suffix}.inc")), enums)?;
        for dialect in ["Spmd", "Simt"] {
            let only = format!("-dialect={}", dialect.to_lowercase());
            for (action, file) in [("op", "Ops"), ("typedef", "Types"), ("dialect", "Dialect")] {
                let code = tablegen("mlir-tblgen", dialect, &[&format!("-gen-{action}-{part}"), &only])?;
                fs::write(out.join(format!("{dialect}{file}.{suffix}.inc")), code)?;
            }
        }
    }
    Ok(())
}

fn generate_rust(out: &Path) -> Result<()> {
    let read =
        |file| -> Result<_> { Ok(Records(serde_json::from_slice(&tablegen("llvm-tblgen", file, &["--dump-json"])?)?)) };
    let (upstream, spmd, simt) = (read("Upstream")?, read("Spmd")?, read("Simt")?);
    let ops: Vec<_> = [&upstream, &spmd, &simt].into_iter().flat_map(Records::operations).collect();
    let keywords: Vec<_> = spmd.keywords().into_iter().chain([upstream.predicate()]).collect();
    fs::write(out.join("kinds.rs"), rust::kinds(&ops, &spmd.kind_traits()))?;
    fs::write(out.join("keywords.rs"), rust::keywords(&keywords))?;
    Ok(fs::write(out.join("ops.rs"), rust::views(&ops, &keywords))?)
}

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=cpp");
    println!("cargo::rerun-if-changed=tablegen");
    // kopt-builders reads the same definitions.
    println!("cargo::metadata=tablegen={}/tablegen", env::var("CARGO_MANIFEST_DIR")?);

    let out = PathBuf::from(env::var("OUT_DIR")?);
    generate_rust(&out)?;
    generate_cpp(&out)?;
    let sources = ["dialects", "bridge", "queries", "registry"].map(|name| format!("cpp/{name}.cpp"));
    cc::Build::new()
        .cpp(true)
        .flags(CXX_FLAGS.split('\t'))
        .include(&out)
        .warnings(false)
        .files(sources)
        .compile("kopt-mlir");
    Ok(())
}
