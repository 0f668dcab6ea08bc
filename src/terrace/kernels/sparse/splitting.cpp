#include <terrace/kernels/sparse/greedy.hpp>
#include <terrace/kernels/sparse/splitting.hpp>

namespace terrace {
namespace {

using namespace detail;

constexpr int kFine = 0;
constexpr int kCoarse = 1;

struct CoarseUnlessBesideOne {
  Strength strength;

  KOKKOS_INLINE_FUNCTION int operator()(int i, const Decisions& points) const {
    if (!strength.has_links(i)) return kFine;
    const Strength::Row row = strength.row(i);
    unsigned seen = 0;
    bool is_needed = false;
    for (Offset n = strength.a.offsets[i]; n < strength.a.offsets[i + 1]; ++n) {
      const int j = strength.a.indices[n];
      const bool depends_on_it = strength.row(j).is_strong(strength.mirrored[n]);
      const unsigned is_linked = static_cast<unsigned>(row.is_strong(strength.a.values[n])) |
                                 static_cast<unsigned>(depends_on_it);
      seen |= is_linked << (points(j) - kAwaited);
      is_needed |= depends_on_it;
    }
    if (!is_needed || (seen >> (kCoarse - kAwaited)) != 0) return kFine;
    return (seen & 1) != 0 ? kAwaited : kCoarse;
  }
};

struct Dependence {
  Strength strength;
  const int* kinds;
  bool* has_coarse;

  KOKKOS_INLINE_FUNCTION void find_coarse(int i) const {
    const Strength::Row row = strength.row(i);
    int found = 0;
    for (Offset n = strength.a.offsets[i]; n < strength.a.offsets[i + 1]; ++n) {
      found |= static_cast<int>(row.is_strong(strength.a.values[n])) & kinds[strength.a.indices[n]];
    }
    has_coarse[i] = found != 0;
  }

  // Whether a fine point needs a coarse one, and has none within two strong links.
  KOKKOS_INLINE_FUNCTION bool is_stranded(int i) const {
    if (has_coarse[i]) return false;
    const Strength::Row row = strength.row(i);
    bool needs_one = false;
    for (Offset n = strength.a.offsets[i]; n < strength.a.offsets[i + 1]; ++n) {
      const int j = strength.a.indices[n];
      if (!row.is_strong(strength.a.values[n])) continue;
      if (has_coarse[j]) return false;
      needs_one = needs_one || strength.has_links(j);
    }
    return needs_one;
  }
};

}  // namespace

Splitting split_points(const SparseMatrix& a, const Strength& strength) {
  const Context& context = a.context();
  const Halo& halo = a.halo();
  const List<int> first_choice =
      decide_greedily(halo, "terrace::sparse::split_points", coarsening_parts(context, a.rows()),
                      a.entries(), CoarseUnlessBesideOne{strength});
  const List<bool> has_coarse(context, halo.size());
  const Dependence dependence{strength, first_choice.data(), has_coarse.data()};
  for_each_item(
      context, "terrace::sparse::find_coarse", rows_of(a),
      KOKKOS_LAMBDA(int i) { dependence.find_coarse(i); });
  fill_ghosts(halo, has_coarse.data());
  const List<int> kinds(context, a.rows());
  int* kind = kinds.data();
  for_each_item(
      context, "terrace::sparse::promote_stranded", rows_of(a), KOKKOS_LAMBDA(int i) {
        kind[i] = dependence.kinds[i] == kCoarse || dependence.is_stranded(i) ? kCoarse : kFine;
      });
  const List<int> all_numbers(context, Index{halo.size()} + 1);
  int* numbers = all_numbers.data();
  const auto count = static_cast<int>(counts_to_starts(
      context, "terrace::sparse::number_points", a.rows(), numbers,
      KOKKOS_LAMBDA(int i) { return kind[i]; }));
  for_each_item(
      context, "terrace::sparse::mark_fine_points", {a.rows(), a.rows()},
      KOKKOS_LAMBDA(int i) { numbers[i] = kind[i] == kCoarse ? numbers[i] : -1; });
  Labels labels(context, Ownership(context.ranks(), count, halo.ownership().base()));
  fill_ghost_labels(halo, labels, numbers);
  context.fence();
  return {Kokkos::subview(all_numbers.array(), std::make_pair(0, halo.size())), count, labels};
}

}  // namespace terrace
