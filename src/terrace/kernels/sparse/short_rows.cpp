#include <terrace/kernels/sparse/short_rows.hpp>

namespace terrace::detail {

ShortRows::Packed ShortRows::packed(int block, int width) const {
  const char* purpose = "a prolongation";
  const Context& context = rows_.context();
  const Data rows = data();
  const int count = rows_.own() * block;
  const auto all_offsets = allocate<Offset>(context, Index{count} + 1, purpose);
  Offset* offsets = all_offsets.data();
  const Index entries = counts_to_starts(
      context, "terrace::sparse::prolongation_starts", count, offsets,
      KOKKOS_LAMBDA(int i) { return rows.lengths[block == 1 ? i : i / block]; });
  const auto all_indices = allocate<int>(context, entries, purpose);
  const auto all_weights = allocate<float>(context, entries * width, purpose);
  int* indices = all_indices.data();
  float* weights = all_weights.data();
  for_each_item(
      context, "terrace::sparse::pack_prolongation", {count, entries}, KOKKOS_LAMBDA(int i) {
        const int node = block == 1 ? i : i / block;
        const Offset start = offsets[i];
        for (int n = 0, length = rows.lengths[node]; n < length; ++n) {
          indices[start + n] = rows.columns[rows.start(node) + n];
          weights[(start + n) * width] = rows.weights[rows.start(node) + n];
        }
      });
  return {{all_offsets, all_indices, all_weights}, indices, weights};
}

Prolongation ShortRows::prolongation() const {
  const Packed p = packed(1, 1);
  return {labels_.settle(p.indices, static_cast<Index>(p.rows.indices.extent(0))), 1, p.rows};
}

void ShortRows::fetch_ghost_rows() {
  if (rows_.is_empty()) return;
  const Data rows = data();
  const int own = rows_.own();
  fill_ghosts(rows_, rows.lengths);
  fill_ghosts(rows_, rows.weights, kMostWeights);
  for (int slot = 0; slot < kMostWeights; ++slot) {
    const auto arrived = labels_.of_ghosts(
        rows_, KOKKOS_LAMBDA(int i) {
          return slot < rows.lengths[i] ? rows.columns[rows.start(i) + slot] : -1;
        });
    const int* labels = arrived.data();
    for_each_item(
        rows_.context(), "terrace::sparse::place_ghost_columns",
        {rows_.ghost_count(), rows_.ghost_count()},
        KOKKOS_LAMBDA(int ghost) { rows.columns[rows.start(own + ghost) + slot] = labels[ghost]; });
    rows_.context().fence();
  }
}

}  // namespace terrace::detail
