//! Loading a host object, and launching its kernels.
//!
//! A kernel can write any address, so it runs in a child process, on copies of the buffers. Whatever it does there,
//! this process only reads those copies back.

use std::{
    ffi::{CStr, c_char, c_int, c_void},
    io::{Error, Write, stdout},
    ptr::null_mut,
    slice,
};

use llvm_sys::orc2::lljit::*;

use super::native::initialize;
use crate::{Context, LaunchError, Result, c_string, error::check, llvm};

/// A buffer's address is a multiple of this, as on a GPU. It ends within this distance of memory that faults.
const ALIGNMENT: usize = 256;

/// The unmapped bytes on each side of a buffer.
const GUARD: usize = 1 << 30;

/// The largest page that Linux uses by default.
const PAGE: usize = 1 << 16;

const MAX_MESSAGE_BYTES: usize = 4096;

type Entry = unsafe extern "C" fn(*const *const u8, *const u32, *const u32, u32, u32) -> *const c_char;

/// An object file that is linked into this process.
pub struct Jit(LLVMOrcLLJITRef);

/// A launch of a kernel in a host object.
pub struct HostLaunch<'l> {
    /// The entry's symbol.
    pub symbol: &'l str,
    /// The number of blocks along x, y and z.
    pub grid: [u32; 3],
    /// The number of instances in a block along x, y and z.
    pub block: [u32; 3],
    /// The dynamic shared memory of each block.
    pub shared_bytes: u32,
    /// The most threads to use, or 0 for one a core.
    pub threads: u32,
    /// Gives the bytes of each argument, given each buffer's address.
    pub arguments: &'l dyn Fn(&[u64]) -> Vec<Vec<u8>>,
}

/// Memory that a child process shares.
struct Mapping {
    base: *mut c_void,
    length: usize,
    data: *mut u8,
    size: usize,
}

impl Mapping {
    fn new(contents: &[u8]) -> Result<Self, LaunchError> {
        let (size, padded) = (contents.len(), contents.len().next_multiple_of(ALIGNMENT));
        let pages = padded.max(1).next_multiple_of(PAGE);
        let map = |at, length, access, flags| {
            // SAFETY: a fixed mapping only replaces part of the reservation that this value owns.
            let base = unsafe { libc::mmap(at, length, access, flags | libc::MAP_ANONYMOUS, -1, 0) };
            if base == libc::MAP_FAILED { Err(LaunchError::Memory(Error::last_os_error())) } else { Ok(base) }
        };
        let length = pages + 2 * GUARD;
        let base = map(null_mut(), length, libc::PROT_NONE, libc::MAP_PRIVATE | libc::MAP_NORESERVE)?;
        let mut mapping = Self { base, length, data: base.cast::<u8>().wrapping_add(GUARD + pages - padded), size };
        map(
            base.wrapping_byte_add(GUARD),
            pages,
            libc::PROT_READ | libc::PROT_WRITE,
            libc::MAP_SHARED | libc::MAP_FIXED,
        )?;
        mapping.bytes().copy_from_slice(contents);
        Ok(mapping)
    }

    fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: these bytes are mapped, and no child runs while the parent borrows them.
        unsafe { slice::from_raw_parts_mut(self.data, self.size) }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this value owns the reservation.
        unsafe { libc::munmap(self.base, self.length) };
    }
}

impl Jit {
    /// Links an object with this process's C library.
    pub fn load(object: &[u8]) -> Result<Self> {
        initialize();
        let mut raw = null_mut();
        check(llvm!(LLVMOrcCreateLLJIT(&mut raw, null_mut())))?;
        let jit = Self(raw);
        check(llvm!(LLVMOrcLLJITAddObjectFile(
            raw,
            LLVMOrcLLJITGetMainJITDylib(raw),
            Context::buffer(object, "kernels")
        )))?;
        Ok(jit)
    }

    /// Runs a kernel on `buffers`.
    pub fn launch(&self, launch: &HostLaunch<'_>, buffers: &mut [Vec<u8>]) -> Result<(), LaunchError> {
        let mut address = 0;
        check(llvm!(LLVMOrcLLJITLookup(self.0, &mut address, c_string(launch.symbol).as_ptr())))?;
        let mut copies = buffers.iter().map(|buffer| Mapping::new(buffer)).collect::<Result<Vec<_>, _>>()?;
        let mut message = Mapping::new(&[0; MAX_MESSAGE_BYTES])?;
        let arguments = (launch.arguments)(&copies.iter().map(|copy| copy.data as u64).collect::<Vec<_>>());
        let pointers: Vec<_> = arguments.iter().map(|bytes| bytes.as_ptr()).collect();
        _ = stdout().flush();

        // SAFETY: only the child calls the entry. It then uses nothing but the C library, which stays usable after
        // `fork`, and ends without returning.
        let status = unsafe {
            libc::fflush(null_mut());
            let (parent, child) = (libc::getpid(), libc::fork());
            if child == 0 {
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                libc::prctl(libc::PR_SET_DUMPABLE, 0);
                libc::signal(libc::SIGSEGV, libc::SIG_DFL);
                if libc::getppid() == parent {
                    let (entry, [grid, block]) =
                        (std::mem::transmute::<u64, Entry>(address), [launch.grid, launch.block]);
                    let error =
                        entry(pointers.as_ptr(), grid.as_ptr(), block.as_ptr(), launch.shared_bytes, launch.threads);
                    if !error.is_null() {
                        libc::strncpy(message.data.cast(), error, MAX_MESSAGE_BYTES - 1);
                    }
                    libc::fflush(null_mut());
                    libc::_exit((!error.is_null()).into());
                }
                libc::_exit(1);
            }
            wait_for(child)?
        };
        if libc::WIFSIGNALED(status) {
            return Err(match libc::WTERMSIG(status) {
                libc::SIGSEGV | libc::SIGBUS | libc::SIGABRT => LaunchError::StrayAccess,
                signal => LaunchError::Signal(signal),
            });
        }
        if libc::WEXITSTATUS(status) != 0 {
            let message = CStr::from_bytes_until_nul(message.bytes()).unwrap_or_default();
            return Err(LaunchError::Aborted(message.to_string_lossy().into_owned()));
        }
        buffers.iter_mut().zip(&mut copies).for_each(|(buffer, copy)| buffer.copy_from_slice(copy.bytes()));
        Ok(())
    }
}

/// How a child ended, given what `fork` returned.
fn wait_for(child: libc::pid_t) -> Result<c_int, LaunchError> {
    let mut status = 0;
    // SAFETY: `status` outlives the call.
    while child < 0 || unsafe { libc::waitpid(child, &mut status, 0) } < 0 {
        let error = Error::last_os_error();
        if child < 0 || error.kind() != std::io::ErrorKind::Interrupted {
            return Err(LaunchError::Process(error));
        }
    }
    Ok(status)
}

impl Drop for Jit {
    fn drop(&mut self) {
        _ = check(llvm!(LLVMOrcDisposeLLJIT(self.0)));
    }
}
