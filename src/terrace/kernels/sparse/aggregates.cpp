#include <terrace/kernels/math.hpp>
#include <terrace/kernels/sparse/aggregates.hpp>
#include <terrace/kernels/sparse/branchless.hpp>
#include <terrace/kernels/sparse/greedy.hpp>
#include <terrace/kernels/sparse/labels.hpp>

namespace terrace {
namespace {

using namespace detail;

constexpr int kFree = -1;

// A row's partners are the rows that it would take as a root. The link must matter to both, or a
// row in a weak material would tie two strong ones together.
struct Partners {
  Strength strength;
  int* roots;

  // Calls `holds` for each partner, and with i for each other entry. Returns whether there is a
  // partner, and it held every time.
  template <class Predicate>
  KOKKOS_FORCEINLINE_FUNCTION bool all_of(int i, const Predicate& holds) const {
    const MatrixRows& a = strength.a;
    const Strength::Row row = strength.row(i);
    const double share = 0.999999 * strength.share;
    int any = 0;
    int all = 1;
    for (Offset n = a.offsets[i], end = a.offsets[i + 1]; n < end; ++n) {
      const int j = a.indices[n];
      const double other = math::abs(strength.strongest[j]);
      const int is_partner =
          static_cast<int>(row.sign * a.values[n] > math::max(row.least, share * other)) &
          static_cast<int>(other > 0);
      all &= static_cast<int>(holds(select(is_partner, j, i)));
      any |= is_partner;
    }
    return (any & all) != 0;
  }

  KOKKOS_FORCEINLINE_FUNCTION void take(int i) const {
    roots[i] = i;
    all_of(i, [&](int j) {
      roots[j] = i;
      return true;
    });
  }
};

// Makes the aggregates that lie within a part, and keeps the rows that might root others.
Index aggregate_within_parts(const SparseMatrix& a, const Partners& partners,
                             const Pending& pending) {
  return sift(
      a.context(), "terrace::sparse::aggregate_parts", pending, true, a.entries(),
      KOKKOS_LAMBDA(int part, int i) {
        prefetch_rows_after(partners.strength.a, partners.strength.a.offsets[i]);
        if (partners.roots[i] != kFree) return false;
        bool crosses = false;
        const bool is_free = partners.all_of(i, [&](int j) {
          const bool is_inside = pending.parts.holds(part, j);
          crosses |= !is_inside;
          return partners.roots[select(is_inside, j, i)] == kFree;
        });
        if (is_free && !crosses) partners.take(i);
        return is_free && crosses;
      });
}

// Learns which ghosts are still free, and clears the bids that other ranks take part in.
void open_bidding(const Halo& halo, int* roots, unsigned* bids) {
  if (halo.is_empty()) return;
  fill_ghosts(halo, roots);
  const Halo::Copies copies = halo.copies();
  const int own = halo.own();
  const int count = copies.item_count + halo.ghost_count();
  for_each_item(
      halo.context(), "terrace::sparse::clear_bids", {count, count}, KOKKOS_LAMBDA(int n) {
        bids[n < copies.item_count ? copies.items[n] : own + n - copies.item_count] = 0;
      });
}

void share_highest_bids(const Halo& halo, unsigned* bids) {
  start_returning(halo, bids + halo.own());
  finish_returning<unsigned>(
      halo, 1,
      KOKKOS_LAMBDA(int i, const unsigned* bid) { bids[i] = bids[i] < *bid ? *bid : bids[i]; });
  fill_ghosts(halo, bids);
}

// A row whose highest bid came from a ghost that has become a root is in its aggregate.
void follow_winning_ghosts(const SparseMatrix& a, const unsigned* bids, int* roots) {
  const Halo& halo = a.halo();
  if (halo.is_empty()) return;
  const GlobalNumbers global = halo.numbers();
  start_sharing_each<unsigned>(
      halo, 1,
      KOKKOS_LAMBDA(int i, int /*c*/) { return roots[i] == i ? scrambled_global(global(i)) : 0U; });
  const unsigned* winners = finish_sharing<unsigned>(halo);
  const Halo::Copies copies = halo.copies();
  const MatrixRows rows = a.data();
  for_each_item(
      a.context(), "terrace::sparse::follow_ghosts", {copies.item_count, seam_of(a).links},
      KOKKOS_LAMBDA(int item) {
        const int i = copies.items[item];
        if (roots[i] != kFree || bids[i] == 0) return;
        for (Offset n = rows.offsets[i]; n < rows.offsets[i + 1]; ++n) {
          const int j = rows.indices[n];
          if (j >= global.own && winners[j - global.own] == bids[i]) roots[i] = j;
        }
      });
}

// In each round the candidates bid for their partners, and those who win them all become roots.
void aggregate_across_parts(const SparseMatrix& a, const Partners& partners, const Pending& pending,
                            Index candidates) {
  const Context context = a.context().local();
  const char* label = "terrace::sparse::aggregate_seams";
  const List<unsigned> all_bids(context, candidates > 0 ? a.halo().size() : 0);
  const GlobalNumbers global = a.halo().numbers();
  unsigned* bids = all_bids.data();
  const Index row_length = a.entries() / std::max(1, a.rows()) + 1;
  while (candidates > 0) {
    const Index work = candidates * row_length;
    open_bidding(a.halo(), partners.roots, bids);
    sift(
        context, label, pending, false, work, KOKKOS_LAMBDA(int /*part*/, int i) {
          bids[i] = 0;
          return partners.roots[i] == kFree && partners.all_of(i, [&](int j) {
            bids[j] = 0;
            return partners.roots[j] == kFree;
          });
        });
    sift(
        context, label, pending, false, work, KOKKOS_LAMBDA(int /*part*/, int i) {
          const unsigned bid = scrambled_global(global(i));
          Kokkos::atomic_fetch_max(bids + i, bid);
          partners.all_of(i, [&](int j) {
            if (j != i) Kokkos::atomic_fetch_max(bids + j, bid);
            return true;
          });
          return true;
        });
    share_highest_bids(a.halo(), bids);
    candidates = sift(
        a.context(), label, pending, false, work, KOKKOS_LAMBDA(int /*part*/, int i) {
          const unsigned bid = scrambled_global(global(i));
          const bool wins =
              bids[i] == bid && partners.all_of(i, [&](int j) { return bids[j] == bid; });
          if (wins) partners.take(i);
          return !wins;
        });
    follow_winning_ghosts(a, bids, partners.roots);
  }
}

// The patterns of two ranks do not meet in step. The rows left between them would make their
// neighbours too thick, so they get aggregates of their own where there are enough.
void aggregate_gaps(const SparseMatrix& a, const Partners& partners, const Parts& parts) {
  constexpr double kLeastShare = 0.45;
  if (a.seam().count() == 0) return;
  const int own = a.rows();
  const bool* is_on_seam = a.seam().holds.data();
  for_each_item(
      a.context(), "terrace::sparse::aggregate_gaps", {parts.count(), seam_of(a).links},
      KOKKOS_LAMBDA(int part) {
        const auto is_available = [&](int j) {
          return parts.holds(part, j) && partners.roots[j] == kFree;
        };
        for (int i = parts.begin(part); i < parts.end(part); ++i) {
          if (!is_on_seam[i] || !is_available(i)) continue;
          int all = 0;
          int available = 0;
          bool crosses = false;
          partners.all_of(i, [&](int j) {
            all += j != i ? 1 : 0;
            available += j != i && is_available(j) ? 1 : 0;
            crosses = crosses || j >= own;
            return true;
          });
          // Along a line of strong links, one row is a third of an aggregate.
          if (!crosses || (all > 2 && available < kLeastShare * all)) continue;
          partners.all_of(i, [&](int j) {
            if (is_available(j)) partners.roots[j] = i;
            return true;
          });
          partners.roots[i] = i;
        }
      });
}

// A free row follows its strongest link into an aggregate. Returns how many found none.
Index join_neighbours(const SparseMatrix& a, const Strength& strength, const int* before,
                      int* after, bool is_last) {
  return static_cast<Index>(sum_over_items<1>(
      a.context(), "terrace::sparse::join_aggregates", rows_of(a), KOKKOS_LAMBDA(int i) {
        prefetch_rows_after(strength.a, strength.a.offsets[i]);
        int root = before[i];
        bool may_join_later = false;
        if (root == kFree && strength.has_links(i)) {
          const Strength::Row row = strength.row(i);
          double best = row.least;
          for (Offset n = strength.a.offsets[i]; n < strength.a.offsets[i + 1]; ++n) {
            const int other = before[strength.a.indices[n]];
            // The margin lets the first of equal links win, however they were rounded.
            const double link = kept_if(other != kFree, row.sign * strength.a.values[n]);
            root = select(link > best, other, root);
            best = math::max(best, 1.000001 * link);
          }
          may_join_later = root == kFree;
        }
        after[i] = may_join_later && is_last ? i : root;
        return Sums<1>{{may_join_later ? 1.0 : 0.0}};
      })[0]);
}

// The aggregates of the roots that are ghosts, whose numbers rise as theirs do.
Halo halo_of_aggregates(const Halo& roots, const int* numbers, int count) {
  const Context& context = roots.context();
  const Ownership owners(context.ranks(), count, roots.ownership().base());
  const Index first = owners.first();
  start_sharing_each<Index>(
      roots, 1, KOKKOS_LAMBDA(int i, int /*c*/) { return first + numbers[i]; });
  const DeviceArray<const Index> ghosts(finish_sharing<Index>(roots), roots.ghost_count());
  return {context, owners, download(context, ghosts)};
}

}  // namespace

Aggregates aggregate(const SparseMatrix& a, const Strength& strength) {
  const Context& context = a.context();
  const Halo& halo = a.halo();
  const Items rows{halo.size(), halo.size()};
  List<int> all_roots(context, Index{halo.size()} + 1);
  List<int> spare(context, Index{halo.size()} + 1);
  const Partners partners{strength, all_roots.data()};
  for_each_item(
      context, "terrace::sparse::free_rows", rows,
      KOKKOS_LAMBDA(int i) { partners.roots[i] = kFree; });
  {
    const PendingRows candidates(context, coarsening_parts(context, a.rows()));
    aggregate_across_parts(a, partners, candidates.data(),
                           aggregate_within_parts(a, partners, candidates.data()));
    aggregate_gaps(a, partners, candidates.data().parts);
  }
  Labels labels(halo);
  fill_ghost_labels(halo, labels, all_roots.data());
  constexpr int kRings = 3;
  for (Index ring = 1, left = 1; ring <= kRings && left > 0; ++ring) {
    left = join_neighbours(a, strength, all_roots.data(), spare.data(), ring == kRings);
    std::swap(all_roots, spare);
    fill_ghost_labels(halo, labels, all_roots.data());
  }
  const Halo halo_of_roots = labels.settle(all_roots.data(), halo.size());

  const int* roots = all_roots.data();
  int* numbers = spare.data();
  const auto count = static_cast<int>(counts_to_starts(
      context, "terrace::sparse::number_roots", a.rows(), numbers,
      KOKKOS_LAMBDA(int i) { return roots[i] == i; }));
  const List<int> of_row(context, halo.size());
  const int own = a.rows();
  int* out = of_row.data();
  for_each_item(
      context, "terrace::sparse::number_aggregates", rows, KOKKOS_LAMBDA(int i) {
        const int root = roots[i];
        out[i] = root == kFree ? -1 : root < own ? numbers[root] : count + root - own;
      });
  context.fence();
  return {of_row.array(), all_roots.array(), halo_of_aggregates(halo_of_roots, numbers, count)};
}

}  // namespace terrace
