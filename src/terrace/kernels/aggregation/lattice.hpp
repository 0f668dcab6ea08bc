#pragma once

#include <array>
#include <memory>
#include <optional>
#include <terrace/kernels/grid/stencil.hpp>
#include <terrace/kernels/modes.hpp>
#include <terrace/kernels/products.hpp>
#include <vector>

namespace terrace {

/// A star stencil with no negative link or shift, in float whatever the vectors it acts on: sums of
/// such links lose nothing to cancellation. Direction m is that of a Stencil's link m.
struct Lattice {
  /// The ghosts of links and shifts that are kept. Coarsening reads this far from an odd cut.
  static constexpr Reach kReach{{2, 2, 2}, true};

  std::shared_ptr<const Distribution> distribution;
  /// `links[m]` at p joins p to the next point in direction m. The ghosts hold the links to the
  /// boundary behind the first points.
  std::vector<Vector<float>> links;
  /// None if all are zero.
  std::optional<Vector<float>> shifts;

  Lattice(std::shared_ptr<const Distribution> points, bool has_shifts);

  int dimension() const { return static_cast<int>(links.size()); }
  const Context& context() const { return links.front().context(); }
  const Layout& layout() const { return links.front().layout(); }
  /// The number of points in direction m, on all ranks together.
  int extent(int m) const;
  /// Counts each link at both its ends, on all ranks together.
  Index link_count() const { return global_size(*this) * 2 * dimension(); }
  Index own_link_count() const { return layout().size() * 2 * dimension(); }

  /// The links, and the shifts if there are any.
  std::vector<Vector<float>> fields() const;
  /// After they have been written.
  void share_fields() const { distribution->update_ghosts(fields(), kReach); }
};

/// What decides whether and how a stored star stencil becomes a Lattice.
struct LinkSurvey {
  double norm;  ///< Gershgorin's bound; NaN if any coefficient is
  double smallest_diagonal;
  double smallest_coefficient;  ///< among links and shifts
  bool has_inner_shifts;        ///< that are no links to the boundary
};

LinkSurvey survey(const Stencil<double>& stencil);

/// `factor` times a stored star stencil. The shift of a first point counts as its link to the
/// boundary.
Lattice to_lattice(const Stencil<double>& stencil, double factor, bool has_inner_shifts);

/// The mean share of each direction in a point's diagonal.
std::array<double, 3> link_shares(const Lattice& a);

/// One red-black SOR sweep.
template <class T>
void sweep(const Lattice& a, const Vector<T>& b, Vector<T>& x, double weight, SweepOrder order);

/// A forward sweep that takes x as zero, whatever it holds.
template <class T>
void sweep_from_zero(const Lattice& a, const Vector<T>& b, Vector<T>& x, double weight);

/// r = b - A x
template <class T>
void residual(const Lattice& a, const Vector<T>& b, const Vector<T>& x, Vector<T>& r);

template <class T>
Products products(const Lattice& a, const Vector<T>& b, const Vector<T>& x, const Vector<T>& y);

}  // namespace terrace
