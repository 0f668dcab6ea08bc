#include <cstdint>
#include <terrace/kernels/sparse/colouring.hpp>
#include <terrace/kernels/sparse/greedy.hpp>

namespace terrace::detail {
namespace {

// The lowest colour that no neighbour has. One word holds a range of colours, above two bits for
// the negative values.
struct FirstFit {
  MatrixRows a;
  int rows;

  KOKKOS_INLINE_FUNCTION int operator()(int i, const Decisions& colours) const {
    constexpr int kRange = 61;
    for (int first = 0;; first += kRange) {
      std::uint64_t taken = 0;
      for (Offset n = a.offsets[i]; n < a.offsets[i + 1]; ++n) {
        const int j = a.indices[n] < rows ? a.indices[n] : i;
        const auto bit = static_cast<unsigned>(colours(j) - kAwaited - first);
        taken |= std::uint64_t{1} << (bit < 63 ? bit : 63);
      }
      if (first == 0 && (taken & 1) != 0) return kAwaited;
      const int colour = lowest_set_bit(~(taken >> 2));
      if (colour < kRange) return first + colour;
    }
  }
};

}  // namespace

List<int> colour_rows(const SparseMatrix& a, const Parts& parts) {
  const Context alone = a.context().local();
  return decide_greedily(Halo(alone, Ownership(alone.ranks(), a.rows())), "terrace::sparse::colour",
                         parts, a.entries(), FirstFit{a.data(), a.rows()});
}

}  // namespace terrace::detail
