#pragma once

#include <terrace/hierarchy/linear_hierarchy.hpp>
#include <terrace/kernels/grid/stencil.hpp>

namespace terrace {

/// Levels down to a single point. Constant coefficients are discretized again on each level, and
/// stored ones go through the Galerkin product.
std::shared_ptr<const LinearHierarchy> geometric_hierarchy(const Stencil<double>& stencil);

}  // namespace terrace
