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

}  // namespace terrace
