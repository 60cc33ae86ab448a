// What works on the active lanes must be inlined, so it cannot recur. Code for the host makes no calls at all.
// RUN: kopt --split-input-file --verify-diagnostics %s
// RUN: kopt --split-input-file --verify-diagnostics --pipeline=spmd-to-host %s
func.func private @again() {
  spmd.barrier gang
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
