#pragma once

#include <memory>
#include <terrace/kernels/layout.hpp>
#include <terrace/kernels/memory.hpp>

namespace terrace {

/// Untouched host memory for plain values, on large pages if it fills some. It needs no Kokkos.
template <class T>
class HostArray {
 public:
  HostArray() = default;
  explicit HostArray(Index size)
      : size_(size),
        whole_(new T[size + large_page_slack(size * sizeof(T)) / sizeof(T)]),
        data_(static_cast<T*>(use_large_pages(whole_.get(), size * sizeof(T)))) {}

  Index size() const { return size_; }
  T* data() const { return data_; }
  T* begin() const { return data_; }
  T* end() const { return data_ + size_; }
  T& operator[](Index n) const { return data_[n]; }

  /// Forgets all but the first `size` values.
  void truncate(Index size) { size_ = size; }

 private:
  Index size_ = 0;
  std::unique_ptr<T[]> whole_;
  T* data_ = nullptr;
};

}  // namespace terrace
