// What the solves with hypre have in common.
#pragma once

#include <HYPRE_utilities.h>

namespace peers {

inline constexpr HYPRE_Int max_iterations = 200;

/// Must outlive every hypre object.
class HypreSession {
 public:
  HypreSession() { HYPRE_Init(); }
  HypreSession(HypreSession const&) = delete;
  HypreSession& operator=(HypreSession const&) = delete;
  ~HypreSession() { HYPRE_Finalize(); }
};

}  // namespace peers
