#include <terrace/kernels/math.hpp>
#include <terrace/kernels/sparse/colouring.hpp>
#include <terrace/kernels/sparse/galerkin.hpp>
#include <terrace/kernels/sparse/grouping.hpp>
#include <terrace/kernels/sparse/index_blocks.hpp>
#include <terrace/kernels/sparse/structure.hpp>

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
  const auto singular = allocate<int>(context, members.rows(), kPurpose);
  const MatrixRows rows = a.data();
  for_each_item(
      context, "terrace::blocks::invert", {members.rows(), entries}, KOKKOS_LAMBDA(int number) {
        const Block block = blocks(number);
        extract(rows, block, &row_sizes(block.first));
        singular(number) = invert(block, &row_sizes(block.first), &pivot_rows(block.first))
                               ? -1
                               : block.indices[0];
      });
  const Index failed = first_where(
      context, "terrace::blocks::find_singular", members.rows(),
      KOKKOS_LAMBDA(Index number) { return singular(number) >= 0; });
  if (failed < 0) return;
  int index = 0;
  Kokkos::deep_copy(index, Kokkos::subview(singular, failed));
  throw Error(join_text("the block whose lowest index is ", index, " is singular or not finite"));
}

}  // namespace

IndexBlocks::IndexBlocks(const SparseMatrix& a, const SparseMatrix& members)
    : a_(a), members_(members) {
  Index entries = 0;
  starts_ = starts_of_squares(members, entries);
  inverses_ = allocate<double>(a.context(), entries, kPurpose);
  invert_all(a, members, {members.data(), starts_.data(), inverses_.data()}, entries);
}

void IndexBlocks::solve_each(double damping, const Vector<double>& r, Vector<double>& local) const {
  require_alike("solving blocks", a_, r);
  const Blocks blocks{members_.data(), starts_.data(), inverses_.data()};
  const double* in = r.data();
  double* out = local.data();
  for_each_item(
      a_.context(), "terrace::blocks::solve",
      {members_.rows(), static_cast<Index>(inverses_.size())}, KOKKOS_LAMBDA(int number) {
        const Block block = blocks(number);
        for (Index i = 0; i < block.size; ++i) {
          double sum = 0;
          for (Index j = 0; j < block.size; ++j) sum += block.at(i, j) * in[block.indices[j]];
          out[block.first + i] = damping * sum;
        }
      });
}

void IndexBlocks::relax(int first, int end, double damping, const Vector<double>& r,
                        Vector<double>& z, Vector<double>& local) const {
  require_alike("relaxing blocks", a_, r, z);
  require_distinct("relaxing blocks", r, z);
  const Blocks blocks{members_.data(), starts_.data(), inverses_.data()};
  const MatrixRows a = a_.data();
  const double* in = r.data();
  double* out = z.data();
  double* residuals = local.data();
  const Index work = (a_.entries() + static_cast<Index>(inverses_.size())) / members_.rows();
  for_each_item(
      a_.context(), "terrace::blocks::relax", {end - first, work * (end - first)},
      KOKKOS_LAMBDA(int item) {
        const Block block = blocks(first + item);
        double* residual = residuals + block.first;
        for (Index i = 0; i < block.size; ++i) {
          const int row = block.indices[i];
          double sum = in[row];
          for (Offset n = a.offsets[row]; n < a.offsets[row + 1]; ++n) {
            sum -= a.values[n] * out[a.indices[n]];
          }
          residual[i] = sum;
        }
        for (Index i = 0; i < block.size; ++i) {
          double sum = 0;
          for (Index j = 0; j < block.size; ++j) sum += block.at(i, j) * residual[j];
          out[block.indices[i]] += damping * sum;
        }
      });
}

std::vector<int> colour_blocks(const SparseMatrix& a, const SparseMatrix& members) {
  const Context& context = a.context();
  const SparseMatrix graph =
      with_symmetric_pattern(SparseGalerkin(a, Prolongation(transposed(members))).coarse());
  const List<int> colours = colour_rows(graph, Parts(context, graph.rows(), 1));
  std::vector<int> on_host(graph.rows());
  context.fence();
  Kokkos::deep_copy(
      Kokkos::View<int*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>(on_host.data(), graph.rows()),
      Kokkos::View<int*, MemorySpace, Kokkos::MemoryUnmanaged>(colours.data(), graph.rows()));
  return on_host;
}

}  // namespace terrace
