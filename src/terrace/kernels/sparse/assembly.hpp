#pragma once

// Entries of matrices on their way to other ranks. All ranks make these calls together.

#include <terrace/kernels/sparse/matrix.hpp>
#include <vector>

namespace terrace {

/// With global numbers.
struct MatrixEntry {
  Index row, column;
  double value;
};

/// Those of this rank's rows, on the host.
std::vector<MatrixEntry> entries_of(const SparseMatrix& a);

/// Any rank may give any entries. Rows come out sorted, with repeated entries added up.
SparseMatrix from_entries(const Context& context, const Ownership& rows, const Ownership& columns,
                          std::vector<MatrixEntry> entries);

/// The same matrix with other owners.
SparseMatrix moved(const SparseMatrix& a, const Ownership& rows, const Ownership& columns);

/// The same for an array with `width` values for each number.
DeviceArray<const double> moved(const Context& context, const DeviceArray<const double>& values,
                                int width, const Ownership& from, const Ownership& to);

namespace detail {

class Labels;

/// The sum of the ranks' parts, whose rows and columns are labels. No entry is repeated that was
/// not repeated within a part.
SparseMatrix sum_of_parts(const SparseMatrix& part, const Labels& rows, Labels columns);

}  // namespace detail
}  // namespace terrace
