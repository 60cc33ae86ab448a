//! Tests of the CUDA launcher, against a mock of the driver.

mod echo;

use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use kopt_runtime::cuda::{Device, ErrorKind};
use kopt_runtime::{Argument, Launch};

use self::echo::{PTX, echo, echo_arguments};

static MOCK_FOLDER: LazyLock<String> = LazyLock::new(|| {
    let folder = format!("{}/mock-cuda", env!("CARGO_TARGET_TMPDIR"));
    std::fs::create_dir_all(&folder).unwrap();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cuda/mock.c");
    // A toolkit's stub stands beside the driver, and must not hide it.
    let stub = format!("{folder}/stub.c");
    std::fs::write(&stub, "int cuInit(unsigned flags) { return 34; }").unwrap();
    for (source, name) in [(source, "libcuda.so.1"), (&stub, "libcuda.so")] {
        let status = Command::new("cc").args(["-shared", "-fPIC", source, "-o", &format!("{folder}/{name}")]).status();
        assert!(status.expect("cc is missing").success());
    }
    folder
});

/// Runs the calling test again, in a process that finds the mock: a process loads one driver, once.
fn on_mock(scenario: &str, test: impl FnOnce()) {
    if std::env::var_os("MOCK_SCENARIO").is_some() {
        return test();
    }
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap()])
        .envs([("LD_LIBRARY_PATH", MOCK_FOLDER.as_str()), ("MOCK_SCENARIO", scenario)])
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && text.contains(" 1 passed"), "{text}");
}

#[test]
fn describes_the_device() {
    on_mock("", || {
        let Device { name, chip, multiprocessors, limits, .. } = &Device::open().unwrap();
        assert_eq!((name.as_str(), chip.as_str(), *multiprocessors), ("Mock GPU", "sm_86", 82));
        assert_eq!((limits.block, limits.grid[1], limits.shared_bytes), ([1024, 1024, 64], 65535, 99 << 10));
        assert_eq!(Device::open_nth(1).unwrap_err().kind, ErrorKind::Unavailable);
    });
}

#[test]
fn a_driver_with_no_gpu_is_unavailable() {
    on_mock("no_gpu", || {
        let error = Device::open().unwrap_err();
        assert_eq!(error.kind, ErrorKind::Unavailable);
        assert_eq!(error.message, "cannot start the CUDA driver: no CUDA-capable device is detected (CUDA error 100)");
    });
}

#[test]
fn launches_from_any_thread_with_any_shared_memory() {
    on_mock("", || {
        let device = Device::open().unwrap();
        for shared_bytes in [0, 47 << 10, 48 << 10, 98 << 10] {
            let time = std::thread::scope(|scope| scope.spawn(|| echo(&device, shared_bytes)).join().unwrap());
            assert_eq!(time, Duration::from_micros(1500));
        }
    });
}

#[test]
fn refuses_what_does_not_fit() {
    on_mock("", || {
        let device = Device::open().unwrap();
        let (module, buffers) = (device.load(PTX).unwrap(), device.upload(&[[0; 64]; 2]).unwrap());
        let refuse = |launch: &Launch, arguments: &[Argument], reason| {
            let error = module.launch(launch, arguments, &buffers).unwrap_err();
            assert!(error.kind == ErrorKind::Launch && error.message.contains(reason), "{error}");
        };
        let mut launch = Launch::new("echo", [1; 3], [1; 3]);
        refuse(&launch, &echo_arguments()[..2], "takes 3 arguments, not 2");
        refuse(&launch, &[(); 3].map(|()| Argument::Bytes(vec![0])), "argument 1 has 1 bytes");
        launch.shared_bytes = 99 << 10;
        refuse(&launch, &echo_arguments(), "needs 102400 bytes of shared memory, but may have 101376");
        refuse(&Launch::new("heavy", [1; 3], [512, 1, 1]), &[], "255 registers a thread, a block may have 256");
        refuse(&Launch::new("heavy", [1, 65536, 1], [1; 3]), &[], "the grid is");
        refuse(&Launch::new("absent", [1; 3], [1; 3]), &[], "no entry `absent`");
    });
}

#[test]
fn reports_the_drivers_errors() {
    on_mock("", || {
        let device = Device::open().unwrap();
        let error = device.load(&PTX.replace("ret;", "frobnicate;")).unwrap_err();
        assert!(error.kind == ErrorKind::Compile && error.message.ends_with("Unknown instruction"), "{error}");
        let error = device.upload(&[vec![0; 8], vec![0; 2 << 20]]).unwrap_err();
        assert_eq!(error.message, "cannot allocate 2097152 bytes on the GPU: out of memory (CUDA error 2)");
        let (module, buffers) = (device.load(PTX).unwrap(), device.upload(&[[0; 8]]).unwrap());
        let error = module.launch(&Launch::new("stray", [1; 3], [1; 3]), &[], &buffers).unwrap_err();
        assert!(error.kind == ErrorKind::Fault && error.message.contains("illegal memory access"), "{error}");
    });
}
