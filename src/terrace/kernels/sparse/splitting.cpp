#include <terrace/kernels/sparse/greedy.hpp>
#include <terrace/kernels/sparse/splitting.hpp>

namespace terrace {
namespace {

using namespace detail;

constexpr int kFine = 0;
constexpr int kCoarse = 1;

struct CoarseUnlessCovered {
  Strength strength;

  KOKKOS_INLINE_FUNCTION int operator()(int i, const Decisions& points) const {
    if (!strength.has_links(i)) return kFine;
    const Strength::Row row = strength.row(i);
    unsigned seen = 0;
    for (Offset n = strength.a.offsets[i]; n < strength.a.offsets[i + 1]; ++n) {
      seen |= static_cast<unsigned>(row.is_strong(strength.a.values[n]))
              << (points(strength.a.indices[n]) - kAwaited);
    }
    if ((seen >> (kCoarse - kAwaited)) != 0) return kFine;
    return (seen & 1) != 0 ? kAwaited : kCoarse;
  }
};

}  // namespace

Splitting split_points(const SparseMatrix& a, const Strength& strength) {
  const Context& context = a.context();
  const List<int> kinds = decide_greedily(context, "terrace::sparse::split_points",
                                          coarsening_parts(context, a.rows()), a.entries(),
                                          CoarseUnlessCovered{strength});
  const List<int> all_numbers(context, Index{a.rows()} + 1);
  const int* kind = kinds.data();
  int* numbers = all_numbers.data();
  const Index count = accumulate(context, "terrace::sparse::number_points", a.rows(), numbers,
                                 KOKKOS_LAMBDA(int i) { return kind[i]; });
  for_each_item(context, "terrace::sparse::mark_fine_points", {a.rows(), a.rows()},
                KOKKOS_LAMBDA(int i) { numbers[i] = kind[i] == kCoarse ? numbers[i] : -1; });
  context.fence();
  return {Kokkos::subview(all_numbers.array(), std::make_pair(0, a.rows())), static_cast<int>(count)};
}

}  // namespace terrace
