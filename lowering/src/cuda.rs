//! Finds and runs the parts of NVIDIA's toolkit that kopt uses: libdevice, the headers and ptxas.

use std::{
    env,
    ffi::OsStr,
    fs,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

use kopt_dialects::{
    Chip, Diagnostic, Result,
    process::{self, MissingTool},
};

const SYSTEM_ROOTS: [&str; 3] = ["/usr/local/cuda", "/opt/cuda", "/usr/lib/cuda"];

/// The toolkit's root in NVIDIA's wheels for CUDA 13, and for CUDA 12.
const WHEEL_ROOTS: [&str; 2] = ["nvidia/cu13", "nvidia/cuda_nvcc"];

/// Where the `python3` on PATH has its packages. Only it knows of virtual environments and version managers.
static PYTHON_FOLDERS: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    // Nothing is imported but a built-in module, so no file of the working folder runs.
    let output = process::run(Command::new("python3").args(["-c", "import sys; print(*sys.path, sep='\\n')"]), &[]);
    let text = output.map(|finished| finished.output).unwrap_or_default();
    let lines = text.split(|&byte| byte == b'\n').filter(|line| !line.is_empty());
    lines.map(|line| OsStr::from_bytes(line).into()).collect()
});

/// Where the toolkit may be. Nothing is searched until a part is asked for.
pub struct Toolkit {
    home: Option<PathBuf>,
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The places to try, the cheapest first.
fn usual_roots() -> impl Iterator<Item = PathBuf> {
    let on_path = ["ptxas", "nvcc"]
        .into_iter()
        .filter_map(|program| Some(which::which(program).ok()?.canonicalize().ok()?.ancestors().nth(2)?.to_owned()));
    let in_wheels = |folder: PathBuf| WHEEL_ROOTS.map(|root| folder.join(root));
    // That is where scripts/setup puts NVIDIA's wheels.
    let data = variable("XDG_DATA_HOME").or_else(|| Some(variable("HOME")?.join(".local/share")));
    on_path
        .chain(variable("CONDA_PREFIX"))
        .chain(data.map(|data| data.join("kopt")).into_iter().flat_map(in_wheels))
        .chain(SYSTEM_ROOTS.map(PathBuf::from))
        .chain([&PYTHON_FOLDERS].into_iter().flat_map(|folders| folders.to_vec()).flat_map(in_wheels))
}

impl Toolkit {
    /// Uses `home`, or else `CUDA_HOME` or `CUDA_PATH`. With none of them, tries the usual places.
    pub fn new(home: Option<&Path>) -> Self {
        Self { home: home.map(PathBuf::from).or_else(|| variable("CUDA_HOME")).or_else(|| variable("CUDA_PATH")) }
    }

    fn find(&self, name: &str, relative: &str, wheel: &str) -> Result<PathBuf, MissingTool> {
        let inside = |root: &Path| Some(root.join(relative)).filter(|path| path.is_file());
        let install = format!("`pip install '{wheel}==13.0.*'`");
        let missing = MissingTool::new(format!("NVIDIA's {name}"));
        match &self.home {
            Some(home) => inside(home).ok_or_else(|| {
                let cure =
                    format!("name another toolkit with --cuda-home or CUDA_HOME, or name none and run {install}");
                missing.because(format!("which is not in {}", home.display())).cure(cure)
            }),
            None => usual_roots()
                .find_map(|root| inside(&root))
                .ok_or_else(|| missing.cure(format!("run {install}, or name a toolkit with --cuda-home or CUDA_HOME"))),
        }
    }

    /// libdevice's file.
    pub fn libdevice_path(&self) -> Result<PathBuf, MissingTool> {
        self.find("libdevice", "nvvm/libdevice/libdevice.10.bc", "nvidia-nvvm")
    }

    /// libdevice's bitcode.
    pub fn libdevice(&self) -> Result<Vec<u8>, MissingTool> {
        let path = self.libdevice_path()?;
        fs::read(&path).map_err(|error| {
            MissingTool::new("libdevice").because(format!("but {} cannot be read: {error}", path.display()))
        })
    }

    /// The folder of CUDA's headers.
    pub fn headers(&self) -> Result<PathBuf, MissingTool> {
        let header = self.find("header folder", "include/cuda_runtime_api.h", "nvidia-cuda-runtime")?;
        Ok(header.parent().unwrap_or(&header).to_owned())
    }

    /// The assembler.
    pub fn ptxas(&self) -> Result<PathBuf, MissingTool> {
        let on_path = self.home.is_none().then(|| which::which("ptxas").ok()).flatten();
        on_path.map_or_else(|| self.find("ptxas", "bin/ptxas", "nvidia-cuda-nvcc"), Ok)
    }

    /// Assembles PTX to a cubin.
    pub fn assemble(&self, ptx: &str, chip: Chip) -> Result<Vec<u8>> {
        let ptxas = self.ptxas().map_err(|what| Diagnostic::error(format!("a cubin needs {what}")))?;
        let mut command = Command::new(&ptxas);
        command.arg(format!("-arch={chip}")).args([process::INPUT, "-o", process::OUTPUT]);
        let failure = |why: String| Diagnostic::error(format!("{} failed: {}", ptxas.display(), why.trim()));
        let finished = process::run(&mut command, ptx.as_bytes()).map_err(|error| failure(error.to_string()))?;
        if finished.succeeded() {
            Ok(finished.output)
        } else {
            Err(failure(finished.text().replace(process::INPUT, "PTX")))
        }
    }
}
