"""Tries kopt on folders of kernels and tests that others wrote. README.md here has the commands and their results."""
