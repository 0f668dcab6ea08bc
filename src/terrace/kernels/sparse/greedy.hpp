#pragma once

// Greedy algorithms on graphs, in parallel and yet repeatable. A thread takes the rows of a part in
// order. Across parts and ranks, a row sees only what earlier rounds decided, and waits for an
// undecided neighbour that ranks higher. With a part for each row, this is Luby's method.

#include <terrace/kernels/sparse/halo_exchange.hpp>
#include <terrace/kernels/sparse/launch.hpp>

namespace terrace::detail {

/// The rows of each part that are still to be decided.
struct Pending {
  Parts parts;
  int* rows;    ///< from the part's first row on
  int* counts;  ///< by part
};

class PendingRows {
 public:
  PendingRows(const Context& context, const Parts& parts)
      : rows_(context, parts.items), counts_(context, parts.count()), parts_(parts) {}

  Pending data() const { return {parts_, rows_.data(), counts_.data()}; }

 private:
  List<int> rows_, counts_;
  Parts parts_;
};

/// Keeps the pending rows, at first all, for which `stays(part, row)`. Returns their number.
template <class Stays>
Index sift(const Context& context, const char* label, const Pending& pending, bool takes_all,
           Index work, const Stays& stays) {
  return static_cast<Index>(sum_over_items<1>(
      context, label, {pending.parts.count(), work}, KOKKOS_LAMBDA(int part) {
        const int begin = pending.parts.begin(part);
        const int count = takes_all ? pending.parts.end(part) - begin : pending.counts[part];
        int* rows = pending.rows + begin;
        int kept = 0;
        for (int n = 0; n < count; ++n) {
          const int i = takes_all ? begin + n : rows[n];
          if (stays(part, i)) rows[kept++] = i;
        }
        pending.counts[part] = kept;
        return Sums<1>{{static_cast<double>(kept)}};
      })[0]);
}

/// Parts for choosing coarse levels, which must not depend on the number of threads.
inline Parts coarsening_parts(const Context& context, int rows) {
  Index count = 1;
  while (8000 * count * count * count <= rows) count *= 2;
  return {context, rows, static_cast<int>(count)};
}

inline constexpr int kUndecided = -1;
inline constexpr int kAwaited = -2;

/// What a row may know of the others.
struct Decisions {
  Parts parts;
  int* current;
  const int* settled;  ///< by earlier rounds; null in the first
  int rank_shift;      ///< Runs of rows rank alike, which shortens the chains of waiting.
  GlobalNumbers global;
  int part, row;

  KOKKOS_FORCEINLINE_FUNCTION int operator()(int j) const {
    if (parts.holds(part, j)) return current[j];
    if (settled != nullptr && settled[j] != kUndecided) return settled[j];
    const unsigned other = scrambled_global(global(j) >> rank_shift);
    const unsigned own = scrambled_global(global(row) >> rank_shift);
    return other > own || (other == own && global(j) < global(row)) ? kAwaited : kUndecided;
  }
};

/// Gives each row the value `rule(row, decisions)`, which is kAwaited if one that it needs is.
/// The result covers the ghosts too.
template <class Rule>
List<int> decide_greedily(const Halo& halo, const char* label, const Parts& parts, Index links,
                          const Rule& rule) {
  const Context& context = halo.context();
  const GlobalNumbers global = halo.numbers();
  List<int> values(context, halo.size());
  const List<int> earlier(context,
                          parts.count() > 1 || !context.ranks().is_alone() ? halo.size() : 0);
  const PendingRows rows(context, parts);
  int* current = values.data();
  int* settled = earlier.data();
  const Items all{parts.items, parts.items};
  for_each_item(
      context, label, all, KOKKOS_LAMBDA(int i) { current[i] = kUndecided; });
  const Index row_length = links / std::max(1, parts.items) + 1;
  const Pending pending = rows.data();
  int rank_shift = 0;
  const auto longest = static_cast<int>(context.ranks().maximum(parts.length));
  while (longest >> rank_shift > 16) ++rank_shift;
  for (Index round = 0, left = halo.ownership().total(); left > 0; ++round) {
    if (round == 1)
      for_each_item(
          context, label, all, KOKKOS_LAMBDA(int i) { settled[i] = current[i]; });
    if (round > 1) {
      left = sift(
          context, label, pending, false, left, KOKKOS_LAMBDA(int /*part*/, int i) {
            settled[i] = current[i];
            return current[i] == kUndecided;
          });
    }
    if (round > 0) fill_ghosts(halo, settled);
    left = sift(
        context, label, pending, round == 0, left * row_length, KOKKOS_LAMBDA(int part, int i) {
          const int value = rule(i, Decisions{parts, current, round > 0 ? settled : nullptr,
                                              rank_shift, global, part, i});
          if (value != kAwaited) current[i] = value;
          // Later rounds keep a decided row until its value is published.
          return value == kAwaited || round > 0;
        });
  }
  fill_ghosts(halo, current);
  return values;
}

}  // namespace terrace::detail
