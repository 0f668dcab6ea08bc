#pragma once

// Linear algebra on the host, to compare the library with.

#include <functional>
#include <map>
#include <terrace/kernels/sparse/matrix.hpp>
#include <terrace/solvers/linear/preconditioner.hpp>
#include <vector>

namespace terrace::test {

using Column = std::vector<double>;
using Dense = std::vector<Column>;  ///< by rows
using SparseRows = std::vector<std::map<int, double>>;

/// One for each traversal that the back end has.
std::vector<Context> all_contexts();

Column random_column(int size, unsigned seed);
Dense identity(int size);
Dense transpose(const Dense& a);
Dense operator*(const Dense& a, const Dense& b);
Dense operator*(double factor, Dense a);
Dense operator+(Dense a, const Dense& b);
Column operator*(const Dense& a, const Column& x);
Column operator*(double factor, Column x);
Column operator-(Column x, const Column& y);
double inner(const Column& x, const Column& y);
double length(const Column& x);
double largest_difference(const Dense& a, const Dense& b);
Dense inverse(Dense a);

Dense tridiagonal(int size, double below, double diagonal, double above);
/// The graph Laplacian of a square lattice, plus `shift` on the diagonal.
Dense lattice_laplacian(int side, double shift);

SparseMatrix to_sparse(const Context& context, const SparseRows& rows, int columns);
SparseMatrix to_sparse(const Context& context, const Dense& a);
Vector<double> to_vector(const Context& context, const Column& x);
Column to_column(const Vector<double>& x);
Dense to_dense(Preconditioner& preconditioner, const Context& context, int size);

class HostPreconditioner : public Preconditioner {
 public:
  explicit HostPreconditioner(std::function<Column(const Column&)> map) : map_(std::move(map)) {}
  explicit HostPreconditioner(const Dense& b) : map_([b](const Column& r) { return b * r; }) {}

  void apply(const Vector<double>& r, Vector<double>& z) override {
    copy(to_vector(r.context(), map_(to_column(r))), z);
  }

 private:
  std::function<Column(const Column&)> map_;
};

}  // namespace terrace::test
