#pragma once

// Sparse matrices that act along one axis of a field. Being tables, they serve every kind of face.

#include <functional>
#include <terrace/kernels/vector.hpp>
#include <vector>

namespace terrace {

class AxisMap {
 public:
  struct Tap {
    int column;
    double weight;
  };
  /// Appends the entries of a row.
  using RowFunction = std::function<void(int row, std::vector<Tap>&)>;

  AxisMap(const Context& context, int rows, const RowFunction& row_taps);

  /// The most entries in a row. Shorter rows repeat their first column with weight zero.
  int taps() const { return taps_; }
  const int* columns(int tap) const { return columns_.data() + tap * pitch_; }
  const double* weights(int tap) const { return weights_.data() + tap * pitch_; }

 private:
  Index pitch_;
  int taps_ = 0;
  Kokkos::View<int*, MemorySpace> columns_;
  Kokkos::View<double*, MemorySpace> weights_;
};

/// factor * map * field, where `field` points at what counts as entry (0, 0, 0).
struct AxisTerm {
  const AxisMap* map;
  const double* field;
  double factor = 1;
};

/// out = the sum of the terms, whose fields have the layout `in`.
void sum_along_axis(int axis, const std::vector<AxisTerm>& terms, const Layout& in,
                    Vector<double>& out);

/// out = the least magnitude among the entries of `in` that each row of the map reads.
void least_along_axis(int axis, const AxisMap& map, const Vector<double>& in, Vector<double>& out);

}  // namespace terrace
