#pragma once

// A matrix arranged for Gauss-Seidel. Rows that do not touch are stored side by side in slices, so
// vector lanes or GPU threads work on them at once, with no branch on a row's length.

#include <terrace/kernels/sparse/matrix.hpp>
#include <vector>

namespace terrace {

inline constexpr int kLanesPerSlice = kRunsOnHost ? 8 : 32;

/// Where a slice's entries start; they end where those of the next start. Each lane takes every
/// kLanesPerSlice-th. Lower entries lead to rows that a forward sweep visits earlier, and upper
/// ones to later rows. All lower entries precede all upper ones, and diagonals are apart.
struct Slice {
  Offset lower, upper;
};

/// The order of a sweep, and the places of the entries. It suits any values on the pattern, which
/// must be symmetric, and depends on the number of threads. Copies share the data.
///
/// Each CPU thread first sweeps the rows that need nothing from the others, a window at a time and
/// by colours within it, so that its vectors stay in cache. The rest follow by colours.
///
/// A flat element ties its nodes so tightly that one sweep barely moves them, and a few such double
/// the iterations. Given `RowMeasures::kinship`, those stiff rows come last and are swept again.
class SweepPlan {
 public:
  explicit SweepPlan(const SparseMatrix& a, const unsigned char* kinship = nullptr);

  static constexpr int kStiffSweeps = 3;

  /// Tasks that may run at once.
  struct Phase {
    std::vector<int> bounds;  ///< of the tasks, each a run of slices for one thread
    Index entries;
  };

  /// Without the stiff rows, and of those alone.
  const std::vector<Phase>& phases() const { return phases_; }
  const std::vector<Phase>& stiff_phases() const { return stiff_phases_; }

  /// For kernels that need no order: all the slices, those between the threads' own and the stiff
  /// ones, and those.
  const Phase& whole() const { return whole_; }
  const Phase& shared() const { return shared_; }
  const Phase& stiff() const { return stiff_; }

  struct Windows {
    std::vector<int> bounds;  ///< in slices
    int per_thread;
    int groups;  ///< in each
  };
  const Windows& windows() const { return windows_; }

  /// On CPUs a long row fills the lanes of a slice by itself, and a thread keeps the rows' order.
  int rows_per_slice() const { return rows_per_slice_; }
  int slice_count() const { return static_cast<int>(slices_.extent(0)) - 1; }
  Index padded_entries() const { return whole_.entries; }

  const Slice* slices() const { return slices_.data(); }
  /// The rows of each slice in turn, and -1 for spare lanes.
  const int* rows() const { return rows_.data(); }
  /// A sweep takes the rows by rising group, and then by rising number.
  const int* groups() const { return groups_.data(); }

 private:
  DeviceArray<Slice> slices_;
  DeviceArray<int> rows_, groups_;
  std::vector<Phase> phases_, stiff_phases_;
  Phase whole_, shared_, stiff_;
  Windows windows_;
  int rows_per_slice_;
};

/// A row's place in the order of a sweep.
KOKKOS_FORCEINLINE_FUNCTION Index sweep_rank(const int* groups, int row) {
  return Index{groups[row]} << 32 | row;
}

/// `scale` times a matrix, in the places of a plan. Copies share the data.
template <class T>
class SlicedMatrix {
 public:
  /// A row whose entry of `diagonal` is zero is left out of sweeps.
  SlicedMatrix(SweepPlan plan, const SparseMatrix& a, const double* diagonal, double scale);

  /// Takes new values on the same pattern.
  void update(const SparseMatrix& a, const double* diagonal, double scale);

  struct Data {
    const Slice* slices;
    const int* rows;
    const int* indices;
    const T* values;
    const T* inverse_diagonal;  ///< in the order of `rows`
  };

  const Context& context() const { return context_; }
  const Layout& layout() const { return layout_; }
  const SweepPlan& plan() const { return plan_; }
  Data data() const {
    return {plan_.slices(), plan_.rows(), indices_.data(), values_.data(),
            inverse_diagonal_.data()};
  }

 private:
  Context context_;
  Layout layout_;
  SweepPlan plan_;
  DeviceArray<int> indices_;
  DeviceArray<T> values_, inverse_diagonal_;
};

}  // namespace terrace
