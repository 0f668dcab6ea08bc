#pragma once

#include <string>
#include <terrace/kernels/context.hpp>
#include <vector>

namespace terrace {

/// A copy of a host table where kernels can read it.
template <class T>
Kokkos::View<T*, MemorySpace> upload(const Context& context, const std::string& label,
                                     const std::vector<T>& table) {
  Kokkos::View<T*, MemorySpace> view(
      Kokkos::view_alloc(context.space(), Kokkos::WithoutInitializing, label), table.size());
  Kokkos::deep_copy(context.space(), view,
                    Kokkos::View<const T*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>(
                        table.data(), table.size()));
  context.space().fence();
  return view;
}

/// A copy on the host of a contiguous View.
template <class View>
auto download(const Context& context, const View& view) {
  using T = typename View::non_const_value_type;
  std::vector<T> table(view.extent(0));
  context.flush();
  Kokkos::deep_copy(
      context.space(),
      Kokkos::View<T*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>(table.data(), table.size()),
      view);
  context.fence();
  return table;
}

}  // namespace terrace
