#pragma once

#include <cstdint>
#include <terrace/kernels/aggregation/cells.hpp>
#include <terrace/kernels/modes.hpp>
#include <terrace/kernels/products.hpp>
#include <terrace/kernels/traversal/lists.hpp>

namespace terrace {

/// A Lattice whose points have become cells of any number of nodes:
///
///     (A u)_p = sum over p's links of weight (u_p - u_to)  +  shift_p u_p
///
/// Links stay within a cell or cross one of its faces, so cells of one colour are independent.
/// Links to the boundary lead to node number `nodes`, which vectors keep as a ghost.
struct Network {
  struct Link {
    int to;
    float weight;
  };

  Context context;
  int dimension;
  detail::Cells cells;
  int nodes = 0;
  detail::List<int> first_node{};  ///< of each cell
  detail::List<int> first_link{};  ///< of each node
  detail::List<Link> links{};
  /// For each link, twice the direction of the lattice's links that it stands for, plus 1 if ahead.
  detail::List<std::uint8_t> sides{};
  detail::List<float> shifts{};
  detail::List<float> inverse_diagonal{};

  Index link_count() const { return links.size(); }
  Layout layout() const {
    Layout flat = Layout::flat(nodes);
    ++flat.storage;
    return flat;
  }
};

/// One SOR sweep: red cells and then black, and the nodes of each in turn.
template <class T>
void sweep(const Network& a, const Vector<T>& b, Vector<T>& x, double weight, SweepOrder order);

/// A forward sweep that takes x as zero, whatever it holds.
template <class T>
void sweep_from_zero(const Network& a, const Vector<T>& b, Vector<T>& x, double weight);

/// r = b - A x
template <class T>
void residual(const Network& a, const Vector<T>& b, const Vector<T>& x, Vector<T>& r);

template <class T>
Products products(const Network& a, const Vector<T>& b, const Vector<T>& x, const Vector<T>& y);

}  // namespace terrace
