#include <terrace/kernels/sparse/grouping.hpp>

namespace terrace::detail {
namespace {

// No more sets of counts than the entries can pay for.
Parts counting_parts(const Context& context, const Items& items, int key_count) {
  const Index affordable = 2 * items.links / std::max(1, key_count);
  const int threads = std::max(1, Parts::for_threads(context, items).count());
  return {context, items.count, static_cast<int>(std::clamp<Index>(affordable, 1, threads))};
}

}  // namespace

KeyCounts count_keys(const Context& context, const Items& items, const Offset* offsets,
                     const int* keys, int key_count) {
  const bool is_shared = context.traversal() == Traversal::points;
  const Parts parts = counting_parts(context, items, key_count);
  const int sets = is_shared ? 1 : parts.count();
  const Index stride = is_shared ? 0 : key_count;
  const auto all_counts = allocate<int>(context, Index{sets} * key_count, "sorting");
  const auto all_starts = allocate<Offset>(context, Index{key_count} + 1, "sorting");
  int* counts = all_counts.data();
  Offset* starts = all_starts.data();
  const Items all_keys{key_count, key_count};
  for_each_item(
      context, "terrace::sparse::clear_counts", all_keys, KOKKOS_LAMBDA(int key) {
        for (int set = 0; set < sets; ++set) counts[set * stride + key] = 0;
      });
  for_each_item(
      context, "terrace::sparse::count_keys", {parts.count(), items.links},
      KOKKOS_LAMBDA(int part) {
        int* own = counts + part * stride;
        const Offset end = offsets ? offsets[parts.end(part)] : parts.end(part);
        for (Offset n = offsets ? offsets[parts.begin(part)] : parts.begin(part); n < end; ++n) {
          if (keys[n] >= 0) count_one(own + keys[n], is_shared);
        }
      });
  for_each_item(
      context, "terrace::sparse::merge_counts", all_keys, KOKKOS_LAMBDA(int key) {
        int total = 0;
        for (int set = 0; set < sets; ++set) {
          const int count = counts[set * stride + key];
          counts[set * stride + key] = total;
          total += count;
        }
        starts[key] = total;
      });
  const Index total = counts_to_starts(
      context, "terrace::sparse::group_starts", key_count, starts,
      KOKKOS_LAMBDA(int key) { return starts[key]; });
  return {parts, is_shared, stride, all_counts, all_starts, total};
}

}  // namespace terrace::detail
