#pragma once

// Ready-made energies on the unit box. `points` counts unknowns per side, and each starts from
// zero.

#include <functional>
#include <terrace/kernels/grid/grid.hpp>
#include <terrace/solvers/nonlinear/bounds.hpp>
#include <terrace/solvers/nonlinear/objective.hpp>
#include <terrace/solvers/options.hpp>

namespace terrace {

/// Allocates nothing until its functions are called, so that a size can be refused first.
struct ModelProblem {
  Grid grid;
  int components;
  std::function<std::unique_ptr<Objective>()> energy;
  /// Empty where the problem has none.
  std::function<Bounds()> bounds{};
  std::function<Vector<double>()> solution{};
};

struct MinimalSurfaceOptions {
  double steepness = 2.4;

  template <class Field>
  void describe(const Field& field) {
    field("steepness", steepness, Range<double>{0.01, 3.1}, "the a of Scherk's surface");
  }
};

/// The area of a graph in 2D or 3D. Its boundary values and its solution are Scherk's surface,
/// log(cos(a (y - 1/2)) / cos(a (x - 1/2))) / a.
ModelProblem minimal_surface(const Context& context, const PerSide<Index>& points,
                             const MinimalSurfaceOptions& options = {});

/// A membrane, |grad u|^2 / 2, that lies on or above a spherical bump. The solution is radial.
ModelProblem obstacle(const Context& context, const PerSide<Index>& points);

struct PLaplacianOptions {
  double p = 3;
  double epsilon = 1e-3;

  template <class Field>
  void describe(const Field& field) {
    field("p", p, Range<double>{1.1, 20}, "the exponent");
    field("epsilon", epsilon, Range<double>{1e-12, 1e3}, "smoothing of |grad u| at zero");
  }
};

/// (epsilon^2 + |grad u|^2)^(p/2) / p - u, with zero on the boundary.
ModelProblem p_laplacian(const Context& context, const PerSide<Index>& points,
                         const PLaplacianOptions& options = {});

struct GinzburgLandauOptions {
  double core = 0.1;
  int degree = 1;

  template <class Field>
  void describe(const Field& field) {
    field("core", core, Range<double>{1e-4, 1e3}, "the radius of a vortex core");
    field("degree", degree, Range<int>{-100, 100}, "turns of u along the boundary");
  }
};

/// |grad u|^2 / 2 + (1 - |u|^2)^2 / (4 core^2) for two components, in 2D or 3D. On the faces of x
/// and y, u is a unit vector that turns `degree` times around the centre; those of z are free.
ModelProblem ginzburg_landau(const Context& context, const PerSide<Index>& points,
                             const GinzburgLandauOptions& options = {});

struct ElasticityOptions {
  double poisson_ratio = 0.3;
  double load = 0.3;

  template <class Field>
  void describe(const Field& field) {
    field("poisson-ratio", poisson_ratio, Range<double>{0, 0.49}, "Poisson's ratio");
    field("load", load, Range<double>{-100, 100}, "weight per volume, over the shear modulus");
  }
};

/// The displacement of a neo-Hookean cube that is clamped at x = 0 and sags along z.
ModelProblem elasticity(const Context& context, const PerSide<Index>& points,
                        const ElasticityOptions& options = {});

}  // namespace terrace
