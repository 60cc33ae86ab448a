//! Lets a wheel that is built on glibc 2.36 load on 2.35, as Ubuntu 22.04 has. LLVM's one use of the later is here.

#![allow(unsafe_code, reason = "it defines a symbol of the C library")]

use std::hash::{BuildHasher, RandomState};

// Only this library's own code is to see it.
std::arch::global_asm!(".hidden arc4random");

/// LLVM draws the names of temporary files from it.
#[unsafe(no_mangle)]
extern "C" fn arc4random() -> u32 {
    RandomState::new().hash_one(()) as u32
}
