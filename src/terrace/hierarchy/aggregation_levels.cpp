#include <algorithm>
#include <terrace/hierarchy/aggregation_levels.hpp>
#include <terrace/kernels/aggregation/rules.hpp>

namespace terrace {
namespace {

Pairing long_directions(const Lattice& lattice) {
  return {lattice.extent(0) > 1, lattice.extent(1) > 1, lattice.extent(2) > 1};
}

// A point smoother leaves the error smooth only along strong links.
Pairing strong_directions(const Lattice& lattice) {
  constexpr double kLeastShare = 0.23;
  Pairing pairing = long_directions(lattice);
  const std::array<double, 3> shares = link_shares(lattice);
  double total = 0;
  for (int m = 0; m < 3; ++m) total += pairing[m] ? shares[m] : 0;
  for (int m = 0; m < 3; ++m) pairing[m] = pairing[m] && shares[m] >= kLeastShare * total;
  return pairing;
}

// Lattices are several times cheaper than Networks, which makes up for some mediocre blocks.
bool needs_splitting(const Blocks& blocks) {
  return blocks.broken_count > 0 || 10 * blocks.split_count > blocks.coarse.layout().size();
}

}  // namespace

AggregationLevels::AggregationLevels(const Lattice& finest) : operators{finest} { coarsen(finest); }

void AggregationLevels::coarsen(Lattice lattice) {
  while (lattice.layout().size() > 1) {
    Blocks blocks = form_blocks(lattice, strong_directions(lattice));
    if (needs_splitting(blocks)) {
      // Blocks that may split should offer every direction.
      const Pairing all = long_directions(lattice);
      if (blocks.pairing != all) blocks = form_blocks(lattice, all);
      const SplitBlocks split = split_blocks(lattice, blocks);
      transfers.emplace_back(split);
      operators.emplace_back(split.coarse);
      return coarsen(split.coarse);
    }
    transfers.emplace_back(blocks.pairing);
    operators.emplace_back(lattice = blocks.coarse);
  }
}

void AggregationLevels::coarsen(Network network) {
  float least_cohesion = detail::kLeastCohesion;
  while (network.nodes > 1) {
    const Aggregates aggregates = aggregate(network, least_cohesion);
    // Wider cells offer new partners. Once there is only one, the rule has to give way.
    const bool is_stuck =
        network.cells.is_single() && aggregates.coarse.nodes > 0.7 * network.nodes;
    if (is_stuck) least_cohesion = least_cohesion > 1e-3 ? least_cohesion / 2 : 0;
    if (is_stuck && aggregates.coarse.nodes == network.nodes) continue;
    transfers.emplace_back(aggregates);
    operators.emplace_back(network = aggregates.coarse);
  }
}

}  // namespace terrace
