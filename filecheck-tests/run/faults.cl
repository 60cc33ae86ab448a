// Each fault is reported at its source line, by the interpreter and the simulator.

// RUN: for on in interp sim; do exits 1 kopt run %s --on=$on --kernel=beyond --block=4 zeros:i32:4 \
// RUN:   | FileCheck %s --check-prefix=BEYOND; done
kernel void beyond(global int *x) {
    // BEYOND: faults.cl:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}out{{.}}of{{.}}bounds
    x[get_global_id(0) + 1] = 1;
}

// RUN: for on in interp sim; do exits 1 kopt run %s --on=$on --kernel=misaligned zeros:i8:16 2 \
// RUN:   | FileCheck %s --check-prefix=MISALIGNED; done
kernel void misaligned(global char *x, int n) {
    // MISALIGNED: faults.cl:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}aligned
    *(global int *)(x + n) = 1;
}

// RUN: for on in interp sim; do exits 1 kopt run %s --on=$on --kernel=endless --step-limit=1000 zeros:i32:1 \
// RUN:   | FileCheck %s --check-prefix=ENDLESS; done
kernel void endless(volatile global int *x) {
    // ENDLESS: faults.cl:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}--step-limit
    while (*x == 0) {}
}

// RUN: exits 1 kopt run %s --on=interp --kernel=undefined --block=2 zeros:i32:2 | FileCheck %s --check-prefix=UNDEFINED
kernel void undefined(global int *x) {
    local int never_written[2];
    // UNDEFINED: faults.cl:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}undefined
    x[never_written[get_local_id(0)]] = 1;
}
