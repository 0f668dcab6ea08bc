#pragma once

#include <Kokkos_Core.hpp>

namespace terrace::app {

/// Runs Kokkos as its environment variables ask, without its advice on standard error.
class KokkosSession {
 public:
  KokkosSession() {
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
