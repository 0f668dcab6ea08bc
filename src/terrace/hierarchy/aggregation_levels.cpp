#include <algorithm>
#include <terrace/hierarchy/aggregation_levels.hpp>
#include <terrace/kernels/aggregation/rules.hpp>
#include <utility>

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
  return blocks.broken_count > 0 || 10 * blocks.split_count > global_size(blocks.coarse);
}

}  // namespace

AggregationLevels::AggregationLevels(const Lattice& finest) : operators{finest} { coarsen(finest); }

template <class Level>
Level AggregationLevels::append(Transfer transfer, const Placed<Level>& placed) {
  transfers.push_back(std::move(transfer));
  relocations.push_back(placed.relocation);
  operators.emplace_back(placed.level);
  return placed.level;
}

void AggregationLevels::coarsen(Lattice lattice) {
  while (global_size(lattice) > 1) {
    Blocks blocks = form_blocks(lattice, strong_directions(lattice));
    if (needs_splitting(blocks)) {
      // Blocks that may split should offer every direction.
      const Pairing all = long_directions(lattice);
      if (blocks.whole.pairing != all) blocks = form_blocks(lattice, all);
      SplitBlocks split = split_blocks(lattice, blocks);
      const Placed<Network> placed = place(split.coarse);
      return coarsen(append(split, placed));
    }
    lattice = append(blocks.whole, place(blocks.coarse));
  }
}

void AggregationLevels::coarsen(Network network) {
  float least_cohesion = detail::kLeastCohesion;
  while (network.all_nodes > 1) {
    MergedNodes aggregates = aggregate(network, least_cohesion);
    // Wider cells offer new partners. Once there is only one, the rule has to give way.
    const bool is_stuck = network.partition->shape().all().size() == 1 &&
                          aggregates.coarse.all_nodes > 0.7 * network.all_nodes;
    if (is_stuck) least_cohesion = least_cohesion > 1e-3 ? least_cohesion / 2 : 0;
    if (is_stuck && aggregates.coarse.all_nodes == network.all_nodes) continue;
    const Placed<Network> placed = place(aggregates.coarse);
    network = append(aggregates, placed);
  }
}

}  // namespace terrace
