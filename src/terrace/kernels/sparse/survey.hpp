#pragma once

// What a solver needs to know of a square matrix before it chooses a method.

#include <terrace/kernels/sparse/matrix.hpp>

namespace terrace {

/// The tests of symmetry compare sums with pseudo-random weights, so they need no transpose.
struct MatrixSurvey {
  bool is_finite;
  bool is_sorted;  ///< with no entry repeated
  bool has_symmetric_pattern;
  bool is_symmetric;  ///< to about 1e-8 of the entries off the diagonal
  /// Among the rows that have other entries too.
  Index positive_diagonals, negative_diagonals, zero_diagonals;
  /// Rows that hold a diagonal entry and nothing else.
  Index lone_diagonals;
  /// Whether some rows are so much smaller than others that their asymmetry would not show.
  bool has_uneven_rows;

  bool has_both_signs() const { return positive_diagonals > 0 && negative_diagonals > 0; }
};

/// Only `is_finite` and `is_sorted` hold for a matrix with repeated entries.
MatrixSurvey survey(const SparseMatrix& a);

/// The global number of the first row with NaN or infinity, or -1.
Index first_non_finite_row(const SparseMatrix& a);

/// The diagonal in the rows that hold nothing else, such as those of Dirichlet conditions, and 0
/// in the others.
Vector<double> lone_diagonal(const SparseMatrix& a);

/// Whether the matrix is symmetric without the columns of those rows, with each entry measured
/// against its own row and column.
bool is_symmetric_in_detail(const SparseMatrix& a);

/// x = b / lone_diagonal, where that is not 0.
void solve_lone_rows(const Vector<double>& lone_diagonal, const Vector<double>& b,
                     Vector<double>& x);

}  // namespace terrace
