// An index that wraps is no neighbour of the one before it, though LLVM's strength reduction takes it for one.

// RUN: run %s zeros:i32:2 iota:i32:256 122 | FileCheck %s
// CHECK: arg0: i32[2] = [255, 0]
func.func @wraps(%out: !spmd.ptr<global>, %in: !spmd.ptr<global>, %x: i8) attributes {spmd.kernel} {
  %half = arith.constant 512 : i64
  %middle = spmd.ptradd %in, %half : !spmd.ptr<global>
  %five = arith.constant 5 : i8
  %six = arith.constant 6 : i8
  %last = arith.addi %x, %five : i8
  %first = arith.addi %x, %six : i8
  %i = arith.extsi %last : i8 to i64
  %j = arith.extsi %first : i8 to i64
  %a = spmd.gather %middle[%i] : !spmd.ptr<global>, i64 -> i32
  %b = spmd.gather %middle[%j] : !spmd.ptr<global>, i64 -> i32
  %both = vector.from_elements %a, %b : vector<2xi32>
  spmd.vstore %out, %both : !spmd.ptr<global>, vector<2xi32>
  return
}
