#pragma once

#include <terrace/kernels/ranks/exchange.hpp>
#include <terrace/kernels/traversal/lists.hpp>
#include <vector>

namespace terrace::detail {

/// Carries chosen entries of an array to chosen entries of arrays on other ranks, or on this one.
/// Every call flushes.
class ListCopy {
 public:
  /// The indices for each peer in turn.
  struct End {
    List<int> indices;
    std::vector<Peer> peers;
  };

  ListCopy(const Context& context, End out, End in);

  ListCopy reversed() const { return {context_, in_, out_}; }

  /// Where entry n stands for the range from `starts[n]` to `starts[n + 1]` of another array: the
  /// copy of those ranges.
  ListCopy of_ranges(const List<int>& from_starts, const List<int>& to_starts) const;
  /// Copies the lengths of such ranges.
  void run_lengths(const List<int>& from_starts, int* to_lengths);

  /// Entry n is at `n * stride`.
  template <class T>
  void start(const T* from, int stride = 1) {
    context_.flush();
    exchange_.start(sizeof(T), [&](void* buffer) {
      launch("terrace::list_copy::pack", out_,
             Pack<T>{out_.indices.data(), stride, from, static_cast<T*>(buffer)});
    });
  }
  template <class T>
  void finish(T* to, int stride = 1) {
    exchange_.finish([&](const void* buffer) {
      launch("terrace::list_copy::unpack", in_,
             Unpack<T>{in_.indices.data(), stride, static_cast<const T*>(buffer), to});
    });
  }
  template <class T>
  void run(const T* from, T* to, int stride = 1) {
    start(from, stride);
    finish(to, stride);
  }

  template <class T>
  struct Pack {
    const int* indices;
    Index stride;
    const T* from;
    T* buffer;
    KOKKOS_INLINE_FUNCTION void operator()(int n) const { buffer[n] = from[indices[n] * stride]; }
  };
  template <class T>
  struct Unpack {
    const int* indices;
    Index stride;
    const T* buffer;
    T* to;
    KOKKOS_INLINE_FUNCTION void operator()(int n) const { to[indices[n] * stride] = buffer[n]; }
  };

 private:
  template <class Kernel>
  void launch(const char* label, const End& end, const Kernel& kernel) const {
    const Index count = end.indices.size();
    for_each_item(context_, label, {static_cast<int>(count), count}, kernel);
  }

  Context context_;
  End out_, in_;
  Exchange exchange_;
};

}  // namespace terrace::detail
