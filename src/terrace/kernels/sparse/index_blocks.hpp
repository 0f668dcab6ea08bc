#pragma once

#include <terrace/kernels/sparse/matrix.hpp>

namespace terrace {

/// The inverses of many small principal submatrices, with a thread for each block. A rank's blocks
/// may hold any indices, and it keeps copies of the other ranks' rows that they need.
class IndexBlocks {
 public:
  /// Each row of `members` lists the indices of one block, rising. Throws if a block is singular.
  IndexBlocks(const SparseMatrix& a, const SparseMatrix& members);

  /// The same, with each row in the order of the vectors `local`.
  const SparseMatrix& members() const { return overlap_.members; }
  Layout local_layout() const { return Layout::flat(members().entries()); }

  /// local = damping A_i^-1 r_i for every block.
  void solve_each(double damping, const Vector<double>& r, Vector<double>& local) const;

  /// The blocks `first` to `end - 1`, which interact neither with one another nor with those of
  /// the other ranks' runs at the same time.
  struct Run {
    int first, end;
  };

  /// From z = 0, z_i += damping A_i^-1 (r - A z)_i for one run after another. All ranks have as
  /// many runs. `local` is overwritten.
  void relax(const std::vector<Run>& runs, double damping, const Vector<double>& r,
             Vector<double>& z, Vector<double>& local);

 private:
  struct Overlap {
    Overlap(const SparseMatrix& whole, const SparseMatrix& blocks);

    SparseMatrix a;  ///< on the local Context, with the local numbers of `members`
    SparseMatrix members;
  };

  Overlap overlap_;
  DeviceArray<Offset> starts_;
  DeviceArray<double> inverses_;  ///< each by rows
  /// z for all local numbers, and then the changes to the ghosts.
  DeviceArray<double> wide_z_;
};

/// A colour for each row of `members`, such that blocks of one colour do not interact through A,
/// whatever their ranks.
std::vector<int> colour_blocks(const SparseMatrix& a, const SparseMatrix& members);

}  // namespace terrace
