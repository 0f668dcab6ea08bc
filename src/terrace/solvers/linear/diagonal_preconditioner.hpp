#pragma once

#include <terrace/kernels/entrywise.hpp>
#include <terrace/solvers/linear/preconditioner.hpp>
#include <utility>

namespace terrace {

/// z = r / diagonal
class DiagonalPreconditioner final : public Preconditioner {
 public:
  explicit DiagonalPreconditioner(Vector<double> diagonal) : diagonal_(std::move(diagonal)) {}

  void apply(const Vector<double>& r, Vector<double>& z) override { divide(r, diagonal_, z); }

 private:
  Vector<double> diagonal_;
};

}  // namespace terrace
