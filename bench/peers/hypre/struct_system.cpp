#include "hypre/struct_system.hpp"

#include <HYPRE_struct_mv.h>
#include <mpi.h>

#include <cstddef>
#include <vector>

#include "common/box.hpp"
#include "common/owned.hpp"

namespace peers {

// Indices start at 1 because PFMG keeps the even ones: the boundary at 0 then lies on every level,
// which constant coarse stencils need.
StructSystem::StructSystem(Diffusion const& problem) : problem_(&problem), owned_(problem.box) {
  Box const& box = problem.box;
  for (int axis = 0; axis < box.dimension(); ++axis) {
    slab_.lower.at(hypre_axis(axis)) = box.index(axis, owned_.first) + 1;
    slab_.upper.at(hypre_axis(axis)) = box.index(axis, owned_.end - 1) + 1;
  }
  HYPRE_StructGridCreate(MPI_COMM_WORLD, box.dimension(), grid_.out());
  HYPRE_StructGridSetExtents(grid_.get(), slab_.lower.data(), slab_.upper.data());
  HYPRE_StructGridAssemble(grid_.get());
}

std::vector<StructSystem::StencilEntry> StructSystem::stencil_entries() const {
  std::vector<StencilEntry> entries;
  for (int axis = problem_->box.dimension() - 1; axis >= 0; --axis) {
    entries.push_back({axis, -1});
  }
  entries.push_back({0, 0});
  return entries;
}

double StructSystem::value(StencilEntry entry, std::size_t point) const {
  return entry.step == 0 ? problem_->diagonal(point)
                         : -problem_->link(entry.axis, point, entry.step);
}

void StructSystem::store_at_every_point(HYPRE_StructMatrix matrix, HYPRE_Int number,
                                        StencilEntry entry) const {
  Field values;
  values.reserve(owned_.end - owned_.first);
  for (std::size_t point = owned_.first; point < owned_.end; ++point) {
    bool const inside = entry.step == 0 || problem_->box.neighbour(entry.axis, point, entry.step);
    values.push_back(inside ? value(entry, point) : 0.0);
  }
  Extents slab = slab_;  // hypre takes the bounds by mutable pointer.
  HYPRE_StructMatrixSetBoxValues(matrix, slab.lower.data(), slab.upper.data(), 1, &number,
                                 values.data());
}

void StructSystem::assemble_matrix(Constant constant, StructMatrix& matrix) const {
  std::vector<StencilEntry> const entries = stencil_entries();
  auto const count = static_cast<HYPRE_Int>(entries.size());
  Owned<HYPRE_StructStencil, HYPRE_StructStencilDestroy> stencil;
  HYPRE_StructStencilCreate(problem_->box.dimension(), count, stencil.out());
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
      constant_values.push_back(value(entry, 0));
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

void StructSystem::assemble_vector(double value, StructVector& vector) const {
  HYPRE_StructVectorCreate(MPI_COMM_WORLD, grid_.get(), vector.out());
  HYPRE_StructVectorInitialize(vector.get());
  HYPRE_StructVectorSetConstantValues(vector.get(), value);
  HYPRE_StructVectorAssemble(vector.get());
}

Field StructSystem::gather(StructVector const& vector) const {
  Extents slab = slab_;
  Field values(owned_.end - owned_.first);
  HYPRE_StructVectorGetBoxValues(vector.get(), slab.lower.data(), slab.upper.data(), values.data());
  return join_slabs(values);
}

}  // namespace peers
