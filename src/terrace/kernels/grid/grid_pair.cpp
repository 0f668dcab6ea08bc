#include <terrace/kernels/grid/grid_pair.hpp>
#include <tuple>

namespace terrace {

struct GridPair::Gathering {
  Redistribution down, up;
  std::tuple<std::optional<Vector<float>>, std::optional<Vector<double>>> staging{};
};

GridPair::GridPair(const Grid& fine, const AxisFlags& axes, int components)
    : fine(fine),
      coarsens(axes),
      beside_fine(fine.coarsened(axes)),
      coarse(beside_fine.gathered(components)) {
  require(axes[0] || axes[1] || axes[2], "a transfer must coarsen at least one axis");
  const auto& near = beside_fine.distribution();
  const auto& far = coarse.distribution();
  if (near != far) gathering_ = std::make_shared<Gathering>(Gathering{{near, far}, {far, near}});
}

template <class T>
Vector<T>& GridPair::staging() const {
  auto& field = std::get<std::optional<Vector<T>>>(gathering_->staging);
  return field ? *field : field.emplace(zeros_like<T>(beside_fine));
}

template <class T>
const Vector<T>& GridPair::fetch(const Vector<T>& field, int depth) const {
  const Reach reach{{depth, depth, depth}, true};
  if (gathers()) {
    gathering_->up.copy<T>({field}, {staging<T>()}, reach);
    return staging<T>();
  }
  if (depth == 1) coarse.distribution()->request_ghosts(field, reach);
  if (depth > 1) coarse.distribution()->update_ghosts<T>({field}, reach);
  return field;
}

template <class T>
void GridPair::gather(const std::vector<Vector<T>>& from, const std::vector<Vector<T>>& to,
                      const Reach& reach) const {
  gathering_->down.copy(from, to, reach);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define TERRACE_INSTANTIATE(T)                                                                 \
  template Vector<T>& GridPair::staging() const;                                               \
  template const Vector<T>& GridPair::fetch(const Vector<T>&, int) const;                      \
  template void GridPair::gather(const std::vector<Vector<T>>&, const std::vector<Vector<T>>&, \
                                 const Reach&) const;
// NOLINTEND(bugprone-macro-parentheses)
TERRACE_INSTANTIATE(float)
TERRACE_INSTANTIATE(double)

}  // namespace terrace
