"""The stage that launches from the Python package, on NumPy's, PyTorch's, CuPy's and JAX's arrays."""
