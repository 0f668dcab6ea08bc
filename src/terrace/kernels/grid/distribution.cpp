#include <terrace/kernels/grid/distribution.hpp>
#include <terrace/kernels/grid/region_copy.hpp>

namespace terrace {

detail::RegionCopy& detail::CopyPlans::of(const Distribution& from, const Distribution& to,
                                          const Reach& reach) {
  for (const auto& [known, plan] : plans_) {
    if (known == reach) return *plan;
  }
  const Routes routes =
      find_routes(from.partition(), to.partition(), from.context().ranks().rank(), reach);
  plans_.emplace_back(
      reach, std::make_shared<RegionCopy>(from.context(), routes, from.layout(), to.layout()));
  return *plans_.back().second;
}

Distribution::Distribution(Context context, Partition partition, const int (&user_axis)[3])
    : context_(std::move(context)), partition_(std::move(partition)) {
  const GridShape& shape = partition_.shape();
  const Piece* piece = partition_.piece_of(context_.ranks().rank());
  const Region own = piece != nullptr ? piece->region : Region{};
  layout_ = Layout::ghosted(shape.dimension, {own.extent(0), own.extent(1), own.extent(2)},
                            user_axis, partition_.is_split());
  for (int axis = 0; axis < 3; ++axis) {
    layout_.periodic[axis] = shape.periodic[axis];
    layout_.whole[axis] = shape.extent[axis];
    layout_.start[axis] = own.begin[axis];
    has_seams_ |= shape.periodic[axis] || partition_.is_split()[axis];
  }
}

detail::RegionCopy& Distribution::ghost_copy(const Reach& reach) const {
  return plans_.of(*this, *this, reach);
}

template <class T>
void Distribution::request_ghosts(const Vector<T>& field, const Reach& reach) const {
  if (has_seams_)
    context_.pipeline().update_ghosts(context_, {&ghost_copy(reach), detail::raw(field)});
}

template <class T>
void Distribution::update_ghosts(const std::vector<Vector<T>>& fields, const Reach& reach) const {
  if (has_seams_) ghost_copy(reach).run(detail::raw(fields), detail::raw(fields));
}

template <class T>
void Redistribution::copy(const std::vector<Vector<T>>& from, const std::vector<Vector<T>>& to,
                          const Reach& reach) {
  plans_.of(*from_, *to_, reach).run(detail::raw(from), detail::raw(to));
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define TERRACE_INSTANTIATE(T)                                                                     \
  template void Distribution::request_ghosts(const Vector<T>&, const Reach&) const;                \
  template void Distribution::update_ghosts(const std::vector<Vector<T>>&, const Reach&) const;    \
  template void Redistribution::copy(const std::vector<Vector<T>>&, const std::vector<Vector<T>>&, \
                                     const Reach&);
// NOLINTEND(bugprone-macro-parentheses)
TERRACE_INSTANTIATE(float)
TERRACE_INSTANTIATE(double)

}  // namespace terrace
