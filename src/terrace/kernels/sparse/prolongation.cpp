#include <terrace/kernels/math.hpp>
#include <terrace/kernels/sparse/grouping.hpp>
#include <terrace/kernels/sparse/labels.hpp>
#include <terrace/kernels/sparse/prolongation.hpp>
#include <terrace/kernels/sparse/structure.hpp>
#include <terrace/kernels/sparse/transfer_rows.hpp>
#include <utility>

namespace terrace {
namespace {

using namespace detail;

constexpr const char* kPurpose = "a prolongation";

WeightRows rounded(const SparseMatrix& p) {
  const MatrixRows rows = p.data();
  const Index entries = p.entries();
  const Index too_large = first_where(
      p.context(), "terrace::sparse::check_weights", entries,
      KOKKOS_LAMBDA(Index n) { return !(math::abs(rows.values[n]) < 1e38); });
  require(too_large < 0, "entry ", too_large, " of a prolongation is not a finite float");
  require(p.global_columns() > 0, "a prolongation needs at least one column");
  const auto weights = allocate<float>(p.context(), entries, kPurpose);
  Kokkos::deep_copy(p.context().space(), weights, p.values());
  return {p.offsets(), p.indices(), weights};
}

WeightRows transposed(const Context& context, const WeightRows& by_row, int nodes, int width) {
  const WeightRows::Data rows = by_row.data();
  const auto entries = static_cast<Index>(rows.entries);
  const auto weights = allocate<float>(context, entries * width, kPurpose);
  float* out = weights.data();
  const Groups groups = group_by_key(
      context, {by_row.rows(), entries}, rows.offsets, rows.indices, nodes,
      KOKKOS_LAMBDA(Offset entry, Offset position) {
        out[position * width] = rows.weights[entry * width];
        for (int c = 1; c < width; ++c) out[position * width + c] = rows.weights[entry * width + c];
      });
  return {groups.starts, groups.members, weights};
}

template <class T>
void require_fit(const char* operation, const Prolongation& p, const Vector<T>& fine,
                 const Vector<T>& coarse) {
  require(fine.layout() == Layout::flat(p.rows()) && coarse.layout() == Layout::flat(p.columns()),
          operation, ": a ", p.rows(), " x ", p.columns(), " prolongation cannot join ",
          fine.layout(), " and ", coarse.layout());
}

template <bool Squares, class T>
void restrict_with(const Prolongation& p, const Vector<T>& fine, Vector<T>& coarse) {
  require_fit("restriction", p, fine, coarse);
  visit_width(p.width(), [&](auto width) {
    start_restriction<decltype(width)::value, Squares>(p, fine.data());
    for_each_item(p.context(), "terrace::sparse::restrict",
                  {p.coarse_nodes(), p.entries() * p.width()},
                  Restrict<decltype(width)::value, Squares, T>{p.by_node().data(), p.width(),
                                                               fine.data(), coarse.data()});
  });
  add_returns(p.halo(), coarse.data(), p.width());
}

}  // namespace

Prolongation::Prolongation(const SparseMatrix& p)
    : Prolongation(p.halo(), 1, p.context().ranks().together([&] { return rounded(p); })) {}

Prolongation::Prolongation(const Context& context, int coarse_nodes, int width, WeightRows by_row)
    : Prolongation(Halo(context, Ownership(context.ranks(), coarse_nodes)), width,
                   std::move(by_row)) {}

Prolongation::Prolongation(Halo nodes, int width, WeightRows by_row)
    : halo_(std::move(nodes)),
      width_(width),
      by_row_(std::move(by_row)),
      by_node_(transposed(context(), by_row_, halo_.size(), width)),
      seam_(halo_, by_row_.offsets, by_row_.indices) {
  halo_.to_ghosts().reserve(sizeof(double) * width);
  halo_.to_owners().reserve(sizeof(double) * width);
  if (halo_.ghost_count() > 0) halo_.scratch(sizeof(double) * width);
}

Prolongation Prolongation::gathered() const {
  const Index least =
      (context().ranks().options().least_unknowns - 1) / (Index{width_} * width_) + 1;
  const Ownership nodes = halo_.ownership().gathered(least);
  if (nodes == halo_.ownership()) return *this;
  Labels labels(context(), nodes);
  const DeviceArray<int> indices = labels.translate(halo_, by_row_.indices);
  return {labels.settle(indices.data(), entries()),
          width_,
          {by_row_.offsets, indices, by_row_.weights}};
}

void Prolongation::share_rows_with(const WeightRows& longer) {
  const auto start_of = [](const auto& all, const auto& part) {
    return Kokkos::subview(all, std::make_pair(Offset{0}, Offset{part.extent(0)}));
  };
  by_row_ = {start_of(longer.offsets, by_row_.offsets), start_of(longer.indices, by_row_.indices),
             start_of(longer.weights, by_row_.weights)};
}

SparseMatrix detail::expanded(const Context& context, const WeightRows& rows, int nodes,
                              int width) {
  const WeightRows::Data p = rows.data();
  const auto entries = static_cast<Index>(p.entries);
  const int last = rows.rows();
  const auto offsets = allocate<Offset>(context, Index{last} + 1, kPurpose);
  const auto indices = allocate<int>(context, entries * width, kPurpose);
  const auto values = allocate<double>(context, entries * width, kPurpose);
  for_each_item(
      context, "terrace::sparse::expand_prolongation", {last + 1, entries}, KOKKOS_LAMBDA(int i) {
        offsets(i) = p.offsets[i] * width;
        if (i == last) return;
        for (Offset n = offsets(i); n < p.offsets[i + 1] * width; ++n) {
          indices(n) = p.indices[n / width] * width + static_cast<int>(n % width);
          values(n) = p.weights[n];
        }
      });
  return sorted_and_merged(
      {SparseMatrix::Unchecked{}, context.local(), nodes * width, offsets, indices, values});
}

SparseMatrix Prolongation::matrix() const {
  SparseMatrix own = expanded(context(), by_row_, halo_.size(), width_);
  if (context().ranks().is_alone()) return own;
  const Ownership fine(context().ranks(), rows(), halo_.ownership().base());
  const Halo columns =
      Labels(halo_).scaled(width_).settle(const_cast<int*>(own.data().indices), own.entries());
  return sorted_and_merged({fine, columns, own.offsets(), own.indices(), own.values()});
}

template <class T>
void prolong(const Prolongation& p, const Vector<T>& coarse, Vector<T>& fine, Update update) {
  require_fit("prolongation", p, fine, coarse);
  start_sharing(p.halo(), coarse.data(), p.width());
  const T* own = with_zero_ghosts(p.halo(), coarse.data(), p.width());
  visit_width(p.width(), [&](auto width) {
    for_each_item(p.context(), "terrace::sparse::prolong", {p.rows(), p.entries() * p.width()},
                  Prolong<decltype(width)::value, T>{p.by_row().data(), p.width(), own, fine.data(),
                                                     update == Update::add});
  });
  if (p.halo().is_empty()) return;
  const T* ghosts = finish_sharing<T>(p.halo());
  for_each_item(p.context(), "terrace::sparse::prolong_ghosts",
                {p.seam().count(), Index{p.seam().count()} * p.width()},
                AddGhostNodes<T>{p.by_row().data(), p.width(), p.coarse_nodes(),
                                 p.seam().rows.data(), ghosts, fine.data()});
}

template <class T>
void restrict_residual(const Prolongation& p, const Vector<T>& fine, Vector<T>& coarse) {
  restrict_with<false>(p, fine, coarse);
}

Vector<double> restrict_diagonal(const Prolongation& p, const Vector<double>& fine) {
  Vector<double> coarse(p.context(), Layout::flat(p.columns()));
  restrict_with<true>(p, fine, coarse);
  return coarse;
}

#define TERRACE_INSTANTIATE(T)                                                      \
  template void prolong(const Prolongation&, const Vector<T>&, Vector<T>&, Update); \
  template void restrict_residual(const Prolongation&, const Vector<T>&, Vector<T>&);
TERRACE_INSTANTIATE(float)
TERRACE_INSTANTIATE(double)

}  // namespace terrace
