#pragma once

#include <cstdint>
#include <memory>
#include <terrace/kernels/aggregation/seams.hpp>
#include <terrace/kernels/modes.hpp>
#include <terrace/kernels/products.hpp>
#include <terrace/kernels/traversal/lists.hpp>

namespace terrace {

/// A Lattice whose points have become cells of any number of nodes:
///
///     (A u)_p = sum over p's links of weight (u_p - u_to)  +  shift_p u_p
///
/// Links stay within a cell or cross one of its faces, so cells of one colour are independent.
/// Links to the boundary lead to node number `nodes`, which vectors keep as a ghost. The nodes of
/// other ranks' cells follow it. Sweeps need a partition whose cuts are even.
struct Network {
  struct Link {
    int to;
    float weight;
  };

  Context context;
  int dimension;
  std::shared_ptr<const Partition> partition;  ///< of the cells
  detail::Cells cells;
  std::shared_ptr<detail::Seams> seams{};  ///< null if one rank has all cells
  int nodes = 0;
  int ghost_nodes = 0;
  /// On all ranks together.
  Index all_nodes = 0, all_links = 0;
  detail::List<int> first_node;    ///< of each cell number
  detail::List<int> first_link{};  ///< of each node
  detail::List<Link> links{};
  /// For each link, twice the direction of the lattice's links that it stands for, plus 1 if ahead.
  detail::List<std::uint8_t> sides{};
  detail::List<float> shifts{};
  detail::List<float> inverse_diagonal{};

  /// With no nodes yet. The next three functions build it, in their order.
  Network(const Context& context, Partition cell_partition);
  /// Once `first_node` holds the number of nodes in each of this rank's cells.
  void number_nodes(const Reach& ghost_cells);
  void allocate_rows();
  /// Once `first_link` holds the number of each node's links.
  void allocate_links();

  Index link_count() const { return all_links; }
  Layout layout() const {
    Layout flat = Layout::flat(nodes);
    flat.storage += 1 + ghost_nodes;
    return flat;
  }
};

/// Before a kernel that reads other ranks' nodes. Ghosts only mirror those, so x may be const.
template <class T>
void update_ghosts(const Network& a, const Vector<T>& x) {
  if (a.seams) a.seams->nodes.run(x.data(), const_cast<T*>(x.data()));
}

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
