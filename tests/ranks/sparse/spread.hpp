#pragma once

// Matrices and vectors that every rank knows whole, and each rank's part of them.

#include <ranks/support/world.hpp>
#include <support/matrices.hpp>

namespace terrace::test {

enum class Split {
  even,
  uneven,  ///< Every third rank, from the first, has nothing unless it is alone.
};

class Spread : public OnEachTraversal {
 protected:
  /// Beyond 32 bits, with 2^33 among the first few hundred numbers.
  static constexpr Index kBase = (Index{1} << 33) - 100;

  Ownership owners(std::size_t count, Split split = Split::even, int block = 1) const;

  SparseMatrix spread(const SparseRows& rows, const Ownership& own_rows,
                      const Ownership& own_columns) const;
  SparseMatrix spread(const SparseRows& rows, Split split = Split::even, int block = 1) const;
  Vector<double> spread(const Column& x, const Ownership& own) const;
  Vector<double> spread(const Dense& components, const Ownership& own) const;

  SparseRows whole(const SparseMatrix& a) const;
  Column whole(const Vector<double>& x) const;

  /// `context` is this rank alone.
  const Communicator ranks = world();
  const Context shared{ranks, ExecutionSpace(), GetParam()};
};

/// With rows and columns in one random order.
SparseRows shuffled(const SparseRows& a);

}  // namespace terrace::test
