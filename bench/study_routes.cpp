// Usage: study_routes RANKS SIDE...
// What each kind of exchange would move on each level of a grid, on any number of ranks, as JSON.
// The grids are the library's own, which hold no fields. bench/harness/geometry.py reads this.

#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>
#include <set>
#include <terrace/hierarchy/coarsening.hpp>
#include <terrace/kernels/ranks/transport.hpp>

namespace {

using namespace terrace;
using nlohmann::json;

// The first of many ranks, whose fellows agree with it and send nothing.
class ImaginedRanks final : public detail::Transport {
 public:
  explicit ImaginedRanks(int size) : size_(size) {}

  Place place() const override { return {0, size_, 1}; }
  bool reads_device_memory() const override { return true; }
  void post(const std::vector<detail::Message>&, const std::vector<detail::Message>&,
            std::shared_ptr<void>) override {}
  bool wait() override { return true; }
  bool reduce(Reduction, double*, int) override { return true; }
  void gather(const void*, void*, const std::vector<int>&) override {}
  std::map<int, std::size_t> announce(const std::map<int, std::size_t>&) override { return {}; }
  std::string recover(const std::optional<std::string>& failure) override {
    return failure.value_or("");
  }

 private:
  int size_;
};

const Partition& partition_of(const Grid& grid) { return grid.distribution()->partition(); }

// Finding one rank's routes takes time in proportion to all ranks, so among many only a few stand
// for the rest: the largest of the innermost pieces, and others at even distances.
void add_sample(const Partition& partition, std::set<int>& ranks) {
  const std::vector<Piece>& pieces = partition.pieces();
  const std::size_t count = pieces.size() <= 128 ? pieces.size() : 7;
  for (std::size_t n = 0; n < count; ++n) ranks.insert(pieces[n * pieces.size() / count].rank);
  const auto load = [&](const Piece& piece) {
    int seams = 0;
    for (int axis = 0; axis < 3; ++axis) {
      if (piece.region.begin[axis] > 0) ++seams;
      if (piece.region.end[axis] < partition.shape().extent[axis]) ++seams;
    }
    return std::pair(seams, piece.region.size());
  };
  const auto is_lighter = [&](const Piece& a, const Piece& b) { return load(a) < load(b); };
  ranks.insert(std::max_element(pieces.begin(), pieces.end(), is_lighter)->rank);
}

// Messages and points, without those that a rank keeps.
json totals(const std::vector<Piece>& routes, int rank) {
  std::set<int> others;
  Index points = 0;
  for (const Piece& route : routes) {
    if (route.rank == rank) continue;
    others.insert(route.rank);
    points += route.region.size();
  }
  return {others.size(), points};
}

json describe_rank(const GridPair& grids, int rank) {
  const auto between = [&](const Partition& from, const Partition& to, const Reach& reach) {
    const Routes routes = find_routes(from, to, rank, reach);
    return json{totals(routes.sends, rank), totals(routes.receives, rank)};
  };
  const Partition& fine = partition_of(grids.fine);
  const Partition& beside = partition_of(grids.beside_fine);
  const Partition& coarse = partition_of(grids.coarse);
  json exchanges = {{"stencil", between(fine, fine, kFaceGhosts)},
                    {"restriction", between(fine, fine, {{1, 1, 2}, true})},
                    {"gather", between(beside, coarse, kNoGhosts)},
                    {"linear", between(coarse, beside, kAllGhosts)},
                    {"cubic", between(coarse, beside, {{3, 3, 3}, true})}};
  const Piece* piece = fine.piece_of(rank);
  return {{"points", piece != nullptr ? piece->region.size() : 0}, {"exchanges", exchanges}};
}

json describe_levels(Grid grid) {
  json levels = json::array();
  while (const auto grids = coarsen(laplacian(grid))) {
    std::set<int> sample;
    add_sample(partition_of(grids->fine), sample);
    add_sample(partition_of(grids->coarse), sample);
    json level = {{"owners", partition_of(grid).pieces().size()}};
    for (const int rank : sample) level["sample"].push_back(describe_rank(*grids, rank));
    levels.push_back(level);
    grid = grids->coarse;
  }
  return levels;
}

}  // namespace

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  require(argc >= 3 && std::stoi(argv[1]) >= 1, "usage: study_routes RANKS SIDE...");
  std::vector<Index> sides;
  for (int n = 2; n < argc; ++n) sides.push_back(std::stoll(argv[n]));
  const Context context(Communicator(std::make_unique<ImaginedRanks>(std::stoi(argv[1])), {}));
  std::cout << describe_levels(Grid(context, sides)) << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << "study_routes: " << error.what() << '\n';
  return 2;
}
