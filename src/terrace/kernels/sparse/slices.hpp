#pragma once

// A matrix arranged for Gauss-Seidel. Rows that do not touch are stored side by side in slices, so
// vector lanes or GPU threads work on them at once, with no branch on a row's length.

#include <array>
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
///
/// Rows with ghosts come before all those if their rank goes ahead of all the ghosts' ranks, and
/// else after them. Messages travel in between, so this is Gauss-Seidel across ranks too, but for
/// links between two late rows. Those are relaxed at once, and damped as far as convergence needs.
/// Stiff rows with ghosts enclose the repeated sweeps in the same way.
class SweepPlan {
 public:
  explicit SweepPlan(const SparseMatrix& a, const unsigned char* kinship = nullptr);

  static constexpr int kStiffSweeps = 3;

  /// Tasks that may run at once.
  struct Phase {
    std::vector<int> bounds;  ///< of the tasks, each a run of slices for one thread
    Index entries;
  };

  /// Of the rows without ghosts: without the stiff rows, and of those alone.
  const std::vector<Phase>& phases() const { return phases_; }
  const std::vector<Phase>& stiff_phases() const { return stiff_phases_; }

  /// For kernels that need no order: all the rows without ghosts, those between the threads' own
  /// and the stiff ones, and those.
  const Phase& inner() const { return inner_; }
  const Phase& shared() const { return shared_; }
  const Phase& stiff() const { return stiff_; }

  /// Rows with ghosts: the early and the late ones, and then the same among the stiff rows.
  static constexpr int kBorders = 4;
  struct Border {
    std::vector<Phase> phases;
    Phase all;
    /// The places of the rows with ghosts are counted without the inner ones: less this.
    Index shift;
  };
  const std::array<Border, kBorders>& borders() const { return borders_; }
  /// On any rank.
  bool has_stiff_borders() const { return has_stiff_borders_; }
  /// Where the ghost entries of each such place start.
  const DeviceArray<Offset>& ghost_starts() const { return ghost_starts_; }
  Index ghost_entries() const { return ghost_entries_; }
  /// By ghost, its border on its own rank.
  const int* ghost_borders() const { return ghost_borders_.data(); }

  struct Windows {
    std::vector<int> bounds;  ///< in slices
    int per_thread;
    int groups;  ///< in each
    int first_group;
  };
  const Windows& windows() const { return windows_; }

  /// On CPUs a long row fills the lanes of a slice by itself, and a thread keeps the rows' order.
  int rows_per_slice() const { return rows_per_slice_; }
  int slice_count() const { return static_cast<int>(slices_.extent(0)) - 1; }
  Index padded_entries() const { return padded_entries_; }

  const Slice* slices() const { return slices_.data(); }
  /// The rows of each slice in turn, and -1 for spare lanes.
  const int* rows() const { return rows_.data(); }
  /// A sweep takes the rows by rising group, and then by rising number.
  const int* groups() const { return groups_.data(); }

 private:
  DeviceArray<Slice> slices_;
  DeviceArray<int> rows_, groups_;
  std::vector<Phase> phases_, stiff_phases_;
  Phase inner_, shared_, stiff_;
  std::array<Border, kBorders> borders_;
  bool has_stiff_borders_;
  DeviceArray<Offset> ghost_starts_;
  Index padded_entries_, ghost_entries_;
  DeviceArray<int> ghost_borders_;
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

  /// The entries in the columns of ghosts, by the places that SweepPlan::Border counts.
  struct GhostData {
    const Offset* starts;
    const int* ghosts;
    const T* values;
    const T* longest_steps;  ///< the largest weight that is safe
  };
  GhostData ghost_data() const {
    return {plan_.ghost_starts().data(), ghosts_.data(), ghost_values_.data(),
            longest_steps_.data()};
  }

  const Context& context() const { return halo_.context(); }
  const Halo& halo() const { return halo_; }
  const Layout& layout() const { return layout_; }
  const SweepPlan& plan() const { return plan_; }
  Data data() const {
    return {plan_.slices(), plan_.rows(), indices_.data(), values_.data(),
            inverse_diagonal_.data()};
  }

 private:
  Halo halo_;
  Layout layout_;
  SweepPlan plan_;
  DeviceArray<int> indices_;
  DeviceArray<T> values_, inverse_diagonal_;
  DeviceArray<int> ghosts_;
  DeviceArray<T> ghost_values_, longest_steps_;
};

}  // namespace terrace
