//! LLVM's and MLIR's readers trust their input, and end the process on some that is damaged. So what they are to
//! read is tried first in a copy of the process.

use std::{
    io::{self, Read},
    os::fd::AsRawFd,
    panic::{AssertUnwindSafe, catch_unwind},
};

/// What the copy may take beyond what this process has. Both grow with the input.
const SECONDS: u64 = 4;
const BYTES: u64 = 768 << 20;
const INPUT_BYTES_A_SECOND: u64 = 100 << 10;
const BYTES_AN_INPUT_BYTE: u64 = 500;

/// The copy has only one thread, so it waits for ever on a lock that another held.
const WAITING_FACTOR: u64 = 15;

/// The exit status of a copy whose work fails in an orderly way.
const REFUSED: i32 = 77;

/// Runs `work`, which reads `input_bytes`, in a copy of the process, and says why if that does not survive it.
/// `work` says whether it succeeded. If not, what it printed is an error too, since the real run must print nothing.
/// Where no copy can be made, nothing is known and the answer is that it does.
pub fn rehearse(input_bytes: usize, work: impl FnOnce() -> bool) -> Result<(), String> {
    let Ok((mut reader, writer)) = io::pipe() else { return Ok(()) };
    let seconds = SECONDS + input_bytes as u64 / INPUT_BYTES_A_SECOND;
    let bytes = data_bytes().map(|used| used + BYTES + input_bytes as u64 * BYTES_AN_INPUT_BYTE);
    // SAFETY: the copy never returns, and ends without running the process's exit handlers.
    let copy = unsafe { libc::fork() };
    if copy == 0 {
        confine(writer.as_raw_fd(), seconds, bytes);
        // A panic happens again in the real run, which reports it.
        let succeeds = catch_unwind(AssertUnwindSafe(work)).unwrap_or(true);
        // SAFETY: it takes no pointer.
        unsafe { libc::_exit(if succeeds { 0 } else { REFUSED }) };
    }
    drop(writer);
    let (mut printed, mut status) = (Vec::new(), 0);
    _ = reader.read_to_end(&mut printed);
    // SAFETY: the copy is this process's child, and `status` is live.
    while copy > 0 && unsafe { libc::waitpid(copy, &mut status, 0) } < 0 && was_interrupted() {}
    match (status, libc::WTERMSIG(status)) {
        (0, _) | (_, libc::SIGALRM) => Ok(()),
        (_, 0) if libc::WEXITSTATUS(status) == REFUSED && printed.is_empty() => Ok(()),
        (_, libc::SIGXCPU) => Err(format!("it takes more than {seconds} seconds to read")),
        _ => Err(last_words(&String::from_utf8_lossy(&printed))),
    }
}

fn was_interrupted() -> bool {
    io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
}

/// What counts against `RLIMIT_DATA`.
fn data_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes: u64 = status.split_once("VmData:")?.1.split_whitespace().next()?.parse().ok()?;
    Some(kilobytes << 10)
}

/// Sends the copy's messages to `messages`, limits it, and keeps the program's own handlers from seeing its end.
fn confine(messages: i32, seconds: u64, bytes: Option<u64>) {
    let limits = [(libc::RLIMIT_CORE, Some(0)), (libc::RLIMIT_CPU, Some(seconds)), (libc::RLIMIT_DATA, bytes)];
    // SAFETY: these change only the copy, and each pointer is to a live local.
    unsafe {
        libc::dup2(messages, libc::STDERR_FILENO);
        for signal in
            [libc::SIGABRT, libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGXCPU, libc::SIGALRM]
        {
            libc::signal(signal, libc::SIG_DFL);
        }
        for (resource, most) in limits {
            let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
            libc::getrlimit(resource, &mut limit);
            limit.rlim_cur = limit.rlim_cur.min(most.unwrap_or(u64::MAX));
            libc::setrlimit(resource, &limit);
        }
        libc::alarm((seconds * WAITING_FACTOR) as u32);
    }
}

fn last_words(printed: &str) -> String {
    let first = printed.lines().map(|line| line.trim_start_matches("LLVM ERROR:").trim()).find(|line| !line.is_empty());
    first.map_or("it is damaged".to_owned(), |line| line.chars().filter(|c| !c.is_control()).take(200).collect())
}
