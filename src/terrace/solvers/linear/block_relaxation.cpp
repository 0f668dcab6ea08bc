#include <algorithm>
#include <numeric>
#include <terrace/hierarchy/index_transfer.hpp>
#include <terrace/kernels/sparse/apply.hpp>
#include <terrace/kernels/sparse/structure.hpp>
#include <terrace/kernels/upload.hpp>
#include <terrace/solvers/linear/block_relaxation.hpp>

namespace terrace {
namespace {

template <class Integer>
std::vector<Integer> counting(std::size_t count) {
  std::vector<Integer> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

void require_every_index(const SparseMatrix& members, const std::vector<Index>& indices) {
  const Ownership& owners = members.halo().ownership();
  std::vector<bool> is_held(owners.size());
  for (const Index index : indices) {
    if (owners.holds(index)) is_held[index - owners.first()] = true;
  }
  const Halo::Copies& copies = members.halo().copies();
  for (const int held_elsewhere :
       download(members.context(), DeviceArray<const int>(copies.items, copies.item_count))) {
    is_held[held_elsewhere] = true;
  }
  const auto missing = std::find(is_held.begin(), is_held.end(), false);
  require(missing == is_held.end(), "no block holds the index ",
          owners.first() + (missing - is_held.begin()));
}

// A row of ones for each block, in the given order.
SparseMatrix members_of(const SparseMatrix& a, const IndexSets& blocks,
                        const std::vector<int>& order) {
  const Communicator& ranks = a.context().ranks();
  return ranks.together([&] {
    require_square(a);
    require(ranks.any(!blocks.empty()), "there must be at least one block");
    const Index base = a.row_ownership().base();
    std::vector<Offset> offsets{0};
    std::vector<Index> indices;
    for (const int n : order) {
      const std::string name = "block " + std::to_string(n);
      require(!blocks[n].empty(), name, " has no indices");
      const std::vector<Index> sorted =
          sorted_index_set(blocks[n], base, base + a.global_rows(), name);
      indices.insert(indices.end(), sorted.begin(), sorted.end());
      offsets.push_back(indices.size());
    }
    SparseMatrix members = SparseMatrix::from_global_host(
        a.context(), a.rows(), offsets, indices, std::vector<double>(indices.size(), 1), base);
    require_every_index(members, indices);
    return members;
  });
}

IndexBlocks inverted(const SparseMatrix& a, const SparseMatrix& members) {
  return a.context().ranks().together([&] { return IndexBlocks(a, members); });
}

// Adds each entry of a local vector to the index that it stands for.
SparseMatrix sum_of(const SparseMatrix& members) {
  const Context& context = members.context();
  return context.ranks().together([&] {
    require(members.entries() <= kMaxExtent, "the blocks of a rank may hold ", kMaxExtent,
            " indices in all, not ", members.entries());
    const auto offsets =
        upload(context, "terrace::offsets", counting<Offset>(members.entries() + 1));
    return transposed({Ownership(context.ranks(), static_cast<int>(members.entries())),
                       members.halo(), offsets, members.indices(), members.values()});
  });
}

}  // namespace

BlockJacobi::BlockJacobi(const SparseMatrix& a, const IndexSets& blocks, double damping)
    : blocks_(inverted(a, members_of(a, blocks, counting<int>(blocks.size())))),
      sum_(sum_of(blocks_.members())),
      local_(a.context(), blocks_.local_layout()),
      damping_(detail::checked_damping(damping)) {}

void BlockJacobi::apply(const Vector<double>& r, Vector<double>& z) {
  blocks_.solve_each(damping_, r, local_);
  terrace::apply(sum_, local_, z);
}

BlockGaussSeidel::Colouring::Colouring(const SparseMatrix& a, const IndexSets& blocks)
    : order(counting<int>(blocks.size())) {
  const Communicator& ranks = a.context().ranks();
  const std::vector<int> colours =
      ranks.together([&] { return colour_blocks(a, members_of(a, blocks, order)); });
  std::stable_sort(order.begin(), order.end(),
                   [&](int m, int n) { return colours[m] < colours[n]; });
  starts.resize(static_cast<std::size_t>(ranks.maximum(order.empty() ? 0 : colours[order.back()])) +
                2);
  for (const int colour : colours) ++starts[colour + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
}

BlockGaussSeidel::BlockGaussSeidel(const SparseMatrix& a, const IndexSets& blocks,
                                   Succession succession, double damping)
    : colouring_(a, blocks),
      blocks_(inverted(a, members_of(a, blocks, colouring_.order))),
      local_(a.context(), blocks_.local_layout()),
      damping_(detail::checked_damping(damping)) {
  const std::vector<int>& starts = colouring_.starts;
  detail::in_succession(succession, starts.size() - 1, [&](std::size_t colour) {
    runs_.push_back({starts[colour], starts[colour + 1]});
  });
}

void BlockGaussSeidel::apply(const Vector<double>& r, Vector<double>& z) {
  blocks_.relax(runs_, damping_, r, z, local_);
}

}  // namespace terrace
