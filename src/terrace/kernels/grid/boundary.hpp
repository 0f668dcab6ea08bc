#pragma once

#include <functional>
#include <string>
#include <type_traits>
#include <utility>

namespace terrace {

/// A point in space, with axes in the order given to the Grid. Unused axes are zero.
struct Position {
  double x, y, z;
};

/// Data on a face: a number, or a host function `double(Position)` or
/// `double(Position, int component)`. Functions are called again at the start of every solve.
class FaceValues {
 public:
  FaceValues(double constant = 0) : constant_(constant) {}

  template <class Function, class = std::enable_if_t<std::is_invocable_v<Function, Position> ||
                                                     std::is_invocable_v<Function, Position, int>>>
  FaceValues(Function function) {
    if constexpr (std::is_invocable_v<Function, Position, int>) {
      function_ = std::move(function);
    } else {
      function_ = [of_position = std::function<double(Position)>(std::move(function))](
                      Position x, int /*component*/) { return of_position(x); };
    }
  }

  double operator()(Position x, int component) const {
    return function_ ? function_(x, component) : constant_;
  }
  bool is_zero() const { return !function_ && constant_ == 0; }

 private:
  double constant_ = 0;
  std::function<double(Position, int)> function_;
};

/// With the flux F = dW/d(grad u) and the outward normal n.
enum class Condition {
  dirichlet,  ///< u = values
  neumann,    ///< F·n = values
  robin,      ///< F·n + stiffness u = values
  periodic,
};

struct Face {
  Condition condition = Condition::dirichlet;
  FaceValues values{};
  FaceValues stiffness{};
};

inline Face dirichlet(FaceValues values = {}) { return {Condition::dirichlet, std::move(values)}; }
inline Face neumann(FaceValues flux = {}) { return {Condition::neumann, std::move(flux)}; }
inline Face robin(FaceValues stiffness, FaceValues values = {}) {
  return {Condition::robin, std::move(values), std::move(stiffness)};
}
inline Face periodic() { return {Condition::periodic}; }

/// The faces of a box. Those of axes that a grid lacks are ignored.
struct Boundary {
  /// The same condition everywhere; zero Dirichlet values by default.
  Boundary(const Face& all = {})
      : x_low(all), x_high(all), y_low(all), y_high(all), z_low(all), z_high(all) {}

  Face x_low, x_high, y_low, y_high, z_low, z_high;

  const Face& face(int user_axis, int side) const;
  static std::string face_name(int user_axis, int side);
  void require_valid(int dimension) const;
};

}  // namespace terrace
