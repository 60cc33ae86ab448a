//! A module's variables and directives.

use kopt_simulator::sim::{Fault, FaultKind, Options};
use kopt_simulator::{Launch, ptx};

use crate::support::{kernel, launch};

const VARIABLES: &str = "
.const .align 4 .u32 primes[4] = {2, 3, 5, 7};
.global .align 4 .u32 squares[4] = {1, 4, 9, 16};
.global .u64 anywhere[2] = {generic(primes)+8, generic(squares)+12};
.const .u64 within[3] = {primes, primes+4, squares+4};";

/// What one thread leaves in `r`.
fn with_variables(body: &str) -> Result<u32, Fault> {
    let module = ptx::Module::parse(&(kernel(&format!("{body} st.u32 [data], r;")) + VARIABLES)).unwrap();
    launch(&module, &Launch::new("k", [1; 3], [1; 3]), &[0], Options::default()).map(|(data, _)| data[0])
}

#[test]
fn constants_are_read_by_name_or_address() {
    assert_eq!(with_variables("ld.const.u32 r, [primes+4];"), Ok(3));
    assert_eq!(with_variables("mov.u64 d, primes; ld.const.u32 r, [d+8];"), Ok(5));
    assert_eq!(with_variables("cvta.const.u64 d, primes; ld.u32 r, [d+12];"), Ok(7));
    assert_eq!(with_variables("cvta.const.u64 d, primes+4; cvta.to.const.u64 d, d; ld.const.u32 r, [d];"), Ok(3));
    for wrong in ["cvta.const.u64 d, primes; st.u32 [d], 0;", "mov.u64 d, primes; ld.u32 r, [d];"] {
        assert_eq!(with_variables(wrong).unwrap_err().kind, FaultKind::OutOfBounds);
    }
}

#[test]
fn initialisers_hold_addresses() {
    assert_eq!(with_variables("ld.global.u64 d, [anywhere]; ld.u32 r, [d];"), Ok(5));
    assert_eq!(with_variables("ld.global.u64 d, [anywhere+8]; ld.u32 r, [d];"), Ok(16));
    assert_eq!(with_variables("ld.const.u64 d, [within]; ld.const.u32 r, [d];"), Ok(2));
    assert_eq!(with_variables("ld.const.u64 d, [within+8]; ld.const.u32 r, [d];"), Ok(3));
    assert_eq!(with_variables("ld.const.u64 d, [within+16]; ld.global.u32 r, [d];"), Ok(4));
}

#[test]
fn tuning_directives_leave_the_others_alone() {
    for directives in
        [".maxnreg 40 .minnctapersm 2", ".maxclusterrank 8", ".explicitcluster .reqnctapercluster 1, 1, 1"]
    {
        let text = kernel("st.u32 [mine], 5;").replacen(") {", &format!(") {directives} .maxntid 2, 3 {{"), 1);
        let module = ptx::Module::parse(&text).unwrap();
        let entry = module.entry("k").unwrap();
        assert_eq!((entry.required_block, entry.maximum_block), (None, Some([2, 3, 1])));
        let outcome = launch(&module, &Launch::new("k", [1; 3], [2, 1, 1]), &[0; 2], Options::default());
        assert_eq!(outcome.unwrap().0, [5; 2]);
    }
}
