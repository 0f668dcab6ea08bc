#pragma once

// Smoothed aggregation for systems, whose coarse levels must hold several near-null vectors.

#include <terrace/kernels/sparse/aggregates.hpp>
#include <terrace/kernels/sparse/short_rows.hpp>

namespace terrace {

/// Near-null vectors, stored by rows, for nodes of `block` consecutive unknowns.
struct Modes {
  DeviceArray<const double> values;
  int count;
  int block;
};

/// From a Vector with a component for each.
Modes modes_from(const Vector<double>& vectors, int block);

/// For each unknown of a node, the vector that is 1 there in every node.
Modes constant_modes(const Context& context, int rows, int block);

/// Translations and rotations, for nodes with an unknown along each of two or three axes.
Vector<double> rigid_body_modes(const Vector<double>& coordinates);

struct ModalLevel {
  Prolongation prolongation;
  Modes coarse_modes;  ///< of the aggregates that this rank owns
};

/// Makes the modes orthonormal on each aggregate of nodes, and applies a Jacobi step of the given
/// weight. The pattern lists aggregates for each node, its own first. What would fall outside stays
/// in the node's own, so the range keeps the modes. A mode that an aggregate cannot tell from the
/// others gets a zero column.
ModalLevel smooth_modes(const SparseMatrix& a, const RowMeasures& measures, double weight,
                        const detail::ShortRows& pattern, const Aggregates& aggregates,
                        const Modes& modes);

}  // namespace terrace
