// Kernels are chosen by their names in the source, and one's refusal does not cost the others.
// RUN: ptx %s --kernel='scale<float>' | FileCheck %s --check-prefix=ONE --implicit-check-not=.entry
// RUN: ptx %s --kernel=scale | FileCheck %s --check-prefix=BOTH --implicit-check-not=.entry
// RUN: exits 1 kopt %s --kernel=scael | FileCheck %s --check-prefix=UNKNOWN
// RUN: exits 1 kopt %s -o all.ptx | FileCheck %s --check-prefix=CAUSES && [ ! -e all.ptx ]
// RUN: exits 1 kopt %s --keep-going -o rest.ptx | FileCheck %s --check-prefixes=CAUSES,LATE
// RUN: ptxas -arch=sm_75 rest.ptx && FileCheck %s --check-prefix=BOTH --implicit-check-not=.entry < rest.ptx
// RUN: run %s --kernel='scale<int>' list:i32:4 | FileCheck %s --check-prefix=RUNS

// ONE: .entry _Z5scaleIfEvPT_(
// BOTH-DAG: .entry _Z5scaleIfEvPT_(
// BOTH-DAG: .entry _Z5scaleIiEvPT_(
// UNKNOWN: error: there is no kernel 'scael'; the kernels are: {{.*}}scale<float>
// RUNS: arg0: i32[1] = [12]
template <class T> __global__ void scale(T *x) { *x *= 3; }
template __global__ void scale(float *);
template __global__ void scale(int *);

__device__ int first(), second();
__global__ void twice_wrong(int *x) {
  // CAUSES: kernels.cu:[[@LINE+2]]:{{[0-9]+}}: error: 'first' has no body
  // CAUSES: note: in the kernel 'twice_wrong'
  x[0] = first();
  // CAUSES: kernels.cu:[[@LINE+1]]:{{[0-9]+}}: error: 'second' has no body
  x[1] = second();
}

// LATE: error: {{.*}} bytes of shared memory
// LATE: note: in the kernel 'too_large'
__global__ void too_large(int *x) {
  __shared__ int tile[20000];
  tile[x[0]] = 1;
  __syncthreads();
  x[1] = tile[x[2]];
}
