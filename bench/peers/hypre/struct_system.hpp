// A diffusion problem in hypre's Struct interface, one slab of the box per rank.
#pragma once

#include <HYPRE_struct_mv.h>

#include <array>
#include <cstddef>
#include <vector>

#include "common/box.hpp"
#include "common/diffusion.hpp"
#include "common/owned.hpp"

namespace peers {

/// Which stencil entries hypre stores once instead of at every point, if k is constant.
enum class Constant { none, off_diagonal, all };

using StructMatrix = Owned<HYPRE_StructMatrix, HYPRE_StructMatrixDestroy>;
using StructVector = Owned<HYPRE_StructVector, HYPRE_StructVectorDestroy>;

class StructSystem {
 public:
  /// `problem` must outlive the system.
  explicit StructSystem(Diffusion const& problem);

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
  };
  struct StencilEntry {
    int axis;
    /// -1 for the lower neighbour, 0 for the diagonal. Symmetric storage implies the upper ones.
    int step;
  };

  [[nodiscard]] int hypre_axis(int axis) const { return problem_->box.dimension() - 1 - axis; }
  [[nodiscard]] std::vector<StencilEntry> stencil_entries() const;
  [[nodiscard]] double value(StencilEntry entry, std::size_t point) const;
  void store_at_every_point(HYPRE_StructMatrix matrix, HYPRE_Int number, StencilEntry entry) const;

  Diffusion const* problem_;
  OwnedPoints owned_;
  Extents slab_{{1, 1, 1}, {1, 1, 1}};
  Owned<HYPRE_StructGrid, HYPRE_StructGridDestroy> grid_;
};

}  // namespace peers
