#include <terrace/kernels/sparse/short_rows.hpp>

namespace terrace::detail {

ShortRows::Packed ShortRows::packed(int block, int width) const {
  const char* purpose = "a prolongation";
  const Data rows = data();
  const int count = static_cast<int>(lengths_.size()) * block;
  const auto all_offsets = allocate<Offset>(context_, Index{count} + 1, purpose);
  Offset* offsets = all_offsets.data();
  const Index entries = counts_to_starts(
      context_, "terrace::sparse::prolongation_starts", count, offsets,
      KOKKOS_LAMBDA(int i) { return rows.lengths[block == 1 ? i : i / block]; });
  const auto all_indices = allocate<int>(context_, entries, purpose);
  const auto all_weights = allocate<float>(context_, entries * width, purpose);
  int* indices = all_indices.data();
  float* weights = all_weights.data();
  for_each_item(
      context_, "terrace::sparse::pack_prolongation", {count, entries}, KOKKOS_LAMBDA(int i) {
        const int node = block == 1 ? i : i / block;
        const Offset start = offsets[i];
        for (int n = 0, length = rows.lengths[node]; n < length; ++n) {
          indices[start + n] = rows.columns[rows.start(node) + n];
          weights[(start + n) * width] = rows.weights[rows.start(node) + n];
        }
      });
  return {{all_offsets, all_indices, all_weights}, weights};
}

Prolongation ShortRows::prolongation(int columns) const {
  const Packed p = packed(1, 1);
  return {context_, columns, 1, p.rows};
}

}  // namespace terrace::detail
