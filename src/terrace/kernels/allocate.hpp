#pragma once

#include <string>
#include <terrace/kernels/context.hpp>
#include <terrace/kernels/layout.hpp>
#include <terrace/kernels/memory.hpp>
#include <utility>

namespace terrace {

template <class T>
using DeviceArray = Kokkos::View<T*, MemorySpace>;

/// Untouched memory where kernels run, on large pages if it fills some. Throws an Error naming
/// `purpose` if there is too little.
template <class T>
DeviceArray<T> allocate(const Context& context, Index count, const char* purpose) {
  require_memory(static_cast<double>(count) * sizeof(T), purpose);
  const std::size_t bytes = count * sizeof(T);
  const DeviceArray<T> whole(Kokkos::view_alloc(context.space(), Kokkos::WithoutInitializing,
                                                std::string("terrace::array")),
                             count + large_page_slack(bytes) / sizeof(T));
  const Index start = static_cast<T*>(use_large_pages(whole.data(), bytes)) - whole.data();
  return Kokkos::subview(whole, std::make_pair(start, start + count));
}

}  // namespace terrace
