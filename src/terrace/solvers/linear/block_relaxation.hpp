#pragma once

// Subspace correction over many small index sets, with exact local solves. The sets may overlap,
// and together they must hold every index. Each rank lists sets of its own, by global numbers,
// which may be those of any rank.

#include <terrace/kernels/sparse/index_blocks.hpp>
#include <terrace/solvers/linear/subspace_correction.hpp>

namespace terrace {

using IndexSets = std::vector<std::vector<Index>>;

/// Parallel corrections, in two kernels.
class BlockJacobi final : public Preconditioner {
 public:
  BlockJacobi(const SparseMatrix& a, const IndexSets& blocks, double damping = 1);

  void apply(const Vector<double>& r, Vector<double>& z) override;

 private:
  IndexBlocks blocks_;
  SparseMatrix sum_;  ///< of the local results, into the whole space
  Vector<double> local_;
  double damping_;
};

/// Successive corrections, in a kernel for each colour of blocks that do not interact.
class BlockGaussSeidel final : public Preconditioner {
 public:
  BlockGaussSeidel(const SparseMatrix& a, const IndexSets& blocks,
                   Succession succession = Succession::symmetric, double damping = 1);

  void apply(const Vector<double>& r, Vector<double>& z) override;

  /// The numbers of this rank's blocks, in the order of a forward sweep.
  const std::vector<int>& order() const { return colouring_.order; }

 private:
  struct Colouring {
    Colouring(const SparseMatrix& a, const IndexSets& blocks);

    std::vector<int> order;
    std::vector<int> starts;  ///< in `order` of each colour on any rank, and the end
  };

  Colouring colouring_;
  IndexBlocks blocks_;
  Vector<double> local_;
  std::vector<IndexBlocks::Run> runs_;
  double damping_;
};

}  // namespace terrace
