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

}  // namespace terrace
