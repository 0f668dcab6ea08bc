#pragma once

#include <memory>
#include <terrace/kernels/grid/routes.hpp>
#include <terrace/kernels/vector.hpp>
#include <utility>

namespace terrace {

class Distribution;

namespace detail {
class RegionCopy;

/// The messages between two Distributions, or within one, for each Reach that has been asked for.
class CopyPlans {
 public:
  RegionCopy& of(const Distribution& from, const Distribution& to, const Reach& reach);

 private:
  std::vector<std::pair<Reach, std::shared_ptr<RegionCopy>>> plans_;
};
}  // namespace detail

/// A Partition as one rank sees it: the layout of its fields, and the way to fill their ghosts.
/// Ghosts only mirror owned entries, so a const field's may be written.
class Distribution {
 public:
  Distribution(Context context, Partition partition, const int (&user_axis)[3]);

  const Context& context() const { return context_; }
  const Partition& partition() const { return partition_; }
  /// Without any points on a rank that has no piece.
  const Layout& layout() const { return layout_; }
  /// Whether ghosts stand for other points, on any rank.
  bool has_seams() const { return has_seams_; }

  /// For the kernel that is launched next, which reads one layer of planes and rows. In a Batch the
  /// messages travel while it works.
  template <class T>
  void request_ghosts(const Vector<T>& field, const Reach& reach) const;

  /// At once, to any depth, and in one message for each neighbour.
  template <class T>
  void update_ghosts(const std::vector<Vector<T>>& fields, const Reach& reach) const;

  /// For fields of other types.
  detail::RegionCopy& ghost_copy(const Reach& reach) const;

 private:
  Context context_;
  Partition partition_;
  Layout layout_;
  bool has_seams_ = false;
  mutable detail::CopyPlans plans_;
};

/// Moves fields between two Distributions of one grid.
class Redistribution {
 public:
  Redistribution(std::shared_ptr<const Distribution> from, std::shared_ptr<const Distribution> to)
      : from_(std::move(from)), to_(std::move(to)) {}

  /// Fills the ghosts within `reach` too, which must have corners.
  template <class T>
  void copy(const std::vector<Vector<T>>& from, const std::vector<Vector<T>>& to,
            const Reach& reach = kNoGhosts);

 private:
  std::shared_ptr<const Distribution> from_, to_;
  detail::CopyPlans plans_;
};

}  // namespace terrace
