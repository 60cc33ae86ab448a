"""Installs each producer in a virtual environment of its own, and runs its module there."""

import sys
from pathlib import Path

from benches import ROOT, toolchain

INSTALL_SECONDS = 1200

# What pip installs, the producer first. The modules use some interfaces that change between these versions.
PACKAGES = {
    "triton": ["triton==3.9.*", "numpy"],
    "jax": ["jax==0.10.*", "jax-cuda13-pjrt==0.10.*", "jax-cuda13-plugin==0.10.*"],
    "numba": ["numba-cuda==0.30.*", "numba", "cuda-bindings==13.*", "nvidia-nvjitlink==13.0.*", "nvidia-nvvm==13.0.*"],
    "iree": ["iree-base-compiler==3.14.*", "numpy"],
    "tinygrad": ["tinygrad==0.14.*", "numpy"],
    "tvm": ["apache-tvm==0.27.*", "cuda-bindings==13.*"],
}


def generate(producer: str, folder: Path, environment: Path) -> None:
    """Writes a folder for each program, and `versions.txt`."""
    python, cuda = environment / "bin/python", toolchain.cuda_home()
    if not (nvrtc := min(cuda.glob("lib*/libnvrtc.so.*"), default=None)):
        raise toolchain.ToolError(f"{cuda} has no NVRTC")
    variables = {
        "PYTHONPATH": str(ROOT),
        "CUDA_HOME": str(cuda),
        "CUDA_PATH": str(cuda),
        "NVRTC_PATH": str(nvrtc),
        "LD_LIBRARY_PATH": str(nvrtc.parent),  # NVRTC loads its built-ins by name.
        "TRITON_HOME": str(environment),  # For its cache.
    }
    if not python.exists():
        toolchain.run(sys.executable, "-m", "venv", environment)
    pip: list[str | Path] = [python, "-I", "-m", "pip"]
    toolchain.run(*pip, "install", "--no-cache-dir", *PACKAGES[producer], seconds=INSTALL_SECONDS)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "versions.txt").write_text(toolchain.run(*pip, "freeze").stdout)
    done = toolchain.attempt(
        python, "-m", __package__, producer, folder, variables=variables, seconds=toolchain.LONG_TIMEOUT_SECONDS
    )
    if done.status:
        raise toolchain.ToolError(f"{producer} exits with {done.status}:\n{done.stderr}")
