//! Tells melior's macro where the dialect's definition is.

fn main() -> Result<(), std::env::VarError> {
    let folder = std::env::var("DEP_KOPT_MLIR_TABLEGEN")?;
    println!("cargo::rerun-if-changed={folder}");
    println!("cargo::rustc-env=KOPT_TABLEGEN={folder}");
    Ok(())
}
