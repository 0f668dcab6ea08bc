#pragma once

// Loops that are unrolled before optimization begins, so that their indices are constants from the
// compiler's first pass on.

#include <terrace/kernels/portability.hpp>
#include <utility>

namespace terrace {
namespace detail {

template <class Body, int... N>
TERRACE_FLAT_FUNCTION void unroll(const Body& body, std::integer_sequence<int, N...>) {
  (body(N), ...);
}

template <int Pair, int Row = 0>
inline constexpr int kRowOfPair =
    Pair <= Row ? Row : kRowOfPair<(Pair > Row ? Pair - Row - 1 : 0), (Pair > Row ? Row + 1 : 0)>;
template <int Row>
inline constexpr int kRowOfPair<0, Row> = Row;

template <class Body, int... N>
TERRACE_FLAT_FUNCTION void unroll_pairs(const Body& body, std::integer_sequence<int, N...>) {
  (body(N, kRowOfPair<N>, N - kRowOfPair<N> * (kRowOfPair<N> + 1) / 2), ...);
}

}  // namespace detail

/// Calls `body(n)` for n from 0 to Count - 1.
template <int Count, class Body>
TERRACE_FLAT_FUNCTION void unrolled(const Body& body) {
  detail::unroll(body, std::make_integer_sequence<int, Count>());
}

/// Calls `body(n, i, j)` for 0 <= j <= i < Count, where n counts the calls.
template <int Count, class Body>
TERRACE_FLAT_FUNCTION void unrolled_pairs(const Body& body) {
  detail::unroll_pairs(body, std::make_integer_sequence<int, Count*(Count + 1) / 2>());
}

}  // namespace terrace
