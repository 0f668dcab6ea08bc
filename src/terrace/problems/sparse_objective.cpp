#include <terrace/hierarchy/sparse_transfer.hpp>
#include <terrace/kernels/sparse/structure.hpp>
#include <terrace/kernels/sparse/survey.hpp>
#include <terrace/kernels/vector_ops.hpp>
#include <terrace/problems/sparse_objective.hpp>
#include <utility>

namespace terrace {
namespace {

// A coarse level, which has no values of its own. Its matrix is read only as the levels are built.
class AlgebraicLevel final : public Objective {
 public:
  AlgebraicLevel(const SparseMatrix& matrix, AlgebraicCoarsener coarsener, int levels_left)
      : matrix_(matrix),
        layout_(matrix.layout()),
        coarsener_(std::move(coarsener)),
        levels_left_(levels_left) {}

  const Context& context() const override { return matrix_.context(); }
  const Layout& layout() const override { return layout_; }
  double value_and_gradient(const Vector<double>& /*x*/, Vector<double>& /*gradient*/) override {
    throw Error("an algebraic level has no objective of its own");
  }

  std::optional<Coarsening> coarsen() const override { return coarsen(matrix_); }

  // `stored` has the same entries as the level's matrix, in the arrangement that later ones keep.
  std::optional<Coarsening> coarsen(const SparseMatrix& stored) const {
    AlgebraicCoarsener coarsener = coarsener_;
    auto product = levels_left_ > 1 ? choose_level(coarsener, matrix_) : std::nullopt;
    if (!product) return std::nullopt;
    auto transfer = std::make_unique<SparseTransfer>(
        have_same_pattern(stored, matrix_) ? std::move(*product)
                                           : SparseGalerkin(stored, product->prolongation()));
    auto next =
        std::make_unique<AlgebraicLevel>(transfer->coarse_matrix(), coarsener, levels_left_ - 1);
    Coarsening coarsening{std::move(transfer), std::move(next)};
    coarsening.has_values = false;
    coarsening.prefers_galerkin = true;
    return coarsening;
  }

 private:
  SparseMatrix matrix_;
  Layout layout_;
  AlgebraicCoarsener coarsener_;
  int levels_left_;
};

OutputView cleared_values(const SparseMatrix& a) {
  OutputView values(const_cast<double*>(a.values().data()), a.values().extent(0));
  Kokkos::deep_copy(a.context().space(), values, 0.0);
  return values;
}

// Until the first assembly the values may be anything.
AlgebraicCoarsener checked_coarsener(const SparseMatrix& a, const SparseCallbacks& callbacks,
                                     const AlgebraicOptions& options,
                                     const std::optional<Vector<double>>& near_null_space) {
  return a.context().ranks().together([&] {
    require(a.global_rows() == a.global_columns() && a.global_rows() > 0,
            "a Hessian must be square and not empty, not ", a.global_rows(), " x ",
            a.global_columns());
    require(a.global_entries() > 0, "the pattern of the Hessian has no entries");
    cleared_values(a);
    const CleanMatrix clean(a);
    require(clean.survey.has_symmetric_pattern,
            "the pattern of the Hessian is not symmetric: it needs both triangles");
    AlgebraicCoarsener coarsener(clean, options, near_null_space);
    require(callbacks.value_and_gradient && callbacks.hessian,
            "a SparseObjective needs both value_and_gradient and hessian");
    require(options.max_levels >= 1, "max_levels must be at least 1, not ", options.max_levels);
    return coarsener;
  });
}

}  // namespace

SparseObjective::SparseObjective(const SparseMatrix& hessian, SparseCallbacks callbacks,
                                 const AlgebraicOptions& options,
                                 const std::optional<Vector<double>>& near_null_space)
    : hessian_(hessian),
      layout_(hessian.layout()),
      callbacks_(std::move(callbacks)),
      coarsener_(checked_coarsener(hessian, callbacks_, options, near_null_space)),
      max_levels_(options.max_levels) {}

double SparseObjective::value_and_gradient(const Vector<double>& x, Vector<double>& gradient) {
  require_alike("evaluating a SparseObjective", *this, x, gradient);
  is_assembled_ = false;
  fill(gradient, 0);
  return context().ranks().sum(callbacks_.value_and_gradient(x.view(), gradient.view()));
}

const Hessian& SparseObjective::hessian(const Vector<double>& x) {
  if (is_assembled_) return hessian_;
  require_alike("assembling a Hessian", *this, x);
  hessian_.values_changed();
  callbacks_.hessian(x.view(), cleared_values(hessian_.matrix()));
  is_assembled_ = has_assembled_ = true;
  return hessian_;
}

bool SparseObjective::keep_hessian() { return is_assembled_ = has_assembled_; }

void SparseObjective::begin_solve(const Vector<double>& /*x*/, bool /*is_bounded*/) {
  has_assembled_ = false;
}

std::string SparseObjective::remark() const {
  if (!has_assembled_) return {};
  const MatrixSurvey found = survey(sorted_and_merged(hessian_.matrix()));
  return found.is_finite && !found.is_symmetric ? "the last Hessian was not symmetric" : "";
}

void SparseObjective::remove_null_space(Vector<double>& direction) const {
  if (callbacks_.remove_null_space) callbacks_.remove_null_space(direction.view());
}

std::optional<Coarsening> SparseObjective::coarsen_at(const Vector<double>& x) {
  hessian(x);
  const SparseMatrix merged = sorted_and_merged(hessian_.matrix());
  if (first_non_finite_row(merged) >= 0) return std::nullopt;
  return AlgebraicLevel(merged, coarsener_, max_levels_).coarsen(hessian_.matrix());
}

}  // namespace terrace
