#pragma once

#include <terrace/kernels/aggregation/aggregates.hpp>
#include <terrace/kernels/aggregation/split_blocks.hpp>
#include <variant>
#include <vector>

namespace terrace {

/// Lattices for as long as whole blocks make good aggregates, and Networks from there on.
struct AggregationLevels {
  using Operator = std::variant<Lattice, Network>;
  using Transfer = std::variant<Pairing, SplitBlocks, Aggregates>;

  std::vector<Operator> operators;
  /// From each level to the next.
  std::vector<Transfer> transfers;

  explicit AggregationLevels(const Lattice& finest);

 private:
  void coarsen(Lattice lattice);
  void coarsen(Network network);
};

}  // namespace terrace
