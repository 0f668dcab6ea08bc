#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace terrace::test {

/// A new folder that is removed with all it holds.
class ScratchFolder {
 public:
  ScratchFolder() {
    std::string name = std::filesystem::temp_directory_path() / "terrace-test-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot create " + name);
    path_ = name;
  }
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

  std::vector<std::string> names() const {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(path_)) {
      names.push_back(entry.path().filename());
    }
    return names;
  }

 private:
  std::filesystem::path path_;
};

inline std::string read_file(const std::filesystem::path& path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return contents.str();
}

/// The values of a version 1.0 NumPy file, which must hold float64 in C order with this shape.
inline std::vector<double> read_npy(const std::filesystem::path& path, const std::string& shape) {
  const std::string bytes = read_file(path);
  EXPECT_EQ(bytes.substr(0, 8), std::string("\x93NUMPY\x01\x00", 8));
  const auto byte = [&](int n) -> std::size_t { return static_cast<unsigned char>(bytes.at(n)); };
  const std::size_t start = 10 + byte(8) + 256 * byte(9);
  EXPECT_EQ(start % 16, 0);
  EXPECT_THAT(bytes.substr(10, start - 10),
              testing::AllOf(testing::HasSubstr("'descr': '<f8'"),
                             testing::HasSubstr("'fortran_order': False"),
                             testing::HasSubstr("'shape': " + shape), testing::EndsWith("\n")));
  const std::string data = bytes.substr(start);
  EXPECT_EQ(data.size() % sizeof(double), 0);
  std::vector<double> values(data.size() / sizeof(double));
  std::memcpy(values.data(), data.data(), values.size() * sizeof(double));
  return values;
}

}  // namespace terrace::test
