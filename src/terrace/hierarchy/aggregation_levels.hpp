#pragma once

#include <terrace/kernels/aggregation/aggregates.hpp>
#include <terrace/kernels/aggregation/relocation.hpp>
#include <terrace/kernels/aggregation/split_blocks.hpp>
#include <variant>
#include <vector>

namespace terrace {

/// Lattices for as long as whole blocks make good aggregates, and Networks from there on. The
/// aggregates do not depend on the ranks.
struct AggregationLevels {
  using Operator = std::variant<Lattice, Network>;
  using Transfer = std::variant<WholeBlocks, SplitBlocks, MergedNodes>;

  std::vector<Operator> operators;
  /// From each level to the next.
  std::vector<Transfer> transfers;
  /// For each transfer whose coarse level has moved to other ranks, and else null.
  std::vector<std::shared_ptr<Relocation>> relocations;

  explicit AggregationLevels(const Lattice& finest);

 private:
  void coarsen(Lattice lattice);
  void coarsen(Network network);
  template <class Level>
  Level append(Transfer transfer, const Placed<Level>& placed);
};

}  // namespace terrace
