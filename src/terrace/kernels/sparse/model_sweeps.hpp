#pragma once

// Kernels for a quadratic model whose sparse Hessian may be indefinite or singular.

#include <terrace/kernels/measures.hpp>
#include <terrace/kernels/room.hpp>
#include <terrace/kernels/sparse/prolongation.hpp>
#include <terrace/kernels/sparse/slices.hpp>

namespace terrace {

/// What sweeps need to know of each row of a symmetric matrix.
struct Pivots {
  explicit Pivots(const SparseMatrix& h);

  /// Takes new values.
  void update(const SparseMatrix& h);

  Vector<double> diagonal;
  /// The diagonal in the rows that could belong to a positive semidefinite matrix. In the others it
  /// is the larger of the diagonal's size and of the sum of the sizes of the rest of the row, so
  /// that a sweep still lowers the model. It is zero only in a row of zeros.
  Vector<double> pivots;
  Vector<double> row_norms;  ///< sums of sizes
  Index replaced = 0;        ///< the number of pivots that differ from the diagonal
};

/// A copy of a matrix without repeated entries, with its diagonal entries replaced.
SparseMatrix with_diagonal(const SparseMatrix& a, const Vector<double>& diagonal);

/// A sweep of SOR on H d = g, for slices made with the pivots. Unless `room` is null, it confines
/// each new entry of d.
void model_sweep(const SlicedMatrix<double>& h, const Pivots& rows, const Vector<double>& g,
                 double weight, const Room* room, Vector<double>& d);

DirectionMeasures measure_direction(const SparseMatrix& h, const Pivots& rows,
                                    const Vector<double>& g, const Vector<double>& d);

/// The values of diag(mask) A diag(mask).
void mask_values(const SparseMatrix& a, const Vector<double>& mask,
                 const DeviceArray<double>& values);

/// Each coarse entry is the least magnitude among the fine ones that it reaches with a positive
/// weight, and kNoBound if there is none.
void restrict_least(const Prolongation& p, const Vector<double>& fine, Vector<double>& coarse);

}  // namespace terrace
