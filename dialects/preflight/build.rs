//! Checks that the LLVM which the bindings will pick is version 22, with MLIR and all that it links.

use std::{
    env,
    ffi::OsStr,
    path::{Path, PathBuf},
    process::Command,
};

/// mlir-sys reads the first, and tblgen the second.
const PREFIXES: [&str; 2] = ["MLIR_SYS_220_PREFIX", "TABLEGEN_220_PREFIX"];

const PACKAGES: &str = "libmlir-22-dev mlir-22-tools llvm-22-dev libclang-22-dev libpolly-22-dev \
    libzstd-dev zlib1g-dev libxml2-dev libffi-dev g++";

fn ask(program: impl AsRef<OsStr>, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program).args(arguments).output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn llvm_config(variable: &str) -> Result<PathBuf, String> {
    let (config, origin) = match env::var_os(variable) {
        Some(prefix) => (Path::new(&prefix).join("bin/llvm-config"), format!("from {variable}")),
        None => ("llvm-config".into(), format!("on PATH, as {variable} is not set")),
    };
    match ask(&config, &["--version"]) {
        Some(version) if version.starts_with("22.") => Ok(config),
        Some(version) => Err(format!("{} ({origin}) is version {version}", config.display())),
        None => Err(format!("there is no {} ({origin})", config.display())),
    }
}

fn check() -> Result<PathBuf, String> {
    let config = llvm_config(PREFIXES[0])?;
    llvm_config(PREFIXES[1])?;
    let folder = |flag| PathBuf::from(ask(&config, &[flag]).unwrap_or_default());
    let libraries = folder("--libdir");
    let mut files = vec![folder("--includedir").join("mlir-c/IR.h")];
    files.extend(["mlir-tblgen", "llvm-tblgen"].map(|tool| folder("--bindir").join(tool)));
    // Where LLVM has no static libraries, the bindings link the shared ones.
    let archives = ask(&config, &["--link-static", "--libnames"]);
    if let Some(names) = &archives {
        files.extend(names.split_whitespace().chain(["libMLIRCAPIIR.a"]).map(|name| libraries.join(name)));
    }
    if let Some(missing) = files.iter().find(|file| !file.exists()) {
        return Err(format!("{} is missing", missing.display()));
    }
    let system = archives.and_then(|_| ask(&config, &["--link-static", "--system-libs"])).unwrap_or_default();
    match system.split_whitespace().find(|flag| !is_linkable(flag, &libraries)) {
        Some(flag) => Err(format!("the linker will not find {flag}, which LLVM needs")),
        None => Ok(config),
    }
}

fn is_linkable(flag: &str, libraries: &Path) -> bool {
    let Some(name) = flag.strip_prefix("-l") else { return !flag.starts_with('/') || Path::new(flag).exists() };
    // Such flags may add folders that this cannot see.
    env::var("CARGO_ENCODED_RUSTFLAGS").is_ok_and(|flags| flags.contains("-L"))
        || ["so", "a"].map(|suffix| format!("lib{name}.{suffix}")).iter().any(|file| {
            // The compiler repeats a name that it does not find.
            libraries.join(file).exists() || ask("cc", &[&format!("-print-file-name={file}")]).as_ref() != Some(file)
        })
}

/// Gives the library its constants.
fn describe(config: &Path) {
    let answer = |flag| ask(config, &[flag]).unwrap_or_default();
    let includes = answer("--includedir");
    let mut flags = vec!["-std=c++17", "-fno-exceptions", "-isystem", &includes];
    // LLVM's headers must see the settings that its libraries were built with.
    flags.extend((answer("--assertion-mode") == "OFF").then_some("-DNDEBUG"));
    flags.extend((answer("--has-rtti") == "NO").then_some("-fno-rtti"));
    println!("cargo::rustc-env=KOPT_BIN_DIR={}", answer("--bindir"));
    println!("cargo::rustc-env=KOPT_INCLUDE_DIR={includes}");
    println!("cargo::rustc-env=KOPT_CXX_FLAGS={}", flags.join("\t"));
}

fn main() {
    for variable in PREFIXES {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    match check() {
        Ok(config) => describe(&config),
        Err(cause) => {
            let prefix = ask("llvm-config-22", &["--prefix"]).unwrap_or("/usr/lib/llvm-22".into());
            println!("cargo::error=kopt needs MLIR 22 to build, but {cause}.");
            println!("cargo::error=To install it on Debian: apt install {PACKAGES}");
            println!("cargo::error=To name it: export {}={prefix} {}={prefix}", PREFIXES[0], PREFIXES[1]);
        }
    }
}
