// hypre's sparse matrices and vectors, spread over the ranks by rows.
#pragma once

#include <HYPRE.h>
#include <HYPRE_IJ_mv.h>
#include <HYPRE_parcsr_mv.h>

#include <cstddef>
#include <vector>

#include "common/owned.hpp"

namespace peers {

/// The rows or columns that this rank owns.
struct Share {
  std::size_t first = 0;
  std::size_t end = 0;

  [[nodiscard]] std::size_t size() const { return end - first; }
};

class IjMatrix {
 public:
  /// The arrays hold this rank's rows, one after another.
  IjMatrix(Share rows, Share columns, std::vector<HYPRE_Int> row_sizes, HYPRE_BigInt const* indices,
           double const* values);

  [[nodiscard]] HYPRE_ParCSRMatrix get() const;

 private:
  Owned<HYPRE_IJMatrix, HYPRE_IJMatrixDestroy> matrix_;
};

class IjVector {
 public:
  IjVector(Share rows, double value);
  /// `values` are those of this rank.
  IjVector(Share rows, double const* values);

  [[nodiscard]] HYPRE_ParVector get() const;
  [[nodiscard]] std::vector<double> own_values() const;

 private:
  HYPRE_Int size_;
  Owned<HYPRE_IJVector, HYPRE_IJVectorDestroy> vector_;
};

}  // namespace peers
