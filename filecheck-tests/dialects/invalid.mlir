// RUN: kopt --pipeline=import --split-input-file --verify-diagnostics %s

func.func @branches() attributes {spmd.kernel} {
  // expected-error @+1 {{the active lanes are defined by scf alone}}
  cf.br ^next
^next:
  return
}

// -----

// expected-error @+1 {{a kernel must be a func.func with a body and no results}}
func.func @returns(%x: i32) -> i32 attributes {spmd.kernel} {
  return %x : i32
}

// -----

// expected-error @+1 {{unknown attribute "spmd.kernal"}}
func.func @misspelt() attributes {spmd.kernal} {
  return
}

// -----

// expected-error @+1 {{parameter 0 has an unknown or unfitting attribute "spmd.align"}}
func.func @odd_alignment(%p: !spmd.ptr<global> {spmd.align = 12}) {
  return
}

// -----

// expected-error @+1 {{at most 1024 instances}}
func.func @huge_block() attributes {spmd.kernel, spmd.block_size = array<i32: 64, 32, 1>} {
  return
}

// -----

func.func @writes_constant(%p: !spmd.ptr<constant>, %x: i32) {
  // expected-error @+1 {{cannot write constant memory}}
  spmd.store %p, %x : !spmd.ptr<constant>, i32
  return
}

// -----

func.func @float_and(%p: !spmd.ptr<global>, %x: f32) {
  // expected-error @+1 {{takes only 'add', 'sub', 'min', 'max' and 'swap' on floats}}
  %old = spmd.atomic and %p, %x : !spmd.ptr<global>, f32
  return
}

// -----

func.func @reduce_by_difference(%x: i32) {
  // expected-error @+1 {{needs a commutative combiner}}
  %total = spmd.reduce sub %x : i32
  return
}

// -----

func.func @direct_cast(%p: !spmd.ptr<global>) {
  // expected-error @+1 {{needs exactly one generic pointer}}
  %q = spmd.cast %p : !spmd.ptr<global> to !spmd.ptr<shared>
  return
}

// -----

func.func @grid_barrier() {
  // expected-error @+1 {{cannot wait for the whole grid}}
  spmd.barrier grid
  return
}

// -----

spmd.global shared @tile size 4 align 4
func.func @wrong_space() {
  // expected-error @+1 {{does not name an object in its result's address space}}
  %p = spmd.address_of @tile : !spmd.ptr<global>
  return
}

// -----

// expected-error @+1 {{has size 4 but 2 bytes of contents}}
spmd.global constant @short size 4 align 1 = "ab"

// -----

func.func @spmd_in_simt() attributes {simt.kernel} {
  // expected-error @+1 {{'spmd.lane_id' op is not allowed in a simt kernel}}
  %lane = spmd.lane_id
  return
}

// -----

func.func @flags_in_simt(%x: f32) attributes {simt.kernel} {
  // expected-error @+1 {{floating point is settled in simt}}
  %y = arith.addf %x, %x fastmath<contract> : f32
  return
}

// -----

func.func @vector_in_simt() attributes {simt.kernel} {
  // expected-error @+1 {{not an integer, a float or a !simt.ptr}}
  %v = arith.constant dense<0.0> : vector<2xf32>
  return
}

// -----

func.func @misaligned_wide_load(%p: !simt.ptr<global>) attributes {simt.kernel} {
  // expected-error @+1 {{must cover 2, 4, 8 or 16 bytes and be aligned to that}}
  %x, %y = simt.load %p align 4 : !simt.ptr<global> -> f32, f32
  return
}
