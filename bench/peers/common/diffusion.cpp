#include "common/diffusion.hpp"

namespace peers {

double Diffusion::link(int axis, std::size_t point, int step) const {
  if (coefficients.empty()) {
    return box.coupling(axis);
  }
  Field const& k = coefficients[coefficients.size() > 1 ? axis : 0];
  double const other = k[box.neighbour(axis, point, step).value_or(point)];
  return box.coupling(axis) * 2 * k[point] * other / (k[point] + other);
}

double Diffusion::diagonal(std::size_t point) const {
  double sum = 0.0;
  for (int axis = 0; axis < box.dimension(); ++axis) {
    sum += link(axis, point, -1) + link(axis, point, 1);
  }
  return sum;
}

Field Diffusion::apply(Field const& u) const {
  Field result(u.size(), 0.0);
  for (std::size_t point = 0; point < u.size(); ++point) {
    for (int axis = 0; axis < box.dimension(); ++axis) {
      for (int const step : {-1, 1}) {
        auto const other = box.neighbour(axis, point, step);
        result[point] += link(axis, point, step) * (u[point] - (other ? u[*other] : 0.0));
      }
    }
  }
  return result;
}

double Diffusion::relative_residual(Field const& u) const {
  Field const ones(box.size(), 1.0);
  return distance(apply(u), ones) / norm(ones);
}

}  // namespace peers
