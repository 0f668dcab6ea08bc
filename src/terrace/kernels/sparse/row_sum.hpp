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

/// Gives each distinct column a slot of `size` sums, in the order of arrival.
class RowSum {
 public:
  /// The table starts as untouched zeros, of which a thread pays only for the pages that it uses.
  RowSum(int columns, int size)
      : tickets_(static_cast<unsigned*>(std::calloc(columns + 1, sizeof(unsigned))), std::free),
        column_count_(columns),
        size_(size) {
    if (!tickets_) throw std::bad_alloc();
  }

  /// The state in registers, while terms are added.
  struct Adder {
    unsigned* tickets;
    int* columns;
    double* sums;
    unsigned first, count;

    unsigned slot(int column) {
      const unsigned known = tickets[column] - first;
      const unsigned slot = std::min(known, count);
      count += known >= count ? 1 : 0;
      tickets[column] = first + slot;
      columns[slot] = column;
      return slot;
    }
    /// For a column that has one.
    unsigned known_slot(int column) const { return tickets[column] - first; }
  };

  /// Starts an empty sum that will get at most `terms` terms.
  Adder begin(Index terms) {
    std::fill_n(sums_.data(), Index{count_} * size_, 0.0);
    first_ += count_;
    count_ = 0;
    if (first_ > 1U << 31) {
      std::fill_n(tickets_.get(), column_count_, 0);
      first_ = 1;
    }
    const std::size_t most = std::min<Index>(terms, column_count_);
    if (columns_.size() < most) {
      columns_.resize(most);
      sums_.resize(most * size_ + kOverhang);
    }
    return {tickets_.get(), columns_.data(), sums_.data(), first_, 0};
  }
  void end(const Adder& adder) { count_ = static_cast<int>(adder.count); }

  int count() const { return count_; }
  const int* columns() const { return columns_.data(); }
  const double* sums() const { return sums_.data(); }

 private:
  static constexpr int kOverhang = 8;

  // A column's ticket is `first_` plus its slot. Those of earlier sums are lower.
  std::unique_ptr<unsigned, void (*)(void*)> tickets_;
  std::vector<int> columns_;
  std::vector<double> sums_;
  int column_count_;
  int size_;
  unsigned first_ = 1;
  int count_ = 0;
};

/// Multiples of short rows laid end to end, so that one long loop can add them up. Each is copied
/// in whole runs of `Run` entries, and the next overwrites what lay past its end.
template <int Run>
class Terms {
 public:
  /// Lists weights[m] times row rows[m], for m below `count`. The source can be read up to `limit`.
  template <class Weight, class Value>
  void list(int count, const int* rows, const Weight* weights, const Offset* offsets,
            const int* indices, const Value* source, Offset limit) {
    Index size = 0;
    for (int m = 0; m < count; ++m) {
      const Offset begin = offsets[rows[m]];
      const auto length = static_cast<Index>(offsets[rows[m] + 1] - begin);
      const double weight = weights[m];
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
