//! Generates the dialects' C++ from TableGen, and compiles it with the bridge.

use std::{env, error::Error, path::PathBuf, process::Command};

fn run(command: &mut Command) -> Result<String, Box<dyn Error>> {
    let program = command.get_program().display().to_string();
    let output = command.output().map_err(|error| format!("{program}: {error}"))?;
    if !output.status.success() {
        eprintln!("{}", String::from_utf8_lossy(&output.stderr));
        return Err(format!("{program} failed").into());
    }
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=cpp");
    println!("cargo::rerun-if-changed=tablegen");
    // kopt-builders reads the same definitions.
    println!("cargo::metadata=tablegen={}/tablegen", env::var("CARGO_MANIFEST_DIR")?);

    let config = PathBuf::from(kopt_preflight::LLVM_CONFIG);
    let tools = PathBuf::from(run(Command::new(&config).arg("--bindir"))?);
    let includes = run(Command::new(&config).arg("--includedir"))?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let generate = |source: &str, options: &[&str], target: String| {
        let mut tblgen = Command::new(tools.join("mlir-tblgen"));
        tblgen.arg(format!("tablegen/{source}.td")).args(["-I", "tablegen", "-I", &includes]).args(options);
        run(tblgen.arg("-o").arg(out.join(target)))
    };

    for (part, suffix) in [("decls", "h"), ("defs", "cpp")] {
        generate("Enums", &[&format!("-gen-enum-{part}")], format!("Enums.{suffix}.inc"))?;
        for dialect in ["Spmd", "Simt"] {
            let only = format!("-dialect={}", dialect.to_lowercase());
            for (action, file) in [("op", "Ops"), ("typedef", "Types"), ("dialect", "Dialect")] {
                generate(dialect, &[&format!("-gen-{action}-{part}"), &only], format!("{dialect}{file}.{suffix}.inc"))?;
            }
        }
    }

    let mut build = cc::Build::new();
    build.cpp(true).std("c++17").flag("-fno-exceptions").flag("-isystem").flag(&includes).include(&out).warnings(false);
    // MLIR's headers must see the settings that its libraries were built with.
    if run(Command::new(&config).arg("--assertion-mode"))? == "OFF" {
        build.define("NDEBUG", None);
    }
    if run(Command::new(&config).arg("--has-rtti"))? == "NO" {
        build.flag("-fno-rtti");
    }
    let sources = ["dialects", "bridge", "guard", "registry", "convergence", "codegen", "opencl", "read"];
    build.files(sources.map(|name| format!("cpp/{name}.cpp"))).compile("kopt-mlir");
    Ok(())
}
