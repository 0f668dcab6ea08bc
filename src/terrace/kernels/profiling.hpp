#pragma once

#include <chrono>

namespace terrace {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// A region for Kokkos Tools, which costs nothing unless one is loaded.
class ProfileRegion {
 public:
  /// A number, unless it is negative, is appended to the label.
  explicit ProfileRegion(const char* label, int number = -1);
  ~ProfileRegion();
  ProfileRegion(const ProfileRegion&) = delete;
  ProfileRegion& operator=(const ProfileRegion&) = delete;

 private:
  bool is_open_;
};

}  // namespace terrace
