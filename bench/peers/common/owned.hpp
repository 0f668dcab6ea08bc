// Scope-bound ownership of a C library's handle.
#pragma once

#include <type_traits>

namespace peers {

/// Calls `destroy` on the handle, which it passes by value (hypre) or by address (PETSc).
template <class Handle, auto destroy>
class Owned {
 public:
  Owned() = default;
  Owned(Owned const&) = delete;
  Owned(Owned&&) = delete;
  Owned& operator=(Owned const&) = delete;
  Owned& operator=(Owned&&) = delete;
  ~Owned() {
    if (handle_ == nullptr) {
      return;
    }
    if constexpr (std::is_invocable_v<decltype(destroy), Handle>) {
      destroy(handle_);
    } else {
      destroy(&handle_);
    }
  }

  [[nodiscard]] Handle get() const { return handle_; }
  /// Where the library's create function writes the handle.
  Handle* out() { return &handle_; }

 private:
  Handle handle_ = nullptr;
};

}  // namespace peers
