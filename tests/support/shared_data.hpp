#pragma once

#include <cstdlib>
#include <filesystem>
#include <optional>

namespace terrace::test {

/// The folder of public files that TERRACE_TEST_DATA names. Tests of them skip without it.
inline std::optional<std::filesystem::path> test_data() {
  const char* folder = std::getenv("TERRACE_TEST_DATA");
  if (folder == nullptr || *folder == '\0') return std::nullopt;
  return std::filesystem::absolute(folder);
}

}  // namespace terrace::test
