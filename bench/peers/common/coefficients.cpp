#include "common/coefficients.hpp"

#include <array>
#include <cmath>
#include <cstddef>
#include <random>

namespace peers {
namespace {

using Point = std::array<double, 3>;

template <class Function>
Field sample(Box const& box, Function const& function) {
  Field values(box.size());
  for (std::size_t point = 0; point < values.size(); ++point) {
    Point x{};
    for (int axis = 0; axis < box.dimension(); ++axis) {
      x.at(axis) = (box.index(axis, point) + 1) * box.spacing(axis);
    }
    values[point] = function(x);
  }
  return values;
}

// Between 0.1 and 10.
Field waves(Box const& box, double scale) {
  return sample(box, [&](Point const& x) {
    return scale * std::pow(10.0, std::sin(7 * x[0]) * std::cos(5 * x[1]) * std::cos(9 * x[2]));
  });
}

// A ball of random size and place in each of 5 cells per side, so that no coarse grid fits them.
Field balls(Box const& box, double inside, double outside) {
  constexpr int cells = 5;
  struct Ball {
    double radius;  // In cells, like the centre.
    Point centre;
  };
  // The standard fixes the engine's numbers, but not those of its distributions.
  std::mt19937 engine(1);
  auto const uniform = [&](double low, double high) {
    return low + (high - low) * static_cast<double>(engine()) / std::mt19937::max();
  };
  std::array<Ball, std::size_t{cells} * cells * cells> all{};
  for (Ball& ball : all) {
    ball.radius = uniform(0.2, 0.45);
    for (double& centre : ball.centre) {
      centre = uniform(ball.radius + 0.05, 0.95 - ball.radius);
    }
  }
  return sample(box, [&](Point const& x) {
    auto const cell = [&](int axis) { return static_cast<int>(cells * x.at(axis)); };
    Ball const& ball = all.at(cell(0) + cells * (cell(1) + cells * cell(2)));
    double square = 0;
    for (int axis = 0; axis < box.dimension(); ++axis) {
      double const offset = cells * x.at(axis) - cell(axis) - ball.centre.at(axis);
      square += offset * offset;
    }
    return square < ball.radius * ball.radius ? inside : outside;
  });
}

Coefficients anisotropic(Box const& box) {
  Coefficients tensor(box.dimension(), waves(box, 1));
  tensor.back() = waves(box, 1e3);
  return tensor;
}

}  // namespace

// Conducting islands stop at a contrast of 1e3. Rounding u alone leaves a relative residual of
// about 1e-17 n^2 times their contrast, so with 1e6 no solver could reach the tolerance.
std::map<std::string, std::function<Coefficients(Box const&)>> coefficient_generators() {
  return {{"diffusion-smooth", [](Box const& box) { return Coefficients{waves(box, 1)}; }},
          {"diffusion-jumps", [](Box const& box) { return Coefficients{balls(box, 1, 1e6)}; }},
          {"diffusion-islands", [](Box const& box) { return Coefficients{balls(box, 1e3, 1)}; }},
          {"diffusion-anisotropic", anisotropic}};
}

}  // namespace peers
