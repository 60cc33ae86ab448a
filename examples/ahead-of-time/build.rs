//! Compiles `scale.cl` to PTX and a launch plan, with the `kopt` that `$KOPT` names or the one on PATH.

use std::{env, error::Error, process::Command};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=scale.cl");
    println!("cargo::rerun-if-env-changed=KOPT");
    let (kopt, out) = (env::var("KOPT").unwrap_or("kopt".to_owned()), env::var("OUT_DIR")?);
    let status = Command::new(&kopt)
        .args(["scale.cl", "-o", &format!("{out}/scale.ptx"), &format!("--plan={out}/plan.json")])
        .status()
        .map_err(|error| format!("cannot run {kopt}: {error}; install kopt, or set KOPT"))?;
    if status.success() { Ok(()) } else { Err("kopt refused scale.cl".into()) }
}
