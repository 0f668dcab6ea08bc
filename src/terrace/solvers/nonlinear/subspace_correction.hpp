#pragma once

#include <terrace/hierarchy/callback_transfer.hpp>
#include <terrace/solvers/nonlinear/minimize.hpp>
#include <utility>
#include <vector>

namespace terrace {

/// Subspaces of one colour should not interact. Without one, a subspace is a colour of its own.
/// All ranks list the same subspaces with the same colours, and each gives its own part of them.
struct Subspace {
  /// Some of this rank's unknowns, counted from 0, on a grid in the order of `to_host`.
  Subspace(std::vector<Index> indices, std::optional<int> colour = std::nullopt)
      : indices(std::move(indices)), colour(colour) {}

  /// The range of a prolongation into flat vectors.
  Subspace(TransferCallbacks basis, std::optional<int> colour = std::nullopt)
      : basis(std::make_shared<TransferCallbacks>(std::move(basis))), colour(colour) {}

  std::vector<Index> indices;
  std::shared_ptr<const TransferCallbacks> basis;
  std::optional<int> colour;
};

enum class CorrectionOrder {
  successive,  ///< Each correction is applied at once.
  parallel,    ///< All start from the same point, and their damped sum is applied.
};

struct SubspaceOptions {
  CorrectionOrder order = CorrectionOrder::successive;
  std::optional<double> damping{};
  double local_rtol = 1e-2;
  /// For the local problems, which have one level.
  MinimizeOptions local{};

  template <class Field>
  void describe(const Field& field) {
    field("order", order, choices<CorrectionOrder>("successive", "parallel"),
          "order of the corrections");
    field("damping", damping, Range<double>{1e-6, 2},
          "factor on the sum of parallel corrections; by default 1 / colours");
    field("local-rtol", local_rtol, Range<double>{0, 0.9}, "tolerance of the local problems");
  }
};

/// Minimizes a convex objective by minimizing it over subspaces that together span the whole space.
/// An iteration visits each of them once. The report has a level for each local problem.
Report minimize_by_subspaces(Objective& objective, const std::vector<Subspace>& subspaces,
                             Vector<double>& x, const SubspaceOptions& options = {},
                             const Stopping& stopping = {});

}  // namespace terrace
