#pragma once

// Sums of sparse rows on one CPU thread. Branches that depend on the data cost more than the
// arithmetic, so there are next to none.

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <new>
#include <terrace/kernels/sparse/matrix.hpp>
#include <vector>

namespace terrace::detail {

/// Untouched zeros, of which a thread pays only for the pages that it uses.
template <class T>
class LazyZeros {
 public:
  explicit LazyZeros(Index count)
      : data_(static_cast<T*>(std::calloc(count + kLine, sizeof(T))), std::free) {
    if (!data_) throw std::bad_alloc();
  }

  /// At the start of a cache line.
  T* data() const {
    return data_.get() + -reinterpret_cast<std::uintptr_t>(data_.get()) % kLine / sizeof(T);
  }

 private:
  static constexpr int kLine = 64;

  std::unique_ptr<T, void (*)(void*)> data_;
};

/// Sums by column, `size` for each, and a list of the columns that have been reached.
class RowSum {
 public:
  RowSum(int columns, int size)
      : sums_(Index{columns} * size), marks_(columns), columns_(Index{columns} + 1) {}

  /// The state in registers, while terms are added.
  struct Adder {
    unsigned* marks;
    int* columns;
    unsigned mark;
    int count;

    void reach(int column) {
      columns[count] = column;
      count += static_cast<int>(marks[column] != mark);
      marks[column] = mark;
    }
  };

  /// Starts a list. Whoever reads the sums sets them back to zero.
  Adder begin() { return {marks_.data(), columns_.data(), ++mark_, 0}; }

  double* sums() const { return sums_.data(); }

 private:
  LazyZeros<double> sums_;
  LazyZeros<unsigned> marks_;
  LazyZeros<int> columns_;
  unsigned mark_ = 0;
};

/// Multiples of short rows laid end to end, so that one long loop can add them up. Each is copied
/// in whole runs of `Run` entries, and the next overwrites what lay past its end.
template <int Run>
class Terms {
 public:
  /// Lists weight_of(m) times row rows[m], for m below `count`. The source can be read up to
  /// `limit`.
  template <class Weight, class Value>
  void list(int count, const int* rows, const Weight& weight_of, const Offset* offsets,
            const int* indices, const Value* source, Offset limit) {
    Index size = 0;
    for (int m = 0; m < count; ++m) {
      const Offset begin = offsets[rows[m]];
      const auto length = static_cast<Index>(offsets[rows[m] + 1] - begin);
      const double weight = weight_of(m);
      if (size + length + Run > capacity_) grow(size + length + Run);
      int* __restrict to_columns = columns_.data() + size;
      double* __restrict to_values = values_.data() + size;
      if (begin + length + Run <= limit) {
        Index n = 0;
        do {
          TERRACE_SIMD
          for (int lane = 0; lane < Run; ++lane) to_columns[n + lane] = indices[begin + n + lane];
          TERRACE_SIMD
          for (int lane = 0; lane < Run; ++lane)
            to_values[n + lane] = weight * source[begin + n + lane];
          n += Run;
        } while (n < length);
      } else {
        for (Index n = 0; n < length; ++n) {
          to_columns[n] = indices[begin + n];
          to_values[n] = weight * source[begin + n];
        }
      }
      size += length;
    }
    size_ = size;
  }

  Index size() const { return size_; }
  const int* columns() const { return columns_.data(); }
  const double* values() const { return values_.data(); }

 private:
  void grow(Index least) {
    capacity_ = 2 * least;
    columns_.resize(capacity_);
    values_.resize(capacity_);
  }

  std::vector<int> columns_;
  std::vector<double> values_;
  Index size_ = 0;
  Index capacity_ = 0;
};

}  // namespace terrace::detail
