#include <fcntl.h>
#include <strings.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <random>
#include <terrace/io/atomic_file.hpp>
#include <terrace/kernels/error.hpp>

namespace terrace {
namespace {

namespace fs = std::filesystem;

// weakly_canonical would stop at a link whose target does not exist yet.
fs::path link_target(fs::path path) {
  constexpr int kMaxLinks = 40;
  std::error_code error;
  for (int n = 0; n < kMaxLinks && fs::is_symlink(path, error); ++n) {
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

// A new file beside a target, which is removed unless it is committed.
class TemporaryFile {
 public:
  explicit TemporaryFile(const fs::path& path) : name_(path.string()) {
    std::error_code error;
    target_ = fs::weakly_canonical(link_target(path), error);
    require(!error, "cannot write ", name_, ": ", error.message());
    const fs::file_status existing = fs::status(target_, error);
    if (fs::exists(existing)) {
      require(fs::is_regular_file(existing), "cannot write ", name_, ": it is not a regular file");
      check(access(target_.c_str(), W_OK) == 0);
    }
    path_ = target_.parent_path() / join_text(".terrace-", getpid(), '-', std::random_device{}());
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    check(descriptor_ >= 0);
    if (fs::exists(existing)) fs::permissions(path_, existing.permissions(), error);
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() {
    close(descriptor_);
    unlink(path_.c_str());
  }

  void commit(std::string_view contents) {
    while (!contents.empty()) {
      const ssize_t written = write(descriptor_, contents.data(), contents.size());
      check(written > 0 || errno == EINTR);
      if (written > 0) contents.remove_prefix(written);
    }
    check(fsync(descriptor_) == 0 && rename(path_.c_str(), target_.c_str()) == 0);
  }

 private:
  void check(bool succeeded) const {
    if (!succeeded) throw Error(join_text("cannot write ", name_, ": ", std::strerror(errno)));
  }

  std::string name_;
  fs::path target_, path_;
  int descriptor_ = -1;
};

}  // namespace

bool has_extension(const fs::path& path, const char* extension) {
  return strcasecmp(path.extension().c_str(), extension) == 0;
}

void require_writable(const fs::path& path) { const TemporaryFile probe(path); }

void replace_file(const fs::path& path, std::string_view contents) {
  TemporaryFile(path).commit(contents);
}

}  // namespace terrace
