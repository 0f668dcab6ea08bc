#include <algorithm>
#include <terrace/kernels/sparse/apply.hpp>
#include <terrace/kernels/sparse/assembly.hpp>
#include <terrace/solvers/linear/gathered_preconditioner.hpp>

namespace terrace {
namespace {

Ownership on_one_rank(const Ownership& numbers) { return numbers.gathered(numbers.total()); }

// Its product moves a vector between owners.
SparseMatrix identity(const Context& context, const Ownership& to, const Ownership& from) {
  std::vector<MatrixEntry> entries;
  for (Index n = to.first(); to.holds(n); ++n) entries.push_back({n, n, 1});
  return from_entries(context, to, from, std::move(entries));
}

std::optional<Vector<double>> gathered(const std::optional<Vector<double>>& spread) {
  if (!spread) return std::nullopt;
  const Context& context = spread->context();
  const int components = spread->layout().components;
  const Ownership owners(context.ranks(), static_cast<int>(spread->size() / components));
  const SparseMatrix inwards = identity(context, on_one_rank(owners), owners);
  Vector<double> whole = zeros_like(inwards, components);
  for (int n = 0; n < components; ++n) {
    Vector<double> part = whole.component(n);
    apply(inwards, spread->component(n), part);
  }
  return whole;
}

SparseMatrix gathered(const SparseMatrix& a) {
  return moved(a, on_one_rank(a.row_ownership()), on_one_rank(a.halo().ownership()));
}

}  // namespace

bool GatheredPreconditioner::suits(const SparseMatrix& a) {
  const Communicator& ranks = a.context().ranks();
  // Few but long rows are enough work for several ranks, and may not fit on one.
  constexpr Index kLongRow = 50;
  const Index size = std::max(a.global_rows(), a.global_entries() / kLongRow);
  return size / 2 < ranks.options().least_unknowns &&
         ranks.maximum(a.rows()) < static_cast<double>(a.global_rows());
}

GatheredPreconditioner::GatheredPreconditioner(const SparseMatrix& a)
    : inwards_(identity(a.context(), on_one_rank(a.row_ownership()), a.row_ownership())),
      outwards_(identity(a.context(), a.row_ownership(), inwards_.row_ownership())),
      r_(zeros_like(inwards_)),
      z_(zeros_like(inwards_)) {}

CleanMatrix GatheredPreconditioner::gather(const CleanMatrix& a) {
  return CleanMatrix(gathered(a.matrix));
}

MatrixHints GatheredPreconditioner::gather(const MatrixHints& hints) {
  MatrixHints result{gathered(hints.near_null_space), gathered(hints.coordinates)};
  if (hints.gradient) result.gradient = gathered(*hints.gradient);
  return result;
}

void GatheredPreconditioner::apply(const Vector<double>& r, Vector<double>& z) {
  terrace::apply(inwards_, r, r_);
  inner_->apply(r_, z_);
  terrace::apply(outwards_, z_, z);
}

}  // namespace terrace
