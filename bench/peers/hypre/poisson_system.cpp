#include "hypre/poisson_system.hpp"

#include <HYPRE_struct_mv.h>
#include <mpi.h>

#include <cstddef>
#include <utility>
#include <vector>

#include "common/box.hpp"
#include "common/owned.hpp"
#include "common/world.hpp"

namespace peers {

std::size_t PoissonSystem::Extents::size() const {
  std::size_t product = 1;
  for (std::size_t axis = 0; axis < lower.size(); ++axis) {
    product *= upper.at(axis) - lower.at(axis) + 1;
  }
  return product;
}

// Indices start at 1 because PFMG keeps the even ones: the boundary at 0 then lies on every level,
// which constant coarse stencils need.
PoissonSystem::PoissonSystem(Box box) : box_(std::move(box)) {
  for (int axis = 1; axis < box_.dimension(); ++axis) {
    slab_.upper.at(hypre_axis(axis)) = box_.points[axis];
  }
  auto const planes_before = [&](std::ptrdiff_t rank) {
    return static_cast<HYPRE_Int>(box_.points[0] * rank / world_size());
  };
  slab_.lower.at(hypre_axis(0)) = planes_before(world_rank()) + 1;
  slab_.upper.at(hypre_axis(0)) = planes_before(world_rank() + 1);

  HYPRE_StructGridCreate(MPI_COMM_WORLD, box_.dimension(), grid_.out());
  HYPRE_StructGridSetExtents(grid_.get(), slab_.lower.data(), slab_.upper.data());
  HYPRE_StructGridAssemble(grid_.get());
}

std::vector<PoissonSystem::StencilEntry> PoissonSystem::stencil_entries() const {
  std::vector<StencilEntry> entries;
  double diagonal = 0.0;
  for (int axis = box_.dimension() - 1; axis >= 0; --axis) {
    entries.push_back({axis, -1, -box_.coupling(axis)});
    diagonal += 2 * box_.coupling(axis);
  }
  entries.push_back({0, 0, diagonal});
  return entries;
}

void PoissonSystem::store_at_every_point(HYPRE_StructMatrix matrix, HYPRE_Int number,
                                         StencilEntry entry) const {
  auto const fill = [&](Extents extents, double value) {
    Field values(extents.size(), value);
    HYPRE_StructMatrixSetBoxValues(matrix, extents.lower.data(), extents.upper.data(), 1, &number,
                                   values.data());
  };
  fill(slab_, entry.value);
  if (entry.step != 0) {
    // Cut the couplings that reach the boundary. hypre ignores points that this rank does not own.
    Extents face = slab_;
    int const axis = hypre_axis(entry.axis);
    face.lower.at(axis) = face.upper.at(axis) = 1;
    fill(face, 0.0);
  }
}

void PoissonSystem::assemble_matrix(Constant constant, StructMatrix& matrix) const {
  std::vector<StencilEntry> const entries = stencil_entries();
  auto const count = static_cast<HYPRE_Int>(entries.size());
  Owned<HYPRE_StructStencil, HYPRE_StructStencilDestroy> stencil;
  HYPRE_StructStencilCreate(box_.dimension(), count, stencil.out());
  std::vector<HYPRE_Int> constant_numbers;
  std::vector<double> constant_values;
  std::vector<HYPRE_Int> variable_numbers;
  for (HYPRE_Int number = 0; number < count; ++number) {
    StencilEntry const& entry = entries[number];
    Index offset{};
    offset.at(hypre_axis(entry.axis)) = entry.step;
    HYPRE_StructStencilSetElement(stencil.get(), number, offset.data());
    if (constant == Constant::all || (constant == Constant::off_diagonal && entry.step != 0)) {
      constant_numbers.push_back(number);
      constant_values.push_back(entry.value);
    } else {
      variable_numbers.push_back(number);
    }
  }

  auto const constant_count = static_cast<HYPRE_Int>(constant_numbers.size());
  HYPRE_StructMatrixCreate(MPI_COMM_WORLD, grid_.get(), stencil.get(), matrix.out());
  HYPRE_StructMatrixSetSymmetric(matrix.get(), 1);
  if (constant_count > 0) {
    HYPRE_StructMatrixSetConstantEntries(matrix.get(), constant_count, constant_numbers.data());
  }
  HYPRE_StructMatrixInitialize(matrix.get());
  if (constant_count > 0) {
    HYPRE_StructMatrixSetConstantValues(matrix.get(), constant_count, constant_numbers.data(),
                                        constant_values.data());
  }
  for (HYPRE_Int const number : variable_numbers) {
    store_at_every_point(matrix.get(), number, entries[number]);
  }
  HYPRE_StructMatrixAssemble(matrix.get());
}

void PoissonSystem::assemble_vector(double value, StructVector& vector) const {
  HYPRE_StructVectorCreate(MPI_COMM_WORLD, grid_.get(), vector.out());
  HYPRE_StructVectorInitialize(vector.get());
  HYPRE_StructVectorSetConstantValues(vector.get(), value);
  HYPRE_StructVectorAssemble(vector.get());
}

Field PoissonSystem::gather(StructVector const& vector) const {
  Extents slab = slab_;  // hypre takes the bounds by mutable pointer.
  Field values(slab.size());
  HYPRE_StructVectorGetBoxValues(vector.get(), slab.lower.data(), slab.upper.data(), values.data());
  return join_slabs(values);
}

}  // namespace peers
