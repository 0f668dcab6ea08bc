#include <terrace/kernels/grid/pack.hpp>
#include <terrace/kernels/traversal/launch.hpp>

namespace terrace {
namespace {

struct Strides {
  Index plane, row, column, component;

  KOKKOS_FORCEINLINE_FUNCTION Index operator()(const detail::Point& p) const {
    return p.i * plane + p.j * row + p.k * column;
  }
};

Strides field_strides(const Grid& grid) {
  return {grid.layout().stride[0], grid.layout().stride[1], 1, grid.layout().storage};
}

Strides packed_strides(const Grid& grid, int components) {
  Index strides[3] = {components, components, components};
  for (int axis = 0; axis < 3; ++axis) {
    for (int other = 0; other < 3; ++other) {
      if (grid.user_axis(other) > grid.user_axis(axis))
        strides[axis] *= grid.layout().extent[other];
    }
  }
  return {strides[0], strides[1], strides[2], 1};
}

template <class T>
void copy_strided(const Grid& grid, int components, const T* from, Strides source, T* to,
                  Strides target) {
  for (int n = 0; n < components; ++n, from += source.component, to += target.component) {
    detail::for_each_point<detail::Tail::exact>(
        grid.context(), "terrace::grid::pack", grid.layout(),
        KOKKOS_LAMBDA(detail::Point p) { to[target(p)] = from[source(p)]; });
  }
  grid.context().flush();
}

template <class T>
void pack_into(const Grid& grid, const Vector<T>& field, T* packed) {
  const int count = field.layout().components;
  copy_strided(grid, count, field.data(), field_strides(grid), packed, packed_strides(grid, count));
}

template <class T>
void unpack_from(const Grid& grid, const T* packed, Vector<T>& field) {
  const int count = field.layout().components;
  copy_strided(grid, count, packed, packed_strides(grid, count), field.data(), field_strides(grid));
}

std::string subject(const Grid& grid) {
  return (grid.context().ranks().is_alone() ? "a grid of " : "this rank's part of a grid of ") +
         grid.shape();
}

template <class T>
void require_packed(const Grid& grid, const Vector<T>& field, const Vector<T>& packed) {
  require_alike("a grid's field", grid, field.component(0));
  require(packed.layout() == Layout::flat(field.size()), subject(grid), " needs a flat array of ",
          field.size(), " entries, not ", packed.layout());
  require(packed.context() == grid.context(), "the array belongs to another Context than the grid");
}

template <class T>
using HostArray = Kokkos::View<T*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;

}  // namespace

template <class T>
void pack(const Grid& grid, const Vector<T>& field, Vector<T>& packed) {
  require_packed(grid, field, packed);
  pack_into(grid, field, packed.data());
}

template <class T>
void unpack(const Grid& grid, const Vector<T>& packed, Vector<T>& field) {
  require_packed(grid, field, packed);
  unpack_from(grid, packed.data(), field);
}

template <class T>
std::vector<T> to_host(const Grid& grid, const Vector<T>& field) {
  require_alike("to_host", grid, field.component(0));
  std::vector<T> values(field.size());
  const HostArray<T> host(values.data(), values.size());
  const auto staged = Kokkos::create_mirror_view(MemorySpace(), host);
  pack_into(grid, field, staged.data());
  if (staged.data() != host.data()) Kokkos::deep_copy(grid.context().space(), host, staged);
  grid.context().fence();
  return values;
}

template <class T>
Vector<T> from_host(const Grid& grid, const std::vector<T>& values, int components) {
  require(static_cast<Index>(values.size()) == grid.size() * components, subject(grid), " needs ",
          grid.size() * components, " values, not ", values.size());
  const auto staged = Kokkos::create_mirror_view_and_copy(
      MemorySpace(), HostArray<const T>(values.data(), values.size()));
  Vector<T> field = zeros_like<T>(grid, components);
  unpack_from<T>(grid, staged.data(), field);
  grid.context().fence();
  return field;
}

#define TERRACE_INSTANTIATE(T)                                     \
  template void pack(const Grid&, const Vector<T>&, Vector<T>&);   \
  template void unpack(const Grid&, const Vector<T>&, Vector<T>&); \
  template std::vector<T> to_host(const Grid&, const Vector<T>&);  \
  template Vector<T> from_host(const Grid&, const std::vector<T>&, int);
TERRACE_INSTANTIATE(float)
TERRACE_INSTANTIATE(double)

}  // namespace terrace
