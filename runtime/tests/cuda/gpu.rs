//! The launcher on a GPU. Where there is none, the test shows as ignored.

mod echo;

use kopt_runtime::cuda::Device;
use libtest_mimic::{Arguments, Trial};

fn main() -> std::process::ExitCode {
    let launches = Trial::test("launches_on_a_real_gpu", || {
        let device = Device::open()?;
        echo::echo(&device, device.limits.shared_bytes - 1024);
        Ok(())
    });
    libtest_mimic::run(&Arguments::from_args(), vec![launches.with_ignored_flag(Device::open().is_err())]).exit_code()
}
