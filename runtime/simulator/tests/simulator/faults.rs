//! What stops a kernel, and what is refused before it starts.

use kopt_simulator::ptx::{Module, ParameterKind};
use kopt_simulator::sim::{self, FaultKind, Options};
use kopt_simulator::{Argument, Launch};

use crate::support::{fault, kernel, launch, pointer, run};

#[test]
fn bounds_are_checked_to_the_byte() {
    run("ld.u8 r, [data+1023]; ld.shared.u8 r, [tile+4095];", 1);
    for (body, message) in [
        ("ld.u8 r, [data+1024];", "global load of 1 byte at offset 1024 of argument 0, which has 1024 bytes"),
        ("st.global.u32 [data+-4], 0;", "global store of 4 bytes at offset -4 of argument 0, which has 1024 bytes"),
        (
            "red.shared.add.u32 [tile+4096], 1;",
            "shared atomic of 4 bytes at offset 4096 of `tile`, which has 4096 bytes",
        ),
        (
            ".local .align 8 .b8 own[6]; ld.local.u64 d, [own];",
            "local load of 8 bytes at offset 0 of `own`, which has 6 bytes",
        ),
        ("ld.param.u32 r, [buffer+8];", "param load of 4 bytes at offset 8 of `buffer`, which has 8 bytes"),
        ("mov.u64 d, 0; ld.u32 r, [d];", "global load of 4 bytes at address 0x0, which is in no buffer or variable"),
    ] {
        let fault = fault(body, 1);
        assert_eq!((fault.kind, fault.message), (FaultKind::OutOfBounds, format!("out-of-bounds {message}")));
    }
    assert_eq!(fault("ld.shared.u32 r, [data];", 1).kind, FaultKind::OutOfBounds);
    let on_local = fault(".local .u32 own; cvta.local.u64 d, own; red.add.u32 [d], 1;", 1);
    assert_eq!(on_local.message, "invalid local atomic of 4 bytes at offset 0 of `own`, which is in local memory");
    assert_eq!(fault("ld.v2.u32 {r, r1}, [mine];", 2).kind, FaultKind::Misaligned);
}

#[test]
fn a_fault_has_its_thread_and_lines() {
    let fault = fault("\n.loc 1 12 5\nld.u32 r, [mine+800];", 64);
    assert_eq!((fault.block, fault.thread, fault.ptx_line), (Some([0; 3]), Some([56, 0, 0]), Some(3)));
    let source = fault.source.unwrap();
    assert_eq!((source.file.as_str(), source.line, source.column), ("café.cl", 12, 5));
}

#[test]
fn endless_kernels_stop() {
    assert_eq!(fault("again: bra again;", 1).kind, FaultKind::StepLimit);
    // Its 1,000 instructions are within the limit, but not its 32 lanes of atomics.
    let atomics = "mov.u32 r, 0; again: red.add.u32 [data], 1; red.add.u32 [data], 1; add.u32 r, r, 1;
                   setp.lt.u32 p, r, 200; @p bra again;";
    assert_eq!(fault(atomics, 32).kind, FaultKind::StepLimit);
    assert_eq!(fault("again: alloca.u64 d, 4096; bra again;", 1).kind, FaultKind::StackOverflow);
    let module = Module::parse(&(kernel("call f;") + ".func f() { call f; }")).unwrap();
    let fault = launch(&module, &Launch::new("k", [1; 3], [1; 3]), &[], Options::default()).unwrap_err();
    assert_eq!(fault.kind, FaultKind::StackOverflow);
}

#[test]
fn what_would_exhaust_the_host_is_refused() {
    assert_eq!(fault(".global .b8 vast[8000000000]; ld.global.u8 r, [vast];", 1).kind, FaultKind::Unsupported);
    assert_eq!(fault(".local .b8 vast[8000000000]; ld.local.u8 r, [vast];", 1).kind, FaultKind::StackOverflow);
    assert_eq!(fault("again: alloca.u64 d, 0; bra again;", 1).kind, FaultKind::StackOverflow);
    // Shared memory counts however it is reached.
    let rest = ".func f() { .shared .b8 vast[300000]; st.shared.u8 [vast], 0; } .alias g, f; .global .u64 table = f;";
    for body in ["call g;", "ld.global.u64 d, [table];"] {
        let module = Module::parse(&(kernel(body) + rest)).unwrap();
        assert_eq!(module.entry("k").unwrap().static_shared_bytes, 300_000);
    }
}

#[test]
fn what_the_simulator_lacks_is_refused_by_name_and_line() {
    for (statement, message) in [
        ("tex.1d.v4.f32.s32 {r, r1, r2, r3}, [d, {t}];", "`tex.1d.v4.f32.s32`: the simulator lacks it"),
        ("add.fancy.s32 r, t, t;", "`add.fancy.s32`: the simulator lacks `.fancy` here"),
        ("add.s32 r, t;", "`add.s32`: it has too few operands"),
        ("mov.u32 r, %pm0;", "`mov.u32`: `%pm0` is not defined"),
        ("call elsewhere;", "`call`: the function `elsewhere` is not defined"),
    ] {
        let fault = fault(&format!("trap;\n{statement}"), 1);
        assert_eq!((fault.kind, fault.ptx_line), (FaultKind::Unsupported, Some(2)));
        assert_eq!(fault.message, format!("cannot run {message}"));
    }
}

const ENTRIES: &str = "\u{feff}.version 8.0\r\n.target sm_90\r\n.address_size 64\r
.shared .align 8 .b8 used[20]; .shared .b8 unused[100]; .extern .shared .align 16 .b8 dynamic[];
.func helper() { st.shared.u8 [used], 0; }
.entry a(.param .f32 x, .param .u64 .ptr .global .align 4 y, .param .align 16 .b8 z[32]) .reqntid 8, 4 {
    call helper; tcgen05.fence::before_thread_sync;
}
.entry b() .maxntid 64 { st.shared.u32 [dynamic+8], 0; }
.entry c() .reqnctapercluster 2 {}";

#[test]
fn entries_are_described_whatever_their_instructions() {
    let module = Module::parse(ENTRIES).unwrap();
    let a = module.entry("a").unwrap();
    assert_eq!((a.required_block, a.maximum_block, a.static_shared_bytes), (Some([8, 4, 1]), None, 20));
    assert_eq!(
        Vec::from_iter(a.parameters.iter().map(|it| (it.size, it.align, it.kind, it.pointer))),
        [
            (4, 4, ParameterKind::Float, false),
            (8, 8, ParameterKind::Unsigned, true),
            (32, 16, ParameterKind::Array, false)
        ]
    );
    assert_eq!(Module::parse(".version 8.0\n\n.entry k( {").unwrap_err().line, 3);
}

#[test]
fn launches_must_fit_their_entries() {
    let module = Module::parse(ENTRIES).unwrap();
    let outcome = |entry, threads, shared_bytes, arguments: &[Argument]| {
        let mut launch = Launch::new(entry, [1; 3], [threads, 1, 1]);
        launch.shared_bytes = shared_bytes;
        sim::run(&module, &launch, arguments, &mut [], Options::default()).err().map(|fault| fault.kind)
    };
    assert_eq!(outcome("b", 64, 12, &[]), None);
    assert_eq!(outcome("b", 64, 11, &[]), Some(FaultKind::OutOfBounds));
    assert_eq!(outcome("c", 1, 0, &[]), Some(FaultKind::Unsupported));
    let misfits = [
        outcome("b", 65, 12, &[]),
        outcome("b", 0, 12, &[]),
        outcome("b", 1, 1 << 20, &[]),
        outcome("b", 1, 12, &[pointer(0)]),
    ];
    assert_eq!(misfits, [Some(FaultKind::Launch); 4]);
}

/// Each outcome must come up, or the damage would be too light or too heavy to test anything.
#[test]
fn damaged_ptx_never_panics() {
    let lines = include_str!("instructions.txt").lines().filter_map(|line| Some(line.split_once(" = ")?.0));
    let others = [
        "shfl.sync.idx.b32 r|p, t, 1, 31, -1",
        "setp.lt.u32 p, t, 3; @p bar.red.or.pred p, 0, 32, !p",
        "l: setp.lt.u32 p, t, 3; sub.u32 t, t, 1; @!p bra l",
        "s: .branchtargets l, l; and.b32 r, t, 1; brx.idx r, s; l:",
        ".local .align 4 .b8 a[8]; alloca.u64 d, 16, 8; stacksave.u64 d; stackrestore.u64 d; st.local.u8 [a+1], t",
        "{ .param .b32 x; .param .b32 y; st.param.b32 [x], t; call (y), f, (x); ld.param.b32 r, [y]; }",
        "mbarrier.init.shared.b64 [tile], 2; mbarrier.arrive.shared.b64 d, [tile]; mbarrier.try_wait.b64 p, [data], d",
        "ld.global.u64 d, [table]; ld.u32 r, [d]",
        "mma.sync.aligned.m8n8k16.row.col.s32.s8.u8.s32 {r, r1}, {t}, {t}, {r, r1}",
        "wmma.load.a.sync.aligned.col.m16n16k16.s8 {r, r1}, [data], 0",
        "ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {r, r1}, [tile]",
        "wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {r, r1}, d, d, 1, 1, 1, 0, 1",
    ];
    let rest = ".global .u64 table[2][1] = {{generic(table)+8}, {f}};
                .func (.param .b32 b) f(.param .b32 a) { .reg .v2 .b32 v; ld.param.b32 v.x, [a]; st.param.b32 [b], v.y; }";
    let bodies = Vec::from_iter(lines.chain(others.repeat(10)));
    let split = |text: &str| Vec::from_iter(text.split_inclusive([' ', '.', ',', '[', ']', ';']).map(String::from));
    let extremes = [
        "0,",
        "-1,",
        "4294967295]",
        "9223372036854775808,",
        "b128 ",
        "pred ",
        "f16x2 ",
        "f32x2 ",
        "v4.",
        "u8 ",
        "{",
        "é",
    ];
    let words = split(&(bodies.join("; ") + rest + &extremes.join(" ").repeat(30)));
    let (mut random, mut outcomes) = (fastrand::Rng::with_seed(3), [0; 4]);
    for _ in 0..std::env::var("KOPT_DAMAGE_ROUNDS").map_or(5000, |rounds| rounds.parse().unwrap()) {
        let mut damage = |text: &str, most| {
            let mut pieces = split(text);
            for _ in 0..random.usize(..=most) {
                let (at, word) = (random.usize(..pieces.len()), random.choice(&words).unwrap());
                let is_alike = |other: &&String| other.chars().last() == pieces[at].chars().last();
                pieces[at] = random
                    .choice(Vec::from_iter(words.iter().skip(words.len() / 2).filter(is_alike)))
                    .filter(|_| random.u8(..4) > 0)
                    .unwrap_or(word)
                    .clone();
            }
            pieces.concat()
        };
        let body = bodies[(outcomes.iter().sum::<usize>()) % bodies.len()];
        let text = kernel(&(damage(body, 2) + ";")) + &damage(rest, usize::from(others.contains(&body)));
        let mut options = Options::default();
        options.step_limit = 200;
        let shape = Launch::new("k", [1; 3], [if body.contains("sync.aligned") { 128 } else { 5 }, 1, 1]);
        let attempt = || match Module::parse(&text).map(|module| launch(&module, &shape, &[0; 8], options)) {
            Err(_) => 0,
            Ok(Err(fault)) if fault.kind == FaultKind::Unsupported => 1,
            Ok(Err(_)) => 2,
            Ok(Ok(_)) => 3,
        };
        outcomes[std::panic::catch_unwind(std::panic::AssertUnwindSafe(attempt)).expect(&text)] += 1;
    }
    assert!(outcomes.iter().all(|&count| count > 10), "{outcomes:?}");
}
