#pragma once

#include <terrace/kernels/grid/block_stencil.hpp>
#include <terrace/kernels/traversal/sites.hpp>

namespace terrace::detail {

/// This rank's part of a grid's boundary data, as lists on the device.
class FaceTerms {
 public:
  /// Zero on every face.
  explicit FaceTerms(int components) : anchors_(components) {}

  /// Calls the functions of the faces, and throws if a value is not finite.
  FaceTerms(const Grid& grid, int components, int first_component = 0);

  /// Writes the Dirichlet values into the ghosts of a field, or zeros again.
  void set_fixed_ghosts(const Vector<double>& field) const;
  void clear_fixed_ghosts(const Vector<double>& field) const;

  /// Adds the integrals of  stiffness u^2 / 2 - values u  over Neumann and Robin faces to a
  /// gradient and a Hessian. `sums` gets their value and magnitude when the Context settles.
  void add_natural_terms(const Vector<double>& u, Vector<double>& gradient, BlockStencil& hessian,
                         Sums<2>& sums) const;

  /// Whether some face ties a component to a value.
  bool anchors(int component) const { return anchors_[component]; }

  struct FixedEntry {
    Index index;
    double value;
  };
  struct NaturalEntry {
    Index index, hessian_index;
    double stiffness, load;
  };

 private:
  Kokkos::View<FixedEntry*, MemorySpace> fixed_;
  Kokkos::View<NaturalEntry*, MemorySpace> natural_;
  bool has_natural_terms_ = false;  ///< on any rank
  std::vector<bool> anchors_;
};

}  // namespace terrace::detail
