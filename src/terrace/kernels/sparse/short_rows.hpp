#pragma once

// Rows of a prolongation while they are made: a few weights each, in places of a fixed size.

#include <terrace/kernels/math.hpp>
#include <terrace/kernels/sparse/branchless.hpp>
#include <terrace/kernels/sparse/labels.hpp>
#include <terrace/kernels/sparse/launch.hpp>
#include <terrace/kernels/sparse/prolongation.hpp>
#include <utility>

namespace terrace::detail {

/// More would make the coarse matrices denser, and save next to no iterations.
inline constexpr int kMostWeights = 4;

/// The sum of one row's terms by column. Terms for more columns than fit count only in the total.
struct WeightSums {
  static constexpr int kCapacity = 15;

  int count = 0;
  int columns[kCapacity + 1] = {};
  double weights[kCapacity + 1] = {};
  double total = 0;
  /// A hash table of the columns' slots, plus 1.
  unsigned char places[64] = {};

  KOKKOS_FORCEINLINE_FUNCTION void add(int column, double weight) {
    columns[count] = column;
    unsigned place = static_cast<unsigned>(column) * 0x9E3779B1U >> 26;
    const auto slot_at_place = [&] { return select(places[place] != 0, places[place] - 1, count); };
    while (columns[slot_at_place()] != column) place = (place + 1) % 64;
    const int slot = slot_at_place();
    weights[slot] += weight;
    total += weight;
    if (slot == kCapacity) return;
    places[place] = static_cast<unsigned char>(slot + 1);
    count = math::max(count, slot + 1);
  }

  /// Keeps the first `pinned` and the largest others: kMostWeights in all, and none below a share
  /// of the largest. They are then scaled to the total, so that constants stay in the range.
  KOKKOS_FORCEINLINE_FUNCTION void truncate(int pinned, double least_share) {
    if (count <= kMostWeights && least_share == 0) return;
    double largest = 0;
    for (int n = 0; n < count; ++n) largest = math::max(largest, math::abs(weights[n]));
    int kept = pinned;
    for (int n = pinned; n < count; ++n) {
      columns[kept] = columns[n];
      weights[kept] = weights[n];
      kept += static_cast<int>(math::abs(weights[n]) > least_share * largest);
    }
    for (; kept > kMostWeights; --kept) {
      int least = pinned;
      for (int n = pinned + 1; n < kept; ++n) {
        least = math::abs(weights[n]) < 0.999999 * math::abs(weights[least]) ? n : least;
      }
      columns[least] = columns[kept - 1];
      weights[least] = weights[kept - 1];
    }
    count = kept;
    double sum = 0;
    for (int n = 0; n < count; ++n) sum += weights[n];
    const double factor = math::abs(sum) > 0.01 * math::abs(total) ? total / sum : 1;
    for (int n = 0; n < count; ++n) weights[n] *= factor;
  }
};

class ShortRows {
 public:
  struct Data {
    unsigned char* lengths;
    int* columns;
    float* weights;

    KOKKOS_FORCEINLINE_FUNCTION static Index start(int i) { return Index{i} * kMostWeights; }
    KOKKOS_FORCEINLINE_FUNCTION void store(int i, const WeightSums& row, double factor) const {
      lengths[i] = static_cast<unsigned char>(row.count);
      for (int n = 0; n < kMostWeights; ++n) {
        columns[start(i) + n] = row.columns[n];
        weights[start(i) + n] = static_cast<float>(factor * row.weights[n]);
      }
    }
  };

  /// With room for the ghosts' rows.
  ShortRows(const Halo& rows, Labels columns)
      : rows_(rows),
        labels_(std::move(columns)),
        lengths_(rows.context(), rows.size()),
        columns_(rows.context(), Index{rows.size()} * kMostWeights),
        weights_(rows.context(), Index{rows.size()} * kMostWeights) {}

  const Labels& labels() const { return labels_; }
  void fetch_ghost_rows();

  Data data() const { return {lengths_.data(), columns_.data(), weights_.data()}; }

  /// The pattern with each row repeated for the `block` unknowns of its node, and room for `width`
  /// weights in each entry. If both are 1, the weights are copied too.
  struct Packed {
    WeightRows rows;
    int* indices;
    float* weights;
  };
  Packed packed(int block, int width) const;

  Prolongation prolongation() const;

 private:
  Halo rows_;
  Labels labels_;
  List<unsigned char> lengths_;
  List<int> columns_;
  List<float> weights_;
};

}  // namespace terrace::detail
