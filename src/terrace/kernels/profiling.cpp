#include <Kokkos_Core.hpp>
#include <string>
#include <terrace/kernels/profiling.hpp>

namespace terrace {

ProfileRegion::ProfileRegion(const char* label, int number)
    : is_open_(Kokkos::Profiling::profileLibraryLoaded()) {
  if (is_open_) Kokkos::Profiling::pushRegion(label + (number < 0 ? "" : std::to_string(number)));
}

ProfileRegion::~ProfileRegion() {
  if (is_open_) Kokkos::Profiling::popRegion();
}

}  // namespace terrace
