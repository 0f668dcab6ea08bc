// -Lap u = 1 in hypre's Struct interface, one slab of the box per rank.
#pragma once

#include <HYPRE_struct_mv.h>

#include <array>
#include <cstddef>
#include <vector>

#include "common/box.hpp"
#include "common/owned.hpp"

namespace peers {

/// Which stencil entries hypre stores once instead of at every point.
enum class Constant { none, off_diagonal, all };

using StructMatrix = Owned<HYPRE_StructMatrix, HYPRE_StructMatrixDestroy>;
using StructVector = Owned<HYPRE_StructVector, HYPRE_StructVectorDestroy>;

class PoissonSystem {
 public:
  explicit PoissonSystem(Box box);

  void assemble_matrix(Constant constant, StructMatrix& matrix) const;
  void assemble_vector(double value, StructVector& vector) const;
  /// The whole of a distributed vector, on every rank.
  [[nodiscard]] Field gather(StructVector const& vector) const;

 private:
  using Index = std::array<HYPRE_Int, 3>;
  /// Inclusive bounds in hypre's order of axes, where the first is contiguous.
  struct Extents {
    Index lower;
    Index upper;

    [[nodiscard]] std::size_t size() const;
  };
  struct StencilEntry {
    int axis;
    /// -1 for the lower neighbour, 0 for the diagonal. Symmetric storage implies the upper ones.
    int step;
    double value;
  };

  [[nodiscard]] int hypre_axis(int axis) const { return box_.dimension() - 1 - axis; }
  [[nodiscard]] std::vector<StencilEntry> stencil_entries() const;
  void store_at_every_point(HYPRE_StructMatrix matrix, HYPRE_Int number, StencilEntry entry) const;

  Box box_;
  Extents slab_{{1, 1, 1}, {1, 1, 1}};
  Owned<HYPRE_StructGrid, HYPRE_StructGridDestroy> grid_;
};

}  // namespace peers
