#pragma once

// Energies of linear elements on an irregular triangulation of the unit square, on the host.

#include <array>
#include <functional>
#include <terrace/problems/sparse_objective.hpp>
#include <vector>

namespace terrace::test {

/// A function of up to four variables, with its derivatives.
struct Expansion {
  double value = 0;
  std::array<double, 4> first{};
  std::array<std::array<double, 4>, 4> second{};
};

/// Its arguments are the derivatives of the first component along x and y, and then of the second.
using GradientDensity = std::function<Expansion(const std::array<double, 4>& slopes, double x)>;
/// Of one component; returns the value and two derivatives.
using Potential = std::function<std::array<double, 3>(double u, double x, double y)>;

/// (offset + |grad u|^2)^(p / 2) / p
GradientDensity power_density(double p, double offset = 0);
GradientDensity neo_hookean();
Potential uniform_load(double load);

class MeshEnergy {
 public:
  using Values = std::vector<double>;
  enum class Fixed { all_round, left, nowhere };

  /// The potential is integrated at the nodes. Fixed nodes are zero, and no unknowns.
  MeshEnergy(int cells, GradientDensity density, Potential potential, int components = 1,
             Fixed fixed = Fixed::all_round);

  int size() const { return static_cast<int>(offsets.size()) - 1; }

  /// Adds to the gradient and to the Hessian's values, unless they are null.
  double assemble(const Values& u, Values* gradient, Values* hessian) const;
  Values gradient(const Values& u) const;
  /// The function at the node of each unknown.
  Values sample(const std::function<double(double x, double y, int component)>& function) const;

  /// Damped Newton steps with a banded Cholesky factorization, for a convex energy.
  Values newton(Values u) const;

  SparseMatrix matrix(const Context& context = {}) const;
  /// They refer to this energy, and count in `hessians`.
  SparseCallbacks callbacks() const;

  std::vector<Offset> offsets{0};
  std::vector<int> indices;
  mutable int hessians = 0;

 private:
  struct Node {
    double x, y;
    int first;  ///< unknown, or -1
  };

  Offset entry(int row, int column) const;
  Values solve_banded(const Values& hessian, Values b) const;

  GradientDensity density_;
  Potential potential_;
  int components_;
  std::vector<Node> nodes_;
  std::vector<std::array<int, 3>> triangles_;
};

}  // namespace terrace::test
