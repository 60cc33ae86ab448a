// `kopt check` as a command. driver/tests/random plants wrong passes for it.

// RUN: kopt check %s --kernel=square --fp=contract --grid=4 --block=64 list:f32:1.000244140625 -1.00048828125 zeros:f32:256 \
// RUN:   | FileCheck %s --check-prefix=ROUNDED
// ROUNDED: note: the pass spmd-{{.*}} changes rounding, as it may: arg2[0] is 5.9604645e-8, and was 0.0
// ROUNDED: ok: no step changes a result, in {{[0-9]+}} runs, of the general entry and of square_

// RUN: kopt check %s --kernel=square --fp=strict --block=4 list:f32:1.000244140625 -1.00048828125 zeros:f32:4 \
// RUN:   | FileCheck %s --check-prefix=STRICT --implicit-check-not=note
// STRICT: ok:
kernel void square(global const float *a, float c, global float *out) {
    float product = *a * *a;
    out[get_global_id(0)] = product + c;
}

// RUN: kopt check %s --kernel=race --grid=2 --block=32 zeros:i32:1 | FileCheck %s --check-prefix=RACE
// RACE: note: arg0 depends on the order in which instances run, so it is not compared
kernel void race(global int *last) { *last = get_global_id(0); }

// RUN: exits 1 kopt check %s --kernel=square --block=4 zeros:f32:1 0 zeros:f32:3 | FileCheck %s --check-prefix=FAULT
// FAULT: check.cl:{{[0-9]+}}:{{[0-9]+}}: error:
// FAULT-NOT: the pass
