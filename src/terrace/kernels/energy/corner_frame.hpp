#pragma once

#include <terrace/kernels/energy/corner_kernel.hpp>
#include <terrace/kernels/grid/block_stencil.hpp>

namespace terrace::detail {

/// The fields that corner kernels read and add to.
struct CornerFields {
  const Vector<double>& u;
  const Vector<double>& coefficients;
  Vector<double>& gradient;
  BlockStencil& hessian;
  /// One for each of the caller's axes. Without flux derivatives, or without diagonal links in the
  /// Hessian, those terms spoil the fluxes; the kernel's sums then say so.
  std::vector<Vector<double>>& fluxes;
  std::vector<Vector<double>>& flux_derivatives;
};

/// A corner has a bit for each of the caller's axes, set for the cell's high side. The even ones
/// use each edge of a cell once: in two dimensions they are linear elements on two triangles. They
/// would miss half the box's own corners, so all are used if one of those is an unknown.
std::vector<int> corners_in_use(const Grid& grid);

CornerFrame corner_frame(const Grid& grid, int corner, const CornerFields& fields);

/// Launches over the cells that touch this rank's points, and over their nodes, with index 0 at the
/// first point. Both sides of a seam compute the cells on it, so no sums need to cross.
Sites cell_sites(const Grid& grid);
Sites node_sites(const Grid& grid, int components);

}  // namespace terrace::detail
