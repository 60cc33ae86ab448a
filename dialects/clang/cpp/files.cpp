// The files that clang sees.

#include "host.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/VirtualFileSystem.h"

using namespace llvm;

namespace kopt {
namespace {

constexpr uint64_t MAX_FILE_BYTES = 64 << 20;

/// No disk has this number.
constexpr uint64_t MEMORY_DEVICE = ~uint64_t(0) - 2;

class MemoryFile : public vfs::File {
public:
  MemoryFile(vfs::Status description, StringRef contents) : description(std::move(description)), contents(contents) {}

  ErrorOr<vfs::Status> status() override { return description; }
  std::error_code close() override { return {}; }

  ErrorOr<std::unique_ptr<MemoryBuffer>> getBuffer(const Twine &name, int64_t, bool needsNul, bool) override {
    return needsNul ? MemoryBuffer::getMemBufferCopy(contents, name) : MemoryBuffer::getMemBuffer(contents, name.str(), false);
  }

private:
  vfs::Status description;
  StringRef contents;
};

/// It is read and never mapped, since a mapped file that is then cut short raises SIGBUS.
class DiskFile : public vfs::File {
public:
  explicit DiskFile(std::unique_ptr<vfs::File> file) : file(std::move(file)) {}

  ErrorOr<vfs::Status> status() override { return file->status(); }
  ErrorOr<std::string> getName() override { return file->getName(); }
  std::error_code close() override { return file->close(); }

  ErrorOr<std::unique_ptr<MemoryBuffer>> getBuffer(const Twine &name, int64_t size, bool, bool) override {
    return file->getBuffer(name, size, /*RequiresNullTerminator=*/true, /*IsVolatile=*/true);
  }

private:
  std::unique_ptr<vfs::File> file;
};

class Files : public vfs::ProxyFileSystem {
public:
  explicit Files(const Host &host) : ProxyFileSystem(vfs::getRealFileSystem()), host(host) {}

  ErrorOr<vfs::Status> status(const Twine &path) override {
    Bytes contents = {};
    return locate(path, contents);
  }

  bool exists(const Twine &path) override { return bool(status(path)); }

  ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const Twine &path) override {
    Bytes contents = {};
    ErrorOr<vfs::Status> found = locate(path, contents);
    if (!found)
      return found.getError();
    if (found->isDirectory())
      return std::errc::is_a_directory;
    if (found->getUniqueID().getDevice() == MEMORY_DEVICE)
      return std::make_unique<MemoryFile>(*found, contents);
    // A device or a pipe may never end.
    if (!found->isRegularFile() && path.str() != "/dev/null")
      return std::errc::operation_not_supported;
    if (found->getSize() > MAX_FILE_BYTES)
      return std::errc::file_too_large;
    auto file = ProxyFileSystem::openFileForRead(path);
    if (!file)
      return file;
    return std::make_unique<DiskFile>(std::move(*file));
  }

private:
  ErrorOr<vfs::Status> locate(const Twine &spelling, Bytes &contents) {
    SmallString<256> path;
    spelling.toVector(path);
    sys::path::remove_dots(path, /*remove_dot_dot=*/true);
    auto describe = [&](uint64_t identity, sys::fs::file_type type) {
      return vfs::Status(spelling, {MEMORY_DEVICE, identity}, {}, 0, 0, contents.size, type, sys::fs::all_read);
    };
    switch (host.find(host.files, {path.data(), path.size()}, &contents)) {
    case Entry::Elsewhere:
      return ProxyFileSystem::status(spelling);
    case Entry::Missing:
      return std::errc::no_such_file_or_directory;
    case Entry::File:
      // The same bytes under two names are one file, as `#pragma once` needs.
      return describe(hash_combine(contents.data, contents.size), sys::fs::file_type::regular_file);
    case Entry::Folder:
      if (ErrorOr<vfs::Status> real = ProxyFileSystem::status(spelling); real && real->isDirectory())
        return real;
      return describe(hash_value(path.str()), sys::fs::file_type::directory_file);
    }
    llvm_unreachable("each case returns");
  }

  const Host &host;
};

} // namespace

IntrusiveRefCntPtr<vfs::FileSystem> makeFileSystem(const Host &host) { return makeIntrusiveRefCnt<Files>(host); }

} // namespace kopt
