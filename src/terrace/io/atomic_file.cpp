#include <fcntl.h>
#include <strings.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>
#include <random>
#include <terrace/io/atomic_file.hpp>
#include <terrace/io/parallel_file.hpp>
#include <terrace/kernels/error.hpp>

namespace terrace {
namespace {

namespace fs = std::filesystem;

fs::path resolved(const fs::path& path) {
  // weakly_canonical would stop at a link whose target does not exist yet.
  constexpr int kMaxLinks = 40;
  std::error_code error;
  fs::path target = path;
  for (int n = 0; n < kMaxLinks && fs::is_symlink(target, error); ++n) {
    target = target.parent_path() / fs::read_symlink(target);
  }
  target = fs::weakly_canonical(fs::current_path() / target, error);
  require(!error, "cannot write ", path.string(), ": ", error.message());
  return target;
}

// The target's own name may leave no room for more.
std::string temporary_prefix(const fs::path& target) {
  const std::string name = target.filename().string();
  return join_text(".terrace-",
                   crc32_z(0, reinterpret_cast<const Bytef*>(name.data()), name.size()), '-');
}

}  // namespace

namespace detail {

TemporaryFile::TemporaryFile(const fs::path& target)
    : name_(target.string()), target_(resolved(target)) {
  std::error_code error;
  const fs::file_status existing = fs::status(target_, error);
  if (fs::exists(existing)) {
    require(fs::is_regular_file(existing), "cannot write ", name_, ": it is not a regular file");
    check(access(target_.c_str(), W_OK) == 0);
  }
  path_ = target_.parent_path() /
          join_text(temporary_prefix(target_), getpid(), '-', std::random_device{}());
  const int descriptor = open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  check(descriptor >= 0);
  close(descriptor);
  if (fs::exists(existing)) {
    fs::permissions(path_, existing.permissions() | fs::perms::owner_write, error);
  }
}

TemporaryFile::~TemporaryFile() { unlink(path_.c_str()); }

void TemporaryFile::commit() { check(rename(path_.c_str(), target_.c_str()) == 0); }

void TemporaryFile::check(bool succeeded) const {
  if (!succeeded) throw Error(join_text("cannot write ", name_, ": ", std::strerror(errno)));
}

}  // namespace detail

bool has_extension(const fs::path& path, const char* extension) {
  return strcasecmp(path.extension().c_str(), extension) == 0;
}

void require_writable(const fs::path& path) { const detail::TemporaryFile probe(path); }

void replace_file(const fs::path& path, std::string_view contents) {
  replace_file(Communicator(), path, [&](OpenFile& file) { file.write(0, contents); });
}

void remove_stale_temporaries(const fs::path& path) {
  const fs::path target = resolved(path);
  const std::string prefix = temporary_prefix(target);
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(target.parent_path(), error)) {
    if (entry.path().filename().string().rfind(prefix, 0) == 0) fs::remove(entry.path(), error);
  }
}

}  // namespace terrace
