#pragma once

#include <terrace/kernels/modes.hpp>
#include <terrace/solvers/options.hpp>

namespace terrace {

enum class CycleKind {
  fmg,  ///< Full multigrid: the first cycle starts from the coarse levels' solution, then V.
  v,
  w,
  f,
};

enum class Krylov { none, cg };

enum class CyclePrecision {
  mixed,        ///< Cycles in float; they move to double if that stalls.
  only_double,  ///< Cycles in double.
};

constexpr auto smoother_choices() {
  return choices<SmootherKind>("richardson", "jacobi", "gauss-seidel", "sor", "ssor", "chebyshev");
}

/// Fields that are not set follow the problem.
struct MultigridOptions {
  CycleKind cycle = CycleKind::fmg;
  std::optional<Krylov> krylov{};
  CyclePrecision precision = CyclePrecision::mixed;
  SmootherKind smoother = SmootherKind::sor;
  std::optional<double> weight{};
  std::optional<int> pre_sweeps{};
  std::optional<int> post_sweeps{};

  template <class Field>
  void describe(const Field& field) {
    field("cycle", cycle, choices<CycleKind>("fmg", "v", "w", "f"), "multigrid cycle");
    field("krylov", krylov, choices<Krylov>("none", "cg"), "iteration around the cycles");
    field("precision", precision, choices<CyclePrecision>("mixed", "double"),
          "precision of the cycles");
    field("smoother", smoother, smoother_choices(), "smoother");
    field("weight", weight, Range<double>{0.01, 1.99}, "the smoother's relaxation weight");
    field("pre-sweeps", pre_sweeps, Range<int>{0, 100}, "sweeps before the coarse correction");
    field("post-sweeps", post_sweeps, Range<int>{0, 100}, "sweeps after the coarse correction");
  }
};

}  // namespace terrace
