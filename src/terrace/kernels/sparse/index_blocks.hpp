#pragma once

#include <terrace/kernels/sparse/matrix.hpp>

namespace terrace {

/// The inverses of many small principal submatrices, with a thread for each block.
class IndexBlocks {
 public:
  /// Each row of `members` lists the indices of one block, rising. Throws if a block is singular.
  IndexBlocks(const SparseMatrix& a, const SparseMatrix& members);

  /// local = damping A_i^-1 r_i for every block, in the order of the entries of `members`.
  void solve_each(double damping, const Vector<double>& r, Vector<double>& local) const;

  /// z_i += damping A_i^-1 (r - A z)_i for the blocks `first` to `end - 1`, which must not
  /// interact. `local` is overwritten.
  void relax(int first, int end, double damping, const Vector<double>& r, Vector<double>& z,
             Vector<double>& local) const;

  /// Of the vectors `local`.
  Layout local_layout() const { return Layout::flat(members_.entries()); }

 private:
  SparseMatrix a_, members_;
  DeviceArray<Offset> starts_;
  DeviceArray<double> inverses_;  ///< each by rows
};

/// A colour for each row of `members`, such that blocks of one colour do not interact through A.
std::vector<int> colour_blocks(const SparseMatrix& a, const SparseMatrix& members);

}  // namespace terrace
