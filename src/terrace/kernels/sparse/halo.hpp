#pragma once

#include <memory>
#include <terrace/kernels/allocate.hpp>
#include <terrace/kernels/sparse/ownership.hpp>
#include <vector>

namespace terrace {

namespace detail {
class Exchange;
}

/// Tells kernels the global number of each local one.
struct GlobalNumbers {
  Index first;
  int own;
  int below;  ///< how many ghosts belong to lower ranks
  const Index* ghosts;

  KOKKOS_FORCEINLINE_FUNCTION Index operator()(int j) const {
    return j < own ? first + j : ghosts[j - own];
  }
  KOKKOS_FORCEINLINE_FUNCTION bool is_below(int j) const {
    return static_cast<unsigned>(j - own) < static_cast<unsigned>(below);
  }
  /// Rises with the global number.
  KOKKOS_FORCEINLINE_FUNCTION int place(int j) const { return is_below(j) ? j - own - below : j; }
  KOKKOS_FORCEINLINE_FUNCTION int at_place(int place) const {
    return place < 0 ? place + own + below : place;
  }
};

/// The items that a rank reads, such as the columns of its rows. Local numbers count its own and
/// then its ghosts, which are copies of other ranks' items. halo_exchange.hpp moves their values.
/// Copies share the tables and the buffers.
class Halo {
 public:
  /// Without ghosts on any rank.
  Halo(const Context& context, Ownership ownership);
  /// The global numbers of the ghosts must rise. All ranks call it together.
  Halo(const Context& context, Ownership ownership, std::vector<Index> ghosts);

  const Context& context() const;
  const Ownership& ownership() const;
  const std::vector<Index>& ghosts() const;

  int own() const { return ownership().size(); }
  int ghost_count() const { return static_cast<int>(ghosts().size()); }
  int size() const { return own() + ghost_count(); }
  /// Whether this rank neither has ghosts nor owns any.
  bool is_empty() const { return ghost_count() == 0 && copies().total == 0; }

  Index global(int j) const { return j < own() ? ownership().first() + j : ghosts()[j - own()]; }
  GlobalNumbers numbers() const;

  /// The ghosts that other ranks have of this rank's items, in the order of the messages.
  struct Copies {
    int total;
    const int* originals;  ///< of each copy
    int item_count;
    const int* items;    ///< that have copies
    const int* starts;   ///< of each such item's part of `by_item`
    const int* by_item;  ///< the copies
  };
  const Copies& copies() const;

  detail::Exchange& to_ghosts() const;
  detail::Exchange& to_owners() const;
  /// Room for `item_bytes` for each local number, which lasts until the next call.
  void* scratch(std::size_t item_bytes) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace terrace
