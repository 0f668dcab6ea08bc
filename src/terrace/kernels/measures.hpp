#pragma once

// What fused kernels report about an objective.

namespace terrace {

/// An objective at a point x, reached from a previous point.
struct Evaluation {
  double value = 0;
  double magnitude = 0;  ///< of the terms of the value, which sets its rounding error
  double gradient_norm = 0;
  double slope = 0;  ///< gradient·(x - previous)
  /// An estimate of the norm of the gradient's error if it was computed in float, and 0 in double.
  double gradient_error = 0;
};

/// A quadratic model with gradient g and Hessian H, seen along a direction d.
struct DirectionMeasures {
  double slope = 0;                     ///< g·d
  double curvature = 0;                 ///< d·H d
  double squared_length = 0;            ///< d·d
  double gradient_curvature_bound = 0;  ///< at least |g·H g|
  int extra_products = 0;  ///< that smoothing took, beyond one per sweep and one to measure
};

}  // namespace terrace
