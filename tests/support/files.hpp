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

/// The bytes of a NumPy file with this header and data.
inline std::string npy_bytes(const std::string& header, const std::string& data, char version = 1) {
  std::string bytes = std::string("\x93NUMPY") + version + '\0';
  for (int n = 0; n < (version == 1 ? 2 : 4); ++n) {
    bytes += static_cast<char>((header.size() + 1) >> (8 * n));
  }
  return bytes + header + '\n' + data;
}

inline std::string npy_header(const std::string& type, const std::string& shape,
                              bool fortran_order = false) {
  return "{'descr': '" + type + "', 'fortran_order': " + (fortran_order ? "True" : "False") +
         ", 'shape': " + shape + ", }";
}

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

inline void write_file(const std::filesystem::path& path, const std::string& contents) {
  std::ofstream(path, std::ios::binary) << contents;
}

inline void write_npy(const std::filesystem::path& path, const std::string& shape,
                      const std::vector<double>& values) {
  write_file(path, npy_bytes(npy_header("<f8", shape), bytes_of(values)));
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
