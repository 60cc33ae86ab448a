"""Products of matrices and packed halves, for `tensor-cores`. No figure is GPU time."""
