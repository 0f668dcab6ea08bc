#pragma once

#include <functional>
#include <memory>
#include <ranks/support/grids.hpp>
#include <terrace/solvers/nonlinear/objective.hpp>

namespace terrace::test {

enum class Faces { zero, any };

/// Visits seeded grids of awkward shapes, with Cartesian and with random boxes, in both traversals
/// and with and without staging. `twin` is the same grid on this rank alone.
void for_each_case(int count, Faces faces,
                   const std::function<void(const Grid& grid, const Grid& twin)>& visit);

/// Strictly convex, with a coefficient field and every kind of second derivative. It has two
/// components in two dimensions.
std::unique_ptr<Objective> general_energy(const Grid& grid);

}  // namespace terrace::test
