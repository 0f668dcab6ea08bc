#pragma once

#include <Kokkos_Core.hpp>
#include <cstdlib>
#include <optional>
#include <string>

namespace terrace::app {

/// Runs Kokkos as its environment variables ask, without its advice on standard error.
class KokkosSession {
 public:
  /// `threads` applies unless the environment gives a number.
  explicit KokkosSession(std::optional<int> threads) {
    if (threads && std::getenv("OMP_NUM_THREADS") == nullptr) {
      setenv("KOKKOS_NUM_THREADS", std::to_string(*threads).c_str(), /*overwrite=*/0);
    }
    char name[] = "terrace";
    char quiet[] = "--kokkos-disable-warnings";
    char* arguments[] = {name, quiet, nullptr};
    int count = 2;
    Kokkos::initialize(count, arguments);
  }
  ~KokkosSession() { Kokkos::finalize(); }
  KokkosSession(const KokkosSession&) = delete;
  KokkosSession& operator=(const KokkosSession&) = delete;
};

}  // namespace terrace::app
