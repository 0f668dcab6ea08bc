#pragma once

// One file that several ranks read or write, each at offsets of its own: through MPI-IO, or with
// plain calls on a rank that is alone.

#include <filesystem>
#include <functional>
#include <memory>
#include <string_view>
#include <terrace/kernels/ranks/communicator.hpp>

namespace terrace {

/// No member communicates. A failure is an Error on this rank, which names the file.
class OpenFile {
 public:
  virtual ~OpenFile() = default;
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;

  /// In bytes, as offsets are.
  virtual Index size() = 0;
  void read(Index offset, void* data, Index bytes);
  void write(Index offset, const void* data, Index bytes);
  void write(Index offset, std::string_view text);
  virtual void sync() = 0;

 protected:
  /// `action` is such as "read u.npy".
  explicit OpenFile(std::string action) : action_(std::move(action)) {}

  /// These return how many bytes they have moved.
  virtual Index read_some(Index offset, char* data, int bytes) = 0;
  virtual Index write_some(Index offset, const char* data, int bytes) = 0;

  [[noreturn]] void fail(std::string_view cause) const;

 private:
  std::string action_;
};

/// Does not communicate, so a rank with nothing to read may leave it out.
std::unique_ptr<OpenFile> open_file(const Communicator& ranks, const std::filesystem::path& path);

/// Every rank calls `write` on one new file, which then takes the place of `path`. A failure on
/// any rank throws on all, and leaves an existing file as it was.
void replace_file(const Communicator& ranks, const std::filesystem::path& path,
                  const std::function<void(OpenFile&)>& write);

/// Throws on all ranks unless all can reach a new file beside `path`.
void require_writable(const Communicator& ranks, const std::filesystem::path& path);

namespace detail {

enum class Access { read, write };

/// The file must exist.
std::unique_ptr<OpenFile> open_mpi_file(const std::filesystem::path& path, Access access,
                                        std::string action);

}  // namespace detail
}  // namespace terrace
