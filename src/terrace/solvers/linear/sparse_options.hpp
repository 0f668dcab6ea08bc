#pragma once

#include <terrace/hierarchy/algebraic_options.hpp>
#include <terrace/solvers/linear/krylov.hpp>
#include <terrace/solvers/linear/multigrid_options.hpp>

namespace terrace {

/// Fields that are not set follow the matrix.
struct SparseOptions {
  std::optional<KrylovMethod> krylov{};
  CyclePrecision precision = CyclePrecision::mixed;
  AlgebraicOptions levels{};
  SmootherKind smoother = SmootherKind::gauss_seidel;
  std::optional<int> sweeps{};

  MultigridOptions cycle_options() const {
    return {CycleKind::w, Krylov::cg, precision, smoother, std::nullopt, sweeps, sweeps};
  }

  template <class Field>
  void describe(const Field& field) {
    field("krylov", krylov, choices<KrylovMethod>("cg", "fcg", "minres", "gmres"), "Krylov method");
    field("precision", precision, choices<CyclePrecision>("mixed", "double"),
          "precision of the cycles");
    field("coarsening", levels.coarsening,
          choices<AlgebraicCoarsening>("aggregation", "classical", "plain-aggregation"),
          "how levels are chosen");
    field("strength", levels.strength, Range<double>{0, 1},
          "a strong link's least share of the strongest in its row");
    field("block-size", levels.block_size, Range<int>{1, 16}, "consecutive unknowns per node");
    field("aggressive-levels", levels.aggressive_levels, Range<int>{0, 100},
          "classical levels that are coarsened aggressively");
    field("max-levels", levels.max_levels, Range<int>{1, 100}, "limit on the number of levels");
    field("smoother", smoother, smoother_choices(), "smoother");
    field("sweeps", sweeps, Range<int>{1, 100}, "sweeps before and after each coarse correction");
  }
};

}  // namespace terrace
