#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <terrace/kernels/context.hpp>
#include <terrace/kernels/memory.hpp>

#ifdef TERRACE_HAS_HYPRE
#include <terrace/hypre/version.hpp>
#endif

#include "commands.hpp"
#include "kokkos_session.hpp"

namespace terrace::app {

ExitStatus show_info(bool json) {
  const KokkosSession session;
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
      {"threads", Context().space().concurrency()},
      {"ranks", 1},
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
