#pragma once

// Between a grid's fields and plain arrays: no ghosts, axes in the caller's order, the last one
// contiguous. The components of a point lie side by side. An array holds this rank's `own_part`.

#include <terrace/kernels/grid/grid.hpp>
#include <vector>

namespace terrace {

/// `packed` is a flat Vector of `field.size()` entries, which may wrap an application's View.
template <class T>
void pack(const Grid& grid, const Vector<T>& field, Vector<T>& packed);
template <class T>
void unpack(const Grid& grid, const Vector<T>& packed, Vector<T>& field);

template <class T>
std::vector<T> to_host(const Grid& grid, const Vector<T>& field);
template <class T>
Vector<T> from_host(const Grid& grid, const std::vector<T>& values, int components = 1);

}  // namespace terrace
