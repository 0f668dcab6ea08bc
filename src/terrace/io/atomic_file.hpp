#pragma once

#include <filesystem>
#include <string_view>

namespace terrace {

/// In any letter case; `extension` includes the dot.
bool has_extension(const std::filesystem::path& path, const char* extension);

/// Throws an Error unless `replace_file` can be expected to work, so that a long run fails early.
void require_writable(const std::filesystem::path& path);

/// Writes beside `path` and then renames, so that a failure leaves an existing file as it was. A
/// symbolic link is followed, and an existing file keeps its permissions.
void replace_file(const std::filesystem::path& path, std::string_view contents);

/// Removes what killed processes have left beside `path`. Nothing may be writing to it.
void remove_stale_temporaries(const std::filesystem::path& path);

namespace detail {

/// A new file beside a target, which is removed unless it is committed.
class TemporaryFile {
 public:
  explicit TemporaryFile(const std::filesystem::path& target);
  ~TemporaryFile();
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;

  const std::filesystem::path& path() const { return path_; }

  /// Takes the target's place. Its contents must have been synced.
  void commit();

 private:
  void check(bool succeeded) const;

  std::string name_;
  std::filesystem::path target_, path_;
};

}  // namespace detail
}  // namespace terrace
