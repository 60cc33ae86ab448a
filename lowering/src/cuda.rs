//! Finds and runs the parts of NVIDIA's toolkit that kopt uses: libdevice and ptxas.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use kopt_dialects::{Chip, Diagnostic, Result};

/// Where the toolkit may be.
pub struct Toolkit {
    roots: Vec<PathBuf>,
}

impl Toolkit {
    /// Uses `home`, or else `CUDA_HOME` or `CUDA_PATH`. With none of them, tries the usual places.
    pub fn new(home: Option<&Path>) -> Self {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        if let Some(named) = home.map(PathBuf::from).or_else(|| variable("CUDA_HOME")).or_else(|| variable("CUDA_PATH"))
        {
            return Self { roots: vec![named] };
        }
        let on_path = which::which("ptxas")
            .ok()
            .and_then(|ptxas| Some(ptxas.canonicalize().ok()?.ancestors().nth(2)?.to_owned()));
        let data = variable("XDG_DATA_HOME").or_else(|| Some(variable("HOME")?.join(".local/share")));
        // That is where scripts/setup puts NVIDIA's wheels.
        let wheels = data.map(|data| data.join("kopt/nvidia/cu13"));
        Self {
            roots: on_path
                .into_iter()
                .chain(wheels)
                .chain(["/usr/local/cuda", "/usr/lib/cuda"].map(PathBuf::from))
                .collect(),
        }
    }

    fn find(&self, name: &str, relative: &str, wheel: &str) -> Result<PathBuf, String> {
        self.roots.iter().map(|root| root.join(relative)).find(|path| path.is_file()).ok_or_else(|| {
            let roots: Vec<_> = self.roots.iter().map(|root| root.display().to_string()).collect();
            format!(
                "NVIDIA's {name}, which is not in {}; set CUDA_HOME to a CUDA toolkit, or run \
                 `pip install --target DIR '{wheel}==13.0.*'` and set CUDA_HOME=DIR/nvidia/cu13",
                roots.join(" or ")
            )
        })
    }

    /// libdevice's bitcode. An error continues the sentence "… needs".
    pub fn libdevice(&self) -> Result<Vec<u8>, String> {
        let path = self.find("libdevice", "nvvm/libdevice/libdevice.10.bc", "nvidia-nvvm")?;
        fs::read(&path).map_err(|error| format!("{}: {error}", path.display()))
    }

    /// The assembler.
    pub fn ptxas(&self) -> Result<PathBuf> {
        self.find("ptxas", "bin/ptxas", "nvidia-cuda-nvcc")
            .map_err(|what| Diagnostic::error(format!("a cubin needs {what}")))
    }

    /// Assembles PTX to a cubin.
    pub fn assemble(&self, ptx: &str, chip: Chip) -> Result<Vec<u8>> {
        let ptxas = self.ptxas()?;
        let run = || {
            let folder = tempfile::tempdir()?;
            let (source, cubin) = (folder.path().join("kernel.ptx"), folder.path().join("kernel.cubin"));
            fs::write(&source, ptx)?;
            let output =
                Command::new(&ptxas).arg(format!("-arch={chip}")).arg(source).arg("-o").arg(&cubin).output()?;
            if !output.status.success() {
                return Err(std::io::Error::other(String::from_utf8_lossy(&output.stderr).trim().to_owned()));
            }
            fs::read(cubin)
        };
        run().map_err(|error| Diagnostic::error(format!("{} failed: {error}", ptxas.display())))
    }
}
