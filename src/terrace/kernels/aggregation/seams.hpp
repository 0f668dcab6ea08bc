#pragma once

// What ties a Network's cells to those of other ranks.

#include <terrace/kernels/aggregation/cells.hpp>
#include <terrace/kernels/aggregation/list_copy.hpp>
#include <terrace/kernels/grid/routes.hpp>

namespace terrace::detail {

/// A rank's piece, with room for ghosts.
Cells cells_of(const Partition& partition, int rank);

/// Of arrays with an entry for each cell number. It fills what `find_routes` says.
ListCopy cell_copy(const Context& context, const Partition& from, const Partition& to,
                   const Reach& reach);

struct Seams {
  /// These fill the ghosts of arrays by cell and by node.
  ListCopy cells, nodes;
  /// The cells that lie at a seam, in rising order, and a flag for each of this rank's cells.
  List<int> border;
  int red_border;
  List<bool> is_border;

  /// `cell_ghosts` has brought the ghosts' counts, from which `first_node` was made.
  Seams(const Context& context, const Partition& partition, ListCopy cell_ghosts,
        const List<int>& first_node);
};

}  // namespace terrace::detail
