// Each result lies just off a tie between two narrow floats, so rounding to `f32` on the way would change it.
//
// RUN: for chip in sm_75 sm_80 sm_90; do ptx %s --chip=$chip > /dev/null; \
// RUN:   ON="interp sim host $GPU" run %s --chip=$chip --kernel=integers --block=4 zeros:bf16:16 \
// RUN:     list:i32:16842753,-16842753,16973823,-1 \
// RUN:     list:i64:4629700416936869889,-4629700416936869889,4665729213955833855,-1 | grep arg0; \
// RUN:   ON="interp sim host $GPU" run %s --chip=$chip --kernel=fused --block=4 zeros:bf16:4 zeros:f16:4 \
// RUN:     list:bf16:1e-30,-1e-30,0,inf list:f16:6e-8,-6e-8,0,inf 1.0625 1.0625 33 65 | grep arg0; \
// RUN:   ON="interp sim host $GPU" run %s --chip=$chip --kernel=doubles --block=6 zeros:bf16:6 zeros:f16:6 \
// RUN:     list:f64:1.003906250001,1.000488281251,-1.011718749999,1e300,-1e-300,-inf | grep arg0; done

// RUN: run %s --chip=sm_90 --kernel=bits --block=2 zeros:bf16:4 | grep -F '[0.0, 0.0, -1.0, -1.0]'
func.func @bits(%out: !spmd.ptr<global>) attributes {spmd.kernel} {
  %i = spmd.thread_id x : i32
  %bit = arith.trunci %i : i32 to i1
  %word = arith.extsi %bit : i1 to i32
  %0 = arith.sitofp %bit : i1 to bf16
  %1 = arith.sitofp %word : i32 to bf16
  %both = vector.from_elements %0, %1 : vector<2xbf16>
  spmd.scatter %out[%i], %both : !spmd.ptr<global>, i32, vector<2xbf16>
  return
}

func.func @integers(%out: !spmd.ptr<global>, %words: !spmd.ptr<global>, %longs: !spmd.ptr<global>)
    attributes {spmd.kernel} {
  %i = spmd.thread_id x : i32
  %word = spmd.gather %words[%i] : !spmd.ptr<global>, i32 -> i32
  %long = spmd.gather %longs[%i] : !spmd.ptr<global>, i32 -> i64
  %0 = arith.sitofp %word : i32 to bf16
  %1 = arith.uitofp %word : i32 to bf16
  %2 = arith.sitofp %long : i64 to bf16
  %3 = arith.uitofp %long : i64 to bf16
  %all = vector.from_elements %0, %1, %2, %3 : vector<4xbf16>
  spmd.scatter %out[%i], %all : !spmd.ptr<global>, i32, vector<4xbf16>
  return
}

func.func @fused(%brains: !spmd.ptr<global>, %halves: !spmd.ptr<global>, %cs: !spmd.ptr<global>,
                 %zs: !spmd.ptr<global>, %a: bf16, %b: bf16, %x: f16, %y: f16) attributes {spmd.kernel} {
  %i = spmd.thread_id x : i32
  %c = spmd.gather %cs[%i] : !spmd.ptr<global>, i32 -> bf16
  %brain = math.fma %a, %b, %c : bf16
  spmd.scatter %brains[%i], %brain : !spmd.ptr<global>, i32, bf16
  %z = spmd.gather %zs[%i] : !spmd.ptr<global>, i32 -> f16
  %half = math.fma %x, %y, %z : f16
  spmd.scatter %halves[%i], %half : !spmd.ptr<global>, i32, f16
  return
}

func.func @doubles(%brains: !spmd.ptr<global>, %halves: !spmd.ptr<global>, %in: !spmd.ptr<global>)
    attributes {spmd.kernel} {
  %i = spmd.thread_id x : i32
  %x = spmd.gather %in[%i] : !spmd.ptr<global>, i32 -> f64
  %brain = arith.truncf %x : f64 to bf16
  spmd.scatter %brains[%i], %brain : !spmd.ptr<global>, i32, bf16
  %half = arith.truncf %x : f64 to f16
  spmd.scatter %halves[%i], %half : !spmd.ptr<global>, i32, f16
  return
}
