#include <terrace/kernels/sparse/assembly.hpp>
#include <terrace/kernels/sparse/galerkin.hpp>
#include <terrace/kernels/sparse/galerkin_rows.hpp>
#include <terrace/kernels/sparse/labels.hpp>
#include <terrace/kernels/sparse/structure.hpp>
#include <utility>

namespace terrace {
namespace {

using namespace detail;

constexpr const char* kPurpose = "a prolongation";

template <class T>
DeviceArray<T> lengthened(const Context& context, const DeviceArray<const T>& start, Index size) {
  auto all = allocate<T>(context, size, kPurpose);
  Kokkos::deep_copy(context.space(),
                    Kokkos::subview(all, std::make_pair(Offset{0}, Offset{start.extent(0)})),
                    start);
  return all;
}

// Appends a row for each ghost. They travel an entry at a time, which keeps the buffers small.
WeightRows with_ghost_rows(const Halo& halo, const WeightRows& own, int width, Labels& nodes) {
  const Context& context = halo.context();
  const WeightRows::Data p = own.data();
  const Items ghosts{halo.ghost_count(), halo.ghost_count()};
  start_sharing_each<Offset>(
      halo, 1, KOKKOS_LAMBDA(int i, int /*c*/) { return p.offsets[i + 1] - p.offsets[i]; });
  const Offset* lengths = finish_sharing<Offset>(halo);
  const double longest = reduce_over_items<1, Reduction::maximum>(
      context, "terrace::sparse::longest_ghost_row", ghosts,
      KOKKOS_LAMBDA(int ghost) { return Sums<1>{{static_cast<double>(lengths[ghost])}}; })[0];
  if (halo.is_empty()) return own;
  const auto offsets = lengthened(context, own.offsets, Index{halo.size()} + 1);
  Offset* starts = offsets.data() + halo.own();
  // A first item of the own entries' length puts the ghosts' starts behind them.
  const List<Offset> all_ends(context, Index{ghosts.count} + 2);
  Offset* ends = all_ends.data();
  const Index entries = counts_to_starts(
      context, "terrace::sparse::ghost_row_starts", ghosts.count + 1, ends,
      KOKKOS_LAMBDA(Index n) { return n == 0 ? p.entries : lengths[n - 1]; });
  collect(context, ghosts.count + 1, nullptr, 1, ArrayValues<Offset>{ends + 1, 1}, starts);
  const auto all_indices = lengthened(context, own.indices, entries);
  const auto all_weights = lengthened(context, own.weights, entries * width);
  int* indices = all_indices.data();
  float* weights = all_weights.data();
  for (Offset slot = 0; static_cast<double>(slot) < longest; ++slot) {
    const auto all_labels = nodes.of_ghosts(
        halo, KOKKOS_LAMBDA(int i) {
          return p.offsets[i] + slot < p.offsets[i + 1] ? p.indices[p.offsets[i] + slot] : -1;
        });
    start_sharing_each<float>(
        halo, width, KOKKOS_LAMBDA(int i, int c) {
          const Offset at = p.offsets[i] + slot;
          return at < p.offsets[i + 1] ? p.weights[at * width + c] : 0.0F;
        });
    const float* arrived = finish_sharing<float>(halo);
    const int* labels = all_labels.data();
    for_each_item(
        context, "terrace::sparse::place_ghost_rows", ghosts, KOKKOS_LAMBDA(int ghost) {
          if (labels[ghost] < 0) return;
          const Offset at = starts[ghost] + slot;
          indices[at] = labels[ghost];
          for (int c = 0; c < width; ++c)
            weights[at * width + c] = arrived[Index{ghost} * width + c];
        });
    context.fence();
  }
  context.fence();
  return {offsets, all_indices, all_weights};
}

}  // namespace

SparseGalerkin::SparseGalerkin(const SparseMatrix& a, Prolongation p)
    : SparseGalerkin(std::numeric_limits<Index>::max(), a, std::move(p)) {}

std::optional<SparseGalerkin> SparseGalerkin::within(Index most_entries, const SparseMatrix& a,
                                                     Prolongation p) {
  SparseGalerkin product(most_entries, a, std::move(p));
  if (!product.coarse_) return std::nullopt;
  const auto excess = static_cast<double>(product.coarse_->entries() - most_entries);
  if (a.context().ranks().sum(excess) > 0) return std::nullopt;
  return product;
}

SparseGalerkin::SparseGalerkin(Index most_entries, const SparseMatrix& a, Prolongation p)
    : p_(std::move(p)), factors_{p_.by_node(), p_.by_row(), p_.coarse_nodes(), p_.width()} {
  const Context& context = a.context();
  const Communicator& ranks = context.ranks();
  ranks.together([&] {
    require(a.rows() == a.columns() && a.rows() == p_.rows(), "a ", a.rows(), " x ", a.columns(),
            " matrix cannot be coarsened by a prolongation with ", p_.rows(), " rows");
    if (!ranks.is_alone()) {
      Labels nodes(p_.halo());
      factors_.prolongation = with_ghost_rows(a.halo(), p_.by_row(), p_.width(), nodes);
      factors_.nodes = nodes.size();
      p_.share_rows_with(factors_.prolongation);
      labels_ = std::make_shared<const Labels>(nodes.scaled(p_.width()));
      // The ranks' terms overlap, and need not be spread evenly.
      constexpr Index kLeeway = 4;
      most_entries = kLeeway * std::min(most_entries, std::numeric_limits<Index>::max() / kLeeway);
    }
    if (context.traversal() == Traversal::rows) {
      part_ = galerkin_by_rows(a.local(), factors_, most_entries);
    } else {
      const SparseMatrix weights =
          expanded(context, factors_.prolongation, factors_.nodes, p_.width());
      const SparseMatrix transpose = transposed(
          ranks.is_alone() ? weights
                           : expanded(context, p_.by_row(), p_.halo().size(), p_.width()));
      const LibraryProduct a_p(sorted_and_merged(a.local()), weights);
      by_library_ = {weights, transpose, a_p, {transpose, a_p.result()}};
      part_ = by_library_->whole.result();
    }
    if (!ranks.any(!part_)) sum_over_ranks();
  });
}

void SparseGalerkin::sum_over_ranks() {
  if (!labels_) {
    coarse_ = part_;
    return;
  }
  const SparseMatrix sum = sum_of_parts(*part_, Labels(p_.halo()).scaled(p_.width()), *labels_);
  if (!coarse_) {
    coarse_ = sum;
    return;
  }
  const DeviceArray<double> values(const_cast<double*>(coarse_->data().values), sum.entries());
  Kokkos::deep_copy(sum.context().space(), values, sum.values());
  sum.context().fence();
}

void SparseGalerkin::forget_values() {
  if (by_library_ || !part_) return;
  offsets_ = part_->offsets();
  indices_ = part_->indices();
  part_.reset();
  coarse_.reset();
}

void SparseGalerkin::update(const SparseMatrix& a) {
  a.context().ranks().together([&] {
    require(a.rows() == p_.rows() && a.columns() == p_.rows(), "expected a matrix with ", p_.rows(),
            " rows and columns, got ", a.rows(), " x ", a.columns());
    if (!part_) {
      part_.emplace(
          SparseMatrix::Unchecked{}, a.context().local(), factors_.nodes * p_.width(), offsets_,
          indices_,
          allocate<double>(a.context(), static_cast<Index>(indices_.extent(0)), "a coarse matrix"));
    }
    if (by_library_) {
      by_library_->a_p.update(sorted_and_merged(a.local()), by_library_->p);
      by_library_->whole.update(by_library_->p_transposed, by_library_->a_p.result());
    } else {
      update_galerkin_by_rows(a.local(), factors_, *part_);
    }
    sum_over_ranks();
  });
}

}  // namespace terrace
