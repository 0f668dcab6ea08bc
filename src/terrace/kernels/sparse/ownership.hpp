#pragma once

#include <memory>
#include <terrace/kernels/ranks/communicator.hpp>
#include <vector>

namespace terrace {

/// Consecutive ranges of global numbers, one for each rank in turn. Copies share the table.
class Ownership {
 public:
  /// This rank has `own` numbers, and the first of all is `base`. All ranks call it together.
  Ownership(const Communicator& ranks, int own, Index base = 0);

  /// The first number on this rank, and how many it has.
  Index first() const { return start(rank_); }
  int size() const { return static_cast<int>(start(rank_ + 1) - first()); }
  bool holds(Index number) const { return number >= first() && number < start(rank_ + 1); }

  Index base() const { return starts_->front(); }
  Index total() const { return starts_->back() - base(); }
  /// Where a rank's range begins, and that of the rank before ends.
  Index start(int rank) const { return (*starts_)[rank]; }
  int owner(Index number) const;

  /// With `width` numbers in place of each.
  Ownership scaled(int width) const;
  /// With neighbouring ranges joined until each has at least `least` numbers, or there is but one.
  Ownership gathered(Index least) const;

  bool operator==(const Ownership& other) const { return *starts_ == *other.starts_; }

 private:
  Ownership(int rank, std::vector<Index> starts);

  int rank_;
  std::shared_ptr<const std::vector<Index>> starts_;
};

}  // namespace terrace
