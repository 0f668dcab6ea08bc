#pragma once

#include <terrace/hierarchy/coefficient_fields.hpp>
#include <terrace/kernels/energy/corner_kernel.hpp>

namespace terrace::detail {

/// A number for each storage axis.
using AxisStiffness = std::array<double, 3>;

/// How strongly a density resists a slope along each axis, relative to the others: the mean share
/// at u = 0 on a small copy of the grid. The shares are equal if that says nothing.
AxisStiffness probe_stiffness(const Grid& grid, const CompiledDensity& density,
                              std::shared_ptr<CoefficientFields> coefficients);

}  // namespace terrace::detail
