#include <algorithm>
#include <terrace/kernels/math.hpp>
#include <terrace/kernels/sparse/colouring.hpp>
#include <terrace/kernels/sparse/galerkin.hpp>
#include <terrace/kernels/sparse/ghost_rows.hpp>
#include <terrace/kernels/sparse/grouping.hpp>
#include <terrace/kernels/sparse/index_blocks.hpp>
#include <terrace/kernels/sparse/labels.hpp>
#include <terrace/kernels/sparse/structure.hpp>
#include <terrace/kernels/vector_ops.hpp>

namespace terrace {
namespace {

using namespace detail;

constexpr const char* kPurpose = "the inverses of the blocks";

struct Block {
  const int* indices;
  Index size;
  Offset first;     // in a local vector
  double* entries;  // by rows

  KOKKOS_INLINE_FUNCTION double& at(Index i, Index j) const { return entries[i * size + j]; }

  // -1 if the index is no member.
  KOKKOS_INLINE_FUNCTION Index place_of(int index) const {
    Index low = 0;
    for (Index high = size - 1; low < high;) {
      const Index middle = (low + high) / 2;
      if (indices[middle] < index) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return indices[low] == index ? low : -1;
  }
};

struct Blocks {
  MatrixRows members;
  const Offset* starts;
  double* entries;

  KOKKOS_INLINE_FUNCTION Block operator()(int number) const {
    const Offset first = members.offsets[number];
    return {members.indices + first, static_cast<Index>(members.offsets[number + 1] - first), first,
            entries + starts[number]};
  }
};

// `row_sizes` gets the sum of the magnitudes in each row.
KOKKOS_INLINE_FUNCTION void extract(const MatrixRows& a, const Block& block, double* row_sizes) {
  for (Index i = 0; i < block.size; ++i) {
    for (Index j = 0; j < block.size; ++j) block.at(i, j) = 0;
    row_sizes[i] = 0;
    for (Offset n = a.offsets[block.indices[i]]; n < a.offsets[block.indices[i] + 1]; ++n) {
      const Index j = block.place_of(a.indices[n]);
      if (j < 0) continue;
      block.at(i, j) += a.values[n];
      row_sizes[i] += math::abs(a.values[n]);
    }
  }
}

// Gauss-Jordan in place, with pivots chosen relative to their rows. Returns whether it found them.
KOKKOS_INLINE_FUNCTION bool invert(const Block& block, double* row_sizes, int* pivot_rows) {
  constexpr double kNoise = 1e-15;
  const Index size = block.size;
  for (Index k = 0; k < size; ++k) {
    double largest = 0;
    for (Index i = k; i < size; ++i) {
      const double relative = math::abs(block.at(i, k)) / row_sizes[i];
      if (!(relative > largest)) continue;
      largest = relative;
      pivot_rows[k] = static_cast<int>(i);
    }
    if (largest <= kNoise) return false;
    exchange_values(row_sizes[k], row_sizes[pivot_rows[k]]);
    for (Index j = 0; j < size; ++j) exchange_values(block.at(k, j), block.at(pivot_rows[k], j));
    const double reciprocal = 1 / block.at(k, k);
    block.at(k, k) = 1;
    for (Index j = 0; j < size; ++j) block.at(k, j) *= reciprocal;
    for (Index i = 0; i < size; ++i) {
      if (i == k) continue;
      const double factor = block.at(i, k);
      block.at(i, k) = 0;
      for (Index j = 0; j < size; ++j) block.at(i, j) -= factor * block.at(k, j);
    }
  }
  for (Index k = size - 1; k >= 0; --k) {
    for (Index i = 0; i < size; ++i) exchange_values(block.at(i, k), block.at(i, pivot_rows[k]));
  }
  return true;
}

DeviceArray<Offset> starts_of_squares(const SparseMatrix& members, Index& total) {
  auto starts = allocate<Offset>(members.context(), Index{members.rows()} + 1, kPurpose);
  const Offset* offsets = members.data().offsets;
  total = counts_to_starts(
      members.context(), "terrace::blocks::starts", members.rows(), starts.data(),
      KOKKOS_LAMBDA(int n) {
        return (offsets[n + 1] - offsets[n]) * (offsets[n + 1] - offsets[n]);
      });
  return starts;
}

void invert_all(const SparseMatrix& a, const SparseMatrix& members, const Blocks& blocks,
                Index entries) {
  const Context& context = a.context();
  const auto row_sizes = allocate<double>(context, members.entries(), kPurpose);
  const auto pivot_rows = allocate<int>(context, members.entries(), kPurpose);
  const auto singular = allocate<bool>(context, members.rows(), kPurpose);
  const MatrixRows rows = a.data();
  for_each_item(
      context, "terrace::blocks::invert", {members.rows(), entries}, KOKKOS_LAMBDA(int number) {
        const Block block = blocks(number);
        extract(rows, block, &row_sizes(block.first));
        singular(number) = !invert(block, &row_sizes(block.first), &pivot_rows(block.first));
      });
  const Index failed = first_where(
      context, "terrace::blocks::find_singular", members.rows(),
      KOKKOS_LAMBDA(Index number) { return singular(number); });
  if (failed < 0) return;
  const Index row = members.row_ownership().first() + failed;
  Index lowest = std::numeric_limits<Index>::max();
  for (const MatrixEntry& member : entries_of(members)) {
    if (member.row == row) lowest = std::min(lowest, member.column);
  }
  throw Error(join_text("the block whose lowest index is ", lowest, " is singular or not finite"));
}

void require_fit(const char* operation, const SparseMatrix& members, const Vector<double>& r) {
  require(r.layout() == members.column_layout(), operation, ": expected ", members.column_layout(),
          ", got ", r.layout());
  require(r.context() == members.context(), operation,
          ": the operands belong to different Contexts");
}

// z_i += damping A_i^-1 (r - A z)_i, but a change to a ghost goes behind all the ghosts.
struct RelaxBlock {
  MatrixRows a;
  Blocks blocks;
  int first, own, ghosts;
  double damping;
  const double* r;
  double *z, *residuals;

  KOKKOS_INLINE_FUNCTION void operator()(int item) const {
    const Block block = blocks(first + item);
    double* residual = residuals + block.first;
    for (Index i = 0; i < block.size; ++i) {
      const int row = block.indices[i];
      double sum = r[row];
      for (Offset n = a.offsets[row]; n < a.offsets[row + 1]; ++n) {
        sum -= a.values[n] * z[a.indices[n]];
      }
      residual[i] = sum;
    }
    for (Index i = 0; i < block.size; ++i) {
      double sum = 0;
      for (Index j = 0; j < block.size; ++j) sum += block.at(i, j) * residual[j];
      const Index row = block.indices[i];
      z[row < own ? row : row + ghosts] += damping * sum;
    }
  }
};

// Of two neighbours on different ranks with one colour, that on the higher rank takes another.
// Returns whether any did on this rank.
bool recolour_seam(const SparseMatrix& graph, const std::vector<Offset>& offsets,
                   const std::vector<int>& neighbours, std::vector<int>& colours) {
  const Context& context = graph.context();
  const GlobalNumbers numbers = graph.halo().numbers();
  colours = download(context, with_ghosts<int>(graph.halo(), upload(context, kPurpose, colours)));
  bool has_changed = false;
  for (const int block : download(context, graph.seam().rows)) {
    const auto is_taken = [&](int colour, bool by_lower_rank) {
      return std::any_of(neighbours.data() + offsets[block], neighbours.data() + offsets[block + 1],
                         [&](int other) {
                           return other != block && colours[other] == colour &&
                                  (!by_lower_rank || numbers.is_below(other));
                         });
    };
    if (!is_taken(colours[block], true)) continue;
    for (colours[block] = 0; is_taken(colours[block], false);) ++colours[block];
    has_changed = true;
  }
  colours.resize(graph.rows());
  return has_changed;
}

}  // namespace

IndexBlocks::Overlap::Overlap(const SparseMatrix& whole, const SparseMatrix& blocks)
    : a(whole), members(blocks) {
  const Context& context = whole.context();
  if (context.ranks().is_alone()) return;
  std::vector<MatrixEntry> entries = entries_with_rows(whole, blocks.halo().ghosts());
  std::vector<Index> ghosts = blocks.halo().ghosts();
  for (const MatrixEntry& entry : entries) {
    if (!whole.row_ownership().holds(entry.column)) ghosts.push_back(entry.column);
  }
  std::sort(ghosts.begin(), ghosts.end());
  ghosts.erase(std::unique(ghosts.begin(), ghosts.end()), ghosts.end());
  const Halo halo(context, whole.row_ownership(), std::move(ghosts));
  Labels indices(halo);
  Labels own_blocks(context, blocks.row_ownership());
  a = labelled_matrix(std::move(entries), indices, indices);
  const SparseMatrix rising = labelled_matrix(entries_of(blocks), own_blocks, indices);
  members = {blocks.row_ownership(), halo, rising.offsets(), rising.indices(), rising.values()};
}

IndexBlocks::IndexBlocks(const SparseMatrix& a, const SparseMatrix& members)
    : overlap_(a, members) {
  const Halo& halo = overlap_.members.halo();
  Index entries = 0;
  starts_ = starts_of_squares(overlap_.members, entries);
  inverses_ = allocate<double>(a.context(), entries, kPurpose);
  invert_all(overlap_.a, overlap_.members,
             {overlap_.members.data(), starts_.data(), inverses_.data()}, entries);
  if (halo.is_empty()) return;
  wide_z_ = allocate<double>(a.context(), Index{halo.size()} + halo.ghost_count(), kPurpose);
  halo.scratch(sizeof(double));
  halo.to_owners().reserve(sizeof(double));
}

void IndexBlocks::solve_each(double damping, const Vector<double>& r, Vector<double>& local) const {
  require_fit("solving blocks", members(), r);
  const Blocks blocks{members().data(), starts_.data(), inverses_.data()};
  const double* in = with_ghosts_in_scratch(members().halo(), r.data());
  double* out = local.data();
  for_each_item(
      r.context(), "terrace::blocks::solve",
      {members().rows(), static_cast<Index>(inverses_.size())}, KOKKOS_LAMBDA(int number) {
        const Block block = blocks(number);
        for (Index i = 0; i < block.size; ++i) {
          double sum = 0;
          for (Index j = 0; j < block.size; ++j) sum += block.at(i, j) * in[block.indices[j]];
          out[block.first + i] = damping * sum;
        }
      });
}

void IndexBlocks::relax(const std::vector<Run>& runs, double damping, const Vector<double>& r,
                        Vector<double>& z, Vector<double>& local) {
  require_fit("relaxing blocks", members(), r);
  require_alike("relaxing blocks", r, z);
  require_distinct("block Gauss-Seidel", r, z);
  const Context& context = r.context();
  const Halo& halo = members().halo();
  const DeviceArray<double> all = halo.is_empty() ? z.view() : wide_z_;
  const DeviceArray<double> changes(all.data() + halo.size(), halo.ghost_count());
  Kokkos::deep_copy(context.space(), all, 0.0);
  RelaxBlock relax_block{overlap_.a.data(),
                         {members().data(), starts_.data(), inverses_.data()},
                         0,
                         halo.own(),
                         halo.ghost_count(),
                         damping,
                         with_ghosts_in_scratch(halo, r.data()),
                         all.data(),
                         local.data()};
  const Index work =
      (overlap_.a.entries() + static_cast<Index>(inverses_.size())) / std::max(1, members().rows());
  for (const auto [first, end] : runs) {
    relax_block.first = first;
    for_each_item(context, "terrace::blocks::relax", {end - first, work * (end - first)},
                  relax_block);
    if (halo.is_empty()) continue;
    start_returning(halo, changes.data());
    add_returns(halo, all.data());
    Kokkos::deep_copy(context.space(), changes, 0.0);
    fill_ghosts(halo, all.data());
  }
  if (halo.is_empty()) return;
  collect(context, halo.own(), nullptr, 1, ArrayValues<double>{all.data(), 1}, z.data());
}

std::vector<int> colour_blocks(const SparseMatrix& a, const SparseMatrix& members) {
  const Context& context = a.context();
  const SparseMatrix graph =
      with_symmetric_pattern(SparseGalerkin(a, Prolongation(transposed(members))).coarse());
  const SparseMatrix own = own_block(graph);
  std::vector<int> colours =
      download(context, colour_rows(own, Parts(own.context(), own.rows(), 1)).array());
  if (context.ranks().is_alone()) return colours;
  const std::vector<Offset> offsets = download(context, graph.offsets());
  const std::vector<int> neighbours = download(context, graph.indices());
  while (context.ranks().any(recolour_seam(graph, offsets, neighbours, colours))) {
  }
  return colours;
}

}  // namespace terrace
