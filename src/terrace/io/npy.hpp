#pragma once

#include <filesystem>
#include <fstream>
#include <terrace/io/array.hpp>

namespace terrace {

/// What comes before the values in a NumPy file of doubles with this shape.
std::string encode_npy_header(const Shape& shape);

/// Reads a NumPy file of floats, integers or booleans, in either memory order and byte order.
class NpyReader {
 public:
  /// Reads only the header. Throws an Error unless the rest of the file is the array it describes.
  explicit NpyReader(const std::filesystem::path& path);

  const Shape& shape() const { return shape_; }

  /// With the last axis contiguous, whatever the file's order.
  std::vector<double> values();

  // For those who read a part of the file.
  const std::string& name() const { return name_; }
  Index data_start() const { return data_start_; }
  Index item_bytes() const { return static_cast<Index>(item_bytes_); }
  bool has_fortran_order() const { return fortran_order_; }
  /// Overwrites `items`.
  void convert(char* items, Index count, double* values) const;

 private:
  using Decode = double (*)(const char*);

  template <class... Parts>
  void check(bool condition, const Parts&... cause) const;
  std::string read_bytes(std::size_t count);
  std::string read_header();
  void parse_header(const std::string& header);
  void parse_type(const std::string& type);

  std::string name_;
  std::ifstream file_;
  std::streampos data_start_;
  Shape shape_;
  std::size_t size_ = 0;
  std::size_t item_bytes_ = 0;
  bool fortran_order_ = false;
  bool swapped_ = false;
  Decode decode_ = nullptr;
};

}  // namespace terrace
