#pragma once

#include <terrace/kernels/energy/corner_frame.hpp>
#include <terrace/kernels/grid/face_terms.hpp>

namespace terrace::detail {

/// Sums over the points of one component, taken with the gradient.
struct ComponentBalance {
  double net = 0;    ///< of the gradient's entries
  double gross = 0;  ///< of the magnitudes of their terms other than fluxes
  /// Whether adding a constant to the component leaves the gradient as it is.
  bool floats = false;
};

struct AssemblyResult {
  Evaluation evaluation;
  double flux_norm = 0;  ///< of the gradient's terms, which sets its rounding error
  std::vector<ComponentBalance> balances;
};

/// Value, gradient and Hessian of a density's integral over a grid, with the terms of its faces.
class EnergyAssembly {
 public:
  EnergyAssembly(const Grid& grid, CompiledDensity density);

  const Grid& grid() const { return hessian_.grid(); }
  const CompiledDensity& density() const { return density_; }
  const BlockStencil& hessian() const { return hessian_; }

  /// Takes the data of the faces afresh. Until then it is zero.
  void read_faces();
  const FaceTerms& faces() const { return faces_; }

  /// `coefficients` has values in its ghosts. Entry a of `excess`, times the sum of component a, is
  /// taken off the energy.
  AssemblyResult evaluate(const Vector<double>& u, const Vector<double>& previous,
                          const Vector<double>& coefficients, const std::vector<double>& excess,
                          bool in_float, Vector<double>& gradient);

 private:
  /// Visits the fields that corner kernels add to.
  template <class Visit>
  void for_each_sum(Vector<double>& gradient, const Visit& visit);
  /// Makes room for the second derivatives that a kernel has met. Returns whether it lacked any.
  bool grow_to_fit(const CornerSums& sums);

  CompiledDensity density_;
  BlockStencil hessian_;
  std::vector<Vector<double>> fluxes_, flux_derivatives_;
  FaceTerms faces_;
};

}  // namespace terrace::detail
