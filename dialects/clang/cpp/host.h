// What the Rust side lends to one run of clang. src/ffi.rs has the same declarations.

#pragma once

#include "llvm/ADT/IntrusiveRefCntPtr.h"
#include "llvm/ADT/StringRef.h"

namespace llvm::vfs {
class FileSystem;
}

namespace kopt {

struct Bytes {
  const char *data;
  size_t size;

  operator llvm::StringRef() const { return {data, size}; }
};

/// What a path in memory is. The disk is asked only of one that is `Elsewhere`.
enum class Entry : uint32_t { Elsewhere, Missing, File, Folder };

/// The kinds of result that a run gives.
enum class Part : uint32_t { Messages, Output, Word, UserHeader, SystemHeader, SoughtName, Identifier };

struct Host {
  const void *files;
  Entry (*find)(const void *files, Bytes path, Bytes *contents);
  void *results;
  void (*add)(void *results, Part, Bytes);

  void give(Part part, llvm::StringRef text) const { add(results, part, {text.data(), text.size()}); }
};

/// The host's files in memory, over the regular files of the disk.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> makeFileSystem(const Host &host);

} // namespace kopt
