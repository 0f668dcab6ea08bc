#pragma once

// An array in a file, with its last axis contiguous, of which each rank holds a box.

#include <terrace/io/array.hpp>
#include <terrace/io/parallel_file.hpp>

namespace terrace {

Index item_count(const Shape& shape);

/// A rank's entries, which it keeps in the array's order. Any extent may be zero.
struct ArrayBox {
  Shape first, extent;

  Index size() const { return item_count(extent); }
  /// The same box once the array's first `count` axes are reversed.
  ArrayBox reversed(std::size_t count) const;
};

/// Throws on all ranks if a value is NaN or a refused infinity, with its index in the whole array.
void require_numbers(const Communicator& ranks, const std::string& name,
                     const std::vector<double>& values, const ArrayBox& box, Infinities infinities);

namespace detail {

struct StoredArray {
  Shape shape;
  Index start;  ///< in bytes
  Index item_bytes = sizeof(double);
  /// How many items a rank moves to or from the file at a time.
  Index batch = Index{1} << 20;
};

/// Gets `count` items, which it may overwrite, and their place in the box.
using TakeItems = std::function<void(Index place, char* items, Index count)>;

// All ranks call these, with boxes that cover the array once. Each byte passes through one rank.

void write_box(const Communicator& ranks, OpenFile& file, const StoredArray& array,
               const ArrayBox& box, const void* items);
void read_box(const Communicator& ranks, OpenFile& file, const StoredArray& array,
              const ArrayBox& box, const TakeItems& take);

}  // namespace detail
}  // namespace terrace
