#include <terrace/kernels/sparse/interpolation.hpp>

namespace terrace {
namespace {

using namespace detail;

struct RowSums {
  double links;   // strong ones, positive
  double lumped;  // the diagonal with the weak entries, signed to be positive
};

// Calls `visit(j, link, entry)` for those of a row's strong links that `wants(j, link)`, which sees
// the weak ones as 0. They are listed first, to spare a branch for each entry.
template <class Wants, class Visit>
KOKKOS_FORCEINLINE_FUNCTION RowSums visit_strong_links(const Strength& strength, int i,
                                                       const Wants& wants, const Visit& visit) {
  constexpr Offset kBatch = 32;
  const MatrixRows& a = strength.a;
  const Strength::Row row = strength.row(i);
  RowSums sums{0, 0};
  prefetch_rows_after(a, a.offsets[i]);
  for (Offset n = a.offsets[i], end = a.offsets[i + 1]; n < end;) {
    Offset chosen[kBatch];
    int count = 0;
    for (const Offset stop = math::min(n + kBatch, end); n < stop; ++n) {
      const double entry = row.sign * a.values[n];
      const bool is_strong = entry > row.least;
      const double link = kept_if(is_strong, entry);
      sums.links += link;
      sums.lumped += link - entry;
      chosen[count] = n;
      count += static_cast<int>(is_strong) & static_cast<int>(wants(a.indices[n], link));
    }
    for (int m = 0; m < count; ++m)
      visit(a.indices[chosen[m]], row.sign * a.values[chosen[m]], chosen[m]);
  }
  return sums;
}

// Where a row's sum is negative, its weights add up to 1 at most all the same.
KOKKOS_FORCEINLINE_FUNCTION double normalizer(double diagonal, const WeightSums& sums) {
  return sums.count > 0 ? 1 / math::max(diagonal, sums.total) : 0;
}

// Each fine point's links to coarse points, as shares of their sum.
ShortRows direct_shares(const SparseMatrix& a, const Strength& strength, const Splitting& splitting,
                        double* totals) {
  const int* coarse = splitting.coarse_number.data();
  ShortRows shares(a.halo(), splitting.labels);
  const ShortRows::Data out = shares.data();
  for_each_item(
      a.context(), "terrace::sparse::direct_shares", rows_of(a), KOKKOS_LAMBDA(int i) {
        WeightSums sums;
        if (coarse[i] >= 0) {
          sums.add(coarse[i], 1);
        } else {
          visit_strong_links(
              strength, i, [&](int j, double /*link*/) { return coarse[j] >= 0; },
              [&](int j, double link, Offset /*entry*/) { sums.add(coarse[j], link); });
          sums.truncate(0, 0);
        }
        totals[i] = coarse[i] >= 0 ? 1e300 : sums.total;
        out.store(i, sums, normalizer(0, sums));
      });
  fill_ghosts(a.halo(), totals);
  shares.fetch_ghost_rows();
  return shares;
}

// A fine point takes the weights of its strong neighbours. With `totals`, a neighbour also leans
// back on the point, as much as their link weighs beside the neighbour's total.
ShortRows average_neighbours(const SparseMatrix& a, const Strength& strength,
                             const ShortRows& known, const int* fixed, bool fixes_roots,
                             const double* totals) {
  ShortRows result(a.halo(), known.labels());
  const ShortRows::Data in = known.data();
  const ShortRows::Data out = result.data();
  constexpr double kLeastShare = 0.1;
  for_each_item(
      a.context(), "terrace::sparse::interpolate", rows_of(a), KOKKOS_LAMBDA(int i) {
        WeightSums sums;
        if (fixes_roots ? fixed[i] == i : fixed[i] >= 0) {
          sums.add(in.columns[in.start(i)], 1);
          return out.store(i, sums, 1);
        }
        double returned = 0;
        const RowSums row = visit_strong_links(
            strength, i, [](int /*j*/, double /*link*/) { return true; },
            [&](int j, double link, Offset entry) {
              const int length = in.lengths[j];
              const double back = math::max(strength.row(j).sign * strength.mirrored[entry], 0.0);
              // A neighbour with no weights yet follows the point, unless its own value is near
              // zero.
              const double passed = length == 0 ? (strength.has_links(j) ? 0 : link)
                                    : totals    ? link * (totals[j] / (totals[j] + back))
                                                : link;
              returned += link - passed;
              for (Index n = in.start(j); n < in.start(j) + length; ++n) {
                sums.add(in.columns[n], passed * in.weights[n]);
              }
            });
        sums.truncate(0, kLeastShare);
        out.store(i, sums, normalizer(row.lumped - returned, sums));
      });
  return result;
}

}  // namespace

ShortRows indicators(const SparseMatrix& a, const Aggregates& aggregates) {
  const int rows = a.halo().size();
  ShortRows result(a.halo(), Labels(aggregates.halo));
  const ShortRows::Data out = result.data();
  const int* aggregate_of = aggregates.of_row.data();
  for_each_item(
      a.context(), "terrace::sparse::indicators", {rows, rows}, KOKKOS_LAMBDA(int i) {
        out.lengths[i] = aggregate_of[i] >= 0 ? 1 : 0;
        out.columns[out.start(i)] = aggregate_of[i];
        out.weights[out.start(i)] = 1;
      });
  return result;
}

ShortRows smoothed_indicators(const SparseMatrix& a, const Strength& strength,
                              const Aggregates& aggregates) {
  ShortRows result(a.halo(), Labels(aggregates.halo));
  const ShortRows::Data out = result.data();
  const int* aggregate_of = aggregates.of_row.data();
  // More than the usual 4/3, because the bound below is not sharp.
  constexpr double kDamping = 1.55;
  for_each_item(
      a.context(), "terrace::sparse::smooth_indicators", rows_of(a), KOKKOS_LAMBDA(int i) {
        WeightSums sums;
        if (aggregate_of[i] < 0) return out.store(i, sums, 0);
        const int own = aggregate_of[i];
        double inside = 0;
        sums.add(own, 0);
        const auto [links, lumped] = visit_strong_links(
            strength, i,
            [&](int j, double link) {
              inside += kept_if(aggregate_of[j] == own, link);
              return static_cast<int>(aggregate_of[j] != own) &
                     static_cast<int>(aggregate_of[j] >= 0);
            },
            [&](int j, double link, Offset /*entry*/) { sums.add(aggregate_of[j], link); });
        // The row's l1 norm bounds the spectrum, so no eigenvalue needs estimating.
        const double diagonal = math::max(lumped, links);
        const double unit = (diagonal + links) / kDamping;
        sums.add(own, inside + unit - diagonal);
        sums.truncate(1, 0);
        out.store(i, sums, 1 / unit);
      });
  return result;
}

Prolongation classical_interpolation(const SparseMatrix& a, const Strength& strength,
                                     const Splitting& splitting) {
  const int* coarse = splitting.coarse_number.data();
  const List<double> totals(a.context(), a.halo().size());
  const ShortRows direct = direct_shares(a, strength, splitting, totals.data());
  return average_neighbours(a, strength, direct, coarse, false, totals.data()).prolongation();
}

Prolongation root_interpolation(const SparseMatrix& a, const Strength& strength,
                                const Aggregates& aggregates) {
  ShortRows weights = indicators(a, aggregates);
  for (int pass = 0; pass < 2; ++pass) {
    if (pass > 0) weights.fetch_ghost_rows();
    weights = average_neighbours(a, strength, weights, aggregates.roots.data(), true, nullptr);
  }
  return weights.prolongation();
}

}  // namespace terrace
