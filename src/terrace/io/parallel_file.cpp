#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <terrace/io/atomic_file.hpp>
#include <terrace/io/parallel_file.hpp>
#include <terrace/kernels/error.hpp>

namespace terrace {
namespace {

namespace fs = std::filesystem;
using detail::Access;

// MPI counts in int.
int at_once(Index bytes) { return static_cast<int>(std::min(bytes, Index{1} << 30)); }

class PlainFile final : public OpenFile {
 public:
  PlainFile(const fs::path& path, Access access, std::string action)
      : OpenFile(std::move(action)),
        descriptor_(
            open(path.c_str(), (access == Access::read ? O_RDONLY : O_WRONLY) | O_CLOEXEC)) {
    if (descriptor_ < 0) fail(std::strerror(errno));
  }
  ~PlainFile() override { close(descriptor_); }

  Index size() override {
    struct stat status {};
    checked([&] { return fstat(descriptor_, &status); });
    return status.st_size;
  }
  void sync() override {
    checked([&] { return fsync(descriptor_); });
  }

 private:
  Index read_some(Index offset, char* data, int bytes) override {
    return checked([&] { return pread(descriptor_, data, bytes, offset); });
  }
  Index write_some(Index offset, const char* data, int bytes) override {
    return checked([&] { return pwrite(descriptor_, data, bytes, offset); });
  }

  template <class Call>
  Index checked(const Call& call) const {
    for (;;) {
      const Index result = call();
      if (result >= 0) return result;
      if (errno != EINTR) fail(std::strerror(errno));
    }
  }

  int descriptor_;
};

std::unique_ptr<OpenFile> open_on([[maybe_unused]] const Communicator& ranks, const fs::path& path,
                                  Access access, const std::string& action) {
#ifdef TERRACE_HAS_MPI
  if (!ranks.is_alone()) return detail::open_mpi_file(path, access, action);
#endif
  return std::make_unique<PlainFile>(path, access, action);
}

// The first rank makes the file and all open it. `use` gets the temporary on the first rank only.
template <class Use>
void with_temporary(const Communicator& ranks, const fs::path& path, const Use& use) {
  ranks.together([&] {
    std::optional<detail::TemporaryFile> temporary;
    const std::string own_name = ranks.rank() == 0 ? temporary.emplace(path).path().string() : "";
    const auto name = ranks.gather_all(std::vector<char>(own_name.begin(), own_name.end()));
    use(open_on(ranks, {name.begin(), name.end()}, Access::write, "write " + path.string()),
        temporary);
  });
}

}  // namespace

void OpenFile::read(Index offset, void* data, Index bytes) {
  for (Index done = 0; done < bytes;) {
    const Index count =
        read_some(offset + done, static_cast<char*>(data) + done, at_once(bytes - done));
    if (count <= 0) fail("it is truncated");
    done += count;
  }
}

void OpenFile::write(Index offset, const void* data, Index bytes) {
  for (Index done = 0; done < bytes;) {
    const Index count =
        write_some(offset + done, static_cast<const char*>(data) + done, at_once(bytes - done));
    if (count <= 0) fail("the disk is full, or a quota or the limit on file sizes is reached");
    done += count;
  }
}

void OpenFile::write(Index offset, std::string_view text) {
  write(offset, text.data(), static_cast<Index>(text.size()));
}

void OpenFile::fail(std::string_view cause) const {
  throw Error(join_text("cannot ", action_, ": ", cause));
}

std::unique_ptr<OpenFile> open_file(const Communicator& ranks, const fs::path& path) {
  // Opening a pipe would wait for a writer.
  std::error_code error;
  const bool is_regular = fs::is_regular_file(path, error);
  require(is_regular, "cannot read ", path.string(), ": ",
          error ? error.message() : "it is not a regular file");
  return open_on(ranks, path, Access::read, "read " + path.string());
}

void replace_file(const Communicator& ranks, const fs::path& path,
                  const std::function<void(OpenFile&)>& write) {
  with_temporary(ranks, path, [&](std::unique_ptr<OpenFile> file, auto& temporary) {
    write(*file);
    file->sync();
    file.reset();
    ranks.agree();
    if (temporary) temporary->commit();
  });
}

void require_writable(const Communicator& ranks, const fs::path& path) {
  with_temporary(ranks, path, [&](std::unique_ptr<OpenFile> file, auto& /*temporary*/) {
    file.reset();
    ranks.agree();
  });
}

}  // namespace terrace
