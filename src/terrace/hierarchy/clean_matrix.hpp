#pragma once

#include <optional>
#include <terrace/kernels/sparse/survey.hpp>

namespace terrace {

/// A square matrix with finite entries, sorted and merged, and with a symmetric pattern. It shares
/// the arrays of a matrix that is so already.
struct CleanMatrix {
  /// Throws if the matrix is not square, or holds NaN or infinity.
  CleanMatrix(const SparseMatrix& a);  // NOLINT(google-explicit-constructor)

  /// Throws unless this is the Context and the pattern of `first`.
  void require_pattern_of(const SparseMatrix& first) const;

  SparseMatrix matrix;
  MatrixSurvey survey;
  /// Whether the matrix is symmetric once the rows with a lone diagonal entry are solved.
  bool is_symmetric;
};

}  // namespace terrace
