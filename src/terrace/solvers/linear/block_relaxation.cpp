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

// A row of ones for each block, in the given order.
SparseMatrix members_of(const SparseMatrix& a, const IndexSets& blocks,
                        const std::vector<int>& order) {
  require_square(a);
  require(!blocks.empty(), "there must be at least one block");
  std::vector<Offset> offsets{0};
  std::vector<int> indices;
  std::vector<bool> is_held(a.rows());
  for (const int n : order) {
    for (const Index index : sorted_index_set(blocks[n], a.rows(), "block " + std::to_string(n))) {
      indices.push_back(static_cast<int>(index));
      is_held[index] = true;
    }
    offsets.push_back(indices.size());
  }
  const auto missing = std::find(is_held.begin(), is_held.end(), false);
  require(missing == is_held.end(), "no block holds the index ", missing - is_held.begin());
  return SparseMatrix::from_host(a.context(), a.rows(), offsets, indices,
                                 std::vector<double>(indices.size(), 1));
}

// Adds each entry of a local vector to the index that it stands for.
SparseMatrix sum_of(const SparseMatrix& members) {
  const auto offsets =
      upload(members.context(), "terrace::offsets", counting<Offset>(members.entries() + 1));
  return transposed(
      {members.context(), members.columns(), offsets, members.indices(), members.values()});
}

}  // namespace

BlockJacobi::BlockJacobi(const SparseMatrix& a, const IndexSets& blocks, double damping)
    : BlockJacobi(a, members_of(a, blocks, counting<int>(blocks.size())), damping) {}

BlockJacobi::BlockJacobi(const SparseMatrix& a, const SparseMatrix& members, double damping)
    : blocks_(a, members),
      sum_(sum_of(members)),
      local_(a.context(), blocks_.local_layout()),
      damping_(detail::checked_damping(damping)) {}

void BlockJacobi::apply(const Vector<double>& r, Vector<double>& z) {
  blocks_.solve_each(damping_, r, local_);
  terrace::apply(sum_, local_, z);
}

BlockGaussSeidel::Colouring::Colouring(const SparseMatrix& a, const IndexSets& blocks)
    : order(counting<int>(blocks.size())) {
  const std::vector<int> colours = colour_blocks(a, members_of(a, blocks, order));
  std::stable_sort(order.begin(), order.end(),
                   [&](int m, int n) { return colours[m] < colours[n]; });
  starts.resize(colours[order.back()] + 2);
  for (const int colour : colours) ++starts[colour + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
}

BlockGaussSeidel::BlockGaussSeidel(const SparseMatrix& a, const IndexSets& blocks,
                                   Succession succession, double damping)
    : colouring_(a, blocks),
      blocks_(a, members_of(a, blocks, colouring_.order)),
      local_(a.context(), blocks_.local_layout()),
      succession_(succession),
      damping_(detail::checked_damping(damping)) {}

void BlockGaussSeidel::apply(const Vector<double>& r, Vector<double>& z) {
  require_distinct("block Gauss-Seidel", r, z);
  fill(z, 0);
  const std::vector<int>& starts = colouring_.starts;
  detail::in_succession(succession_, starts.size() - 1, [&](std::size_t colour) {
    blocks_.relax(starts[colour], starts[colour + 1], damping_, r, z, local_);
  });
}

}  // namespace terrace
