#pragma once

// Between the edges of a mesh and its nodes, for lowest-order edge elements.

#include <terrace/kernels/sparse/prolongation.hpp>

namespace terrace {

/// Maps a potential and a vector field on the nodes to the edges: G potential + Pi field, where Pi
/// takes an edge's vector times the mean of the field at its ends. A nodal Vector has the potential
/// as its first component, and then one for each axis. A rank owns the edges of its rows of the
/// gradient, and the nodes of its columns.
class EdgeTransfer {
 public:
  /// Leaves out the edges at which `eliminated` is not zero. Throws unless each row of the gradient
  /// holds 1 and -1, or nothing, and the coordinates fit it.
  EdgeTransfer(const SparseMatrix& gradient, const Vector<double>& coordinates,
               const Vector<double>& eliminated);

  const Context& context() const { return nodes_.context(); }
  int axes() const { return axes_; }
  Layout nodal_layout() const { return Layout::flat(nodes_.own()).with_components(1 + axes_); }

  /// nodal = [G Pi]^T edges
  template <class T>
  void restrict_residual(const Vector<T>& edges, Vector<double>& nodal) const;

  /// edges += factor [G Pi] nodal
  template <class T>
  void add_correction(double factor, const Vector<double>& nodal, Vector<T>& edges) const;

  /// G, and the mean of an edge's two ends.
  const Prolongation& difference() const { return difference_; }
  Prolongation mean() const;

  /// The entries of A, each times half the product of the vectors of its two edges. Its Galerkin
  /// product with `mean` is half the sum of the diagonal blocks of Pi^T A Pi.
  SparseMatrix weighted_by_directions(const SparseMatrix& a) const;

  /// Positive at the ends of the eliminated edges, and 0 elsewhere.
  const Vector<double>& fixed_nodes() const { return fixed_nodes_; }

  struct Edge {
    int tail, head;   ///< local numbers, both 0 for an edge that is left out
    float vector[3];  ///< relative to the longest
  };

 private:
  Halo nodes_;
  int axes_;
  Vector<double> fixed_nodes_;
  DeviceArray<const Edge> edges_;
  Prolongation difference_;
};

}  // namespace terrace
