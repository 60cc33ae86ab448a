"""What benches/count is made of: `module` runs machine code, `measure` compares compilers, and `chart` draws."""
