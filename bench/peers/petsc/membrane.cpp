#include "petsc/membrane.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>

namespace peers {
namespace {

double radius(double x, double y) {
  return 4 * std::sqrt((x - 0.5) * (x - 0.5) + (y - 0.5) * (y - 0.5));
}

double dome(double r) { return std::sqrt(1 - r * r); }
double dome_slope(double r) { return -r / dome(r); }

double bump(double x, double y) {
  constexpr double rim = 0.9;
  double const r = radius(x, y);
  return r <= rim ? dome(r) : dome(rim) + dome_slope(rim) * (r - rim);
}

double draped_bump(double x, double y) {
  constexpr double contact = 0.697965148223374;
  double const r = radius(x, y);
  return r <= contact ? dome(r)
                      : dome(contact) + contact * dome_slope(contact) * std::log(r / contact);
}

double scherk(double x, double y) {
  constexpr double a = 2.4;
  return std::log(std::cos(a * (y - 0.5)) / std::cos(a * (x - 0.5))) / a;
}

template <class Height>
Field tabulate(Box const& box, Height const& height_at) {
  Field values;
  values.reserve(box.size());
  for (int row = 1; row <= box.points[0]; ++row) {
    for (int column = 1; column <= box.points[1]; ++column) {
      values.push_back(height_at(row, column));
    }
  }
  return values;
}

Field gradient(Membrane const& problem, Box const& box, Field const& u) {
  Field result(u.size(), 0.0);
  auto const is_inside = [&](int row, int column) {
    return row >= 1 && row <= box.points[0] && column >= 1 && column <= box.points[1];
  };
  auto const number = [&](int row, int column) { return (row - 1) * box.stride(0) + column - 1; };
  auto const value = [&](int row, int column) {
    return is_inside(row, column) ? u[number(row, column)]
                                  : height(problem.solution, box, row, column);
  };
  auto const add = [&](int row, int column, double term) {
    if (is_inside(row, column)) {
      result[number(row, column)] += term;
    }
  };
  double const hx = box.spacing(0);
  double const hy = box.spacing(1);
  // The triangle with its right angle at a point, and its legs in the direction `step`.
  auto const add_triangle = [&](int row, int column, int step) {
    double const p = (value(row + step, column) - value(row, column)) / hx;
    double const q = (value(row, column + step) - value(row, column)) / hy;
    double const weight = problem.density == Density::area ? 1 / std::sqrt(1 + p * p + q * q) : 1;
    add(row + step, column, weight * p * hy / 2);
    add(row, column + step, weight * q * hx / 2);
    add(row, column, -weight * (p * hy + q * hx) / 2);
  };
  for (int row = 0; row <= box.points[0]; ++row) {
    for (int column = 0; column <= box.points[1]; ++column) {
      add_triangle(row, column, 1);
      add_triangle(row + 1, column + 1, -1);
    }
  }
  return result;
}

}  // namespace

Membrane obstacle_problem() { return {Density::quadratic, draped_bump, bump}; }
Membrane minimal_surface_problem() { return {Density::area, scherk, nullptr}; }

Field sample(Surface surface, Box const& box) {
  return tabulate(box, [&](int row, int column) { return height(surface, box, row, column); });
}

double start_height(Membrane const& problem, Box const& box, int row, int column) {
  return problem.obstacle == nullptr ? 0.0
                                     : std::max(0.0, height(problem.obstacle, box, row, column));
}

Field start(Membrane const& problem, Box const& box) {
  return tabulate(box,
                  [&](int row, int column) { return start_height(problem, box, row, column); });
}

double projected_gradient_norm(Membrane const& problem, Box const& box, Field const& u) {
  Field g = gradient(problem, box, u);
  if (problem.obstacle != nullptr) {
    Field const lower = sample(problem.obstacle, box);
    for (std::size_t i = 0; i < u.size(); ++i) {
      if (u[i] < lower[i]) {
        return std::numeric_limits<double>::infinity();
      }
      if (u[i] == lower[i] && g[i] > 0) {
        g[i] = 0;
      }
    }
  }
  return norm(g);
}

}  // namespace peers
