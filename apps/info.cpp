#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <terrace/kernels/context.hpp>
#include <terrace/kernels/memory.hpp>
#include <terrace/kernels/ranks/transport.hpp>

#ifdef TERRACE_HAS_HYPRE
#include <terrace/hypre/version.hpp>
#endif

#include "commands.hpp"
#include "launch.hpp"

namespace terrace::app {
namespace {

const char* message_route(const Communicator& ranks) {
  if (ranks.is_alone()) return "none";
  if (ranks.options().stage_on_host.value_or(!ranks.transport()->reads_device_memory())) {
    return "staged on the host";
  }
  return kRunsOnHost ? "direct" : "GPU-aware";
}

}  // namespace

ExitStatus show_info(const Context& context, bool json) {
  const Communicator& ranks = context.ranks();
  const auto threads = static_cast<int>(ranks.maximum(context.space().concurrency()));
  if (ranks.rank() != 0) return kDone;
  const nlohmann::ordered_json info = {
      {"version", TERRACE_VERSION},
      {"kokkos", fmt::format("{}.{}.{}", kKokkosVersion / 10000, kKokkosVersion / 100 % 100,
                             kKokkosVersion % 100)},
      {"kokkos_kernels", TERRACE_KOKKOS_KERNELS_VERSION},
#ifdef TERRACE_HAS_HYPRE
      {"hypre", hypre_version()},
#endif
      {"compiler", TERRACE_COMPILER},
      {"back_end", ExecutionSpace::name()},
      {"threads", threads},
      {"ranks", ranks.size()},
      {"mpi", mpi_library()},
      {"messages", message_route(ranks)},
      {"available_bytes", static_cast<long long>(std::min(available_bytes(), 1e18))}};
  if (json) {
    fmt::print("{}\n", info.dump());
    return kDone;
  }
  for (const auto& item : info.items()) {
    const auto& value = item.value();
    fmt::print("{:<16} {}\n", item.key(),
               value.is_string() ? value.get<std::string>() : value.dump());
  }
  return kDone;
}

}  // namespace terrace::app
