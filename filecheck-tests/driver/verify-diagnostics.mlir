// Both kinds of mismatch fail, at the lines of the whole file.
// RUN: exits 1 kopt --pipeline=import --split-input-file --verify-diagnostics %s | FileCheck %s

func.func @unexpected() {
  // CHECK: verify-diagnostics.mlir:[[@LINE+1]]:3: error: unexpected error: 'spmd.barrier' op cannot wait
  spmd.barrier grid
  return
}

// -----

func.func @missing() {
  // CHECK: verify-diagnostics.mlir:[[@LINE+2]]:1: error: expected error "cannot wait" was not produced
  // expected-error @below {{cannot wait}}
  spmd.barrier block
  return
}
