#pragma once

#include <Kokkos_Core.hpp>
#include <set>
#include <string>
#include <vector>

namespace terrace::test {

/// Records, while it lives, what a Kokkos tool would see.
class KokkosTool {
 public:
  KokkosTool() {
    active_ = this;
    listen([](const char* label, uint32_t, uint64_t*) { active_->kernels.insert(label); },
           [](Kokkos_Profiling_SpaceHandle, const char* label, const void*, uint64_t) {
             active_->allocations.emplace_back(label);
           },
           [](const char* label) { active_->regions.insert(label); });
  }
  ~KokkosTool() { listen(nullptr, nullptr, nullptr); }
  KokkosTool(const KokkosTool&) = delete;
  KokkosTool& operator=(const KokkosTool&) = delete;

  std::set<std::string> kernels, regions;
  std::vector<std::string> allocations;

 private:
  static void listen(Kokkos_Profiling_beginFunction on_kernel,
                     Kokkos_Profiling_allocateDataFunction on_allocation,
                     Kokkos_Profiling_pushFunction on_region) {
    namespace tools = Kokkos::Tools::Experimental;
    tools::set_begin_parallel_for_callback(on_kernel);
    tools::set_begin_parallel_reduce_callback(on_kernel);
    tools::set_allocate_data_callback(on_allocation);
    tools::set_push_region_callback(on_region);
  }

  static inline KokkosTool* active_ = nullptr;
};

}  // namespace terrace::test
