// RUN: kopt --split-input-file --verify-diagnostics %s
// RUN: kopt --split-input-file --verify-diagnostics --pipeline=spmd-to-host %s
// RUN: for machine in interp sim host; do \
// RUN:   sed '/^.. -----/,$d' %s | exits 1 kopt run -x mlir - --on=$machine | grep ':7:3: error: recursive call'; done
func.func private @again() {
  // expected-error @below {{recursive call to 'again'}}
  func.call @again() : () -> ()
  return
}

func.func @calls() attributes {spmd.kernel} {
  func.call @again() : () -> ()
  return
}

// -----

func.func private @task(%n: i32) attributes {spmd.task} {
  // expected-error @below {{recursive call to 'task'}}
  spmd.launch @task[%n](%n) : i32
  return
}

func.func @launches(%n: i32) attributes {spmd.kernel} {
  spmd.launch @task[%n](%n) : i32
  return
}
