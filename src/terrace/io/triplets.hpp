#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <terrace/io/host_array.hpp>
#include <vector>

namespace terrace {

/// Host memory for a matrix in compressed rows.
struct RowArrays {
  std::size_t* offsets;
  int* indices;
  double* values;
};

/// Provides one more offset than there are rows, and `entries` indices and values.
using AllocateRows = std::function<RowArrays(Index entries)>;

namespace detail {

/// As a file gives it, but counted from 0.
struct Entry {
  Index row;
  Index column;
  double value;
};

/// An entry in the numbering of one process.
struct Triplet {
  int row;
  int column;
  double value;
};

enum class Symmetry { general, symmetric, skew };

/// The entry across the diagonal, as a multiple of the listed one.
inline double mirror_factor(Symmetry symmetry) { return symmetry == Symmetry::skew ? -1 : 1; }

/// The entries of a matrix in any order, on their way to compressed rows. With a symmetry, each
/// one off the diagonal stands for its mirror image too.
class Triplets {
 public:
  /// Memory is taken as they arrive, for at most `limit` of them.
  Triplets(int rows, Symmetry symmetry, Index limit)
      : rows_(rows), symmetry_(symmetry), room_(limit) {}

  /// Takes Triplets, or Entries whose indices fit one.
  template <class Item>
  void append(const Item* first, Index count);

  /// Appends all of another's, which has the same rows and symmetry, without copying them.
  void splice(Triplets other);

  /// The least below the diagonal whose mirror image is listed as well, in spite of a symmetry.
  std::optional<Triplet> find_mirrored_pair() const;

  struct Compressed {
    Index entries;
    std::optional<Triplet> overflow;  ///< A sum of repeated entries that is not finite.
  };

  /// Sorts each row, and sums repeated entries in the order they came. Each block of triplets is
  /// released once it is placed.
  Compressed compress(const AllocateRows& allocate) &&;

 private:
  struct Block;
  using Blocks = std::vector<std::shared_ptr<Block>>;

  int rows_;
  Symmetry symmetry_;
  Index room_;
  Index below_ = 0, above_ = 0, size_ = 0;
  Blocks blocks_;
};

}  // namespace detail
}  // namespace terrace
