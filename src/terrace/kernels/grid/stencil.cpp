#include <cmath>
#include <terrace/kernels/grid/stencil.hpp>
#include <terrace/kernels/grid/stencil_point.hpp>
#include <terrace/kernels/traversal/launch.hpp>
#include <terrace/kernels/vector_ops.hpp>

namespace terrace {
namespace {

using detail::Point;
using detail::Tail;

template <class T>
void add_constant(const Vector<T>& x, T value, Vector<T>& sum) {
  const T* in = x.data();
  T* out = sum.data();
  detail::for_each_point<Tail::padded>(
      x.context(), "terrace::stencil::add_link", x.layout(),
      KOKKOS_LAMBDA(Point p) { p.store(out, in[p.index] + value); });
}

// What a constant stencil leaves to the shifts when its links are stored.
template <class T>
void add_constant_shifts(const Vector<T>& x, T factor, const Stencil<T>& stencil, Vector<T>& sum) {
  const detail::ConstantCoefficients<T> constant(stencil);
  const int* start = x.layout().start;
  const int first_i = -start[0], first_j = -start[1], first_k = -start[2];
  const T* in = x.data();
  T* out = sum.data();
  detail::for_each_point<Tail::padded>(
      x.context(), "terrace::stencil::add_shift", x.layout(), KOKKOS_LAMBDA(Point p) {
        const T behind = (p.i == first_i ? constant.weight[0] : 0) +
                         (p.j == first_j ? constant.weight[1] : 0) +
                         (p.k == first_k ? constant.weight[2] : 0);
        p.store(out, in[p.index] + factor * (constant.shift(p) + behind));
      });
}

// Links have entries in their ghosts too.
template <class T>
void add_links(const Vector<T>& a, double factor, const Vector<T>& b, Vector<T>& sum) {
  const auto whole = [](const Vector<T>& link) { return Vector<T>(link.context(), link.view()); };
  Vector<T> result = whole(sum);
  add(1.0, whole(a), factor, whole(b), result);
}

}  // namespace

const std::vector<Displacement>& forward_offsets(int dimension, StencilShape shape) {
  static const auto lists = [] {
    const std::vector<Displacement> boxes[] = {{{0, 0, 1}},
                                               {{0, 0, 1}, {1, 0, 0}, {1, 0, -1}, {1, 0, 1}},
                                               {{0, 0, 1},
                                                {1, 0, 0},
                                                {0, 1, 0},
                                                {1, 0, -1},
                                                {1, 0, 1},
                                                {0, 1, -1},
                                                {0, 1, 1},
                                                {1, -1, 0},
                                                {1, 1, 0},
                                                {1, -1, -1},
                                                {1, -1, 1},
                                                {1, 1, -1},
                                                {1, 1, 1}}};
    const int counts[3][3] = {{1, 1, 1}, {2, 3, 4}, {3, 9, 13}};
    std::array<std::array<std::vector<Displacement>, 3>, 3> prefixes;
    for (int d = 0; d < 3; ++d) {
      for (int s = 0; s < 3; ++s) {
        prefixes[d][s].assign(boxes[d].begin(), boxes[d].begin() + counts[d][s]);
      }
    }
    return prefixes;
  }();
  return lists[dimension - 1][static_cast<int>(shape)];
}

template <class T>
StencilShape Stencil<T>::shape() const {
  for (const StencilShape shape : {StencilShape::star, StencilShape::simplex}) {
    if (links.size() <= forward_offsets(grid.dimension(), shape).size()) return shape;
  }
  return StencilShape::box;
}

template <class T>
Stencil<T> Stencil<T>::stored(const Grid& grid, StencilShape shape) {
  Stencil stencil{grid};
  const std::size_t count = forward_offsets(grid.dimension(), shape).size();
  while (stencil.links.size() < count) stencil.links.push_back(zeros_like<T>(grid));
  stencil.shifts = zeros_like<T>(grid);
  return stencil;
}

Stencil<double> laplacian(const Grid& grid, double diffusion, double reaction) {
  grid.require_zero_boundary("laplacian");
  require(std::isfinite(reaction), "the reaction must be finite, not ", reaction);
  Stencil<double> stencil{grid, {}, reaction};
  for (int axis = 0; axis < 3; ++axis) {
    if (!grid.uses(axis)) continue;
    const double weight = diffusion / grid.spacing(axis) / grid.spacing(axis);
    require(weight > 0 && std::isnormal(weight),
            "diffusion / spacing^2 must be positive and finite, not ", weight);
    stencil.weights[axis] = weight;
  }
  return stencil;
}

Stencil<double> rediscretized(const Stencil<double>& fine, const Grid& coarse) {
  Stencil<double> stencil{coarse, fine.weights, fine.shift};
  for (int axis = 0; axis < 3; ++axis) {
    const double ratio = coarse.spacing(axis) / fine.grid.spacing(axis);
    for (double& weight : stencil.weights) weight *= ratio;
    stencil.weights[axis] /= ratio * ratio;
    stencil.shift *= ratio;
  }
  return stencil;
}

template <class Out>
Stencil<Out> scaled(const Stencil<double>& stencil, double factor) {
  const auto scaled_field = [factor](const Vector<double>& field) {
    Vector<Out> result = zeros_like<Out>(field);
    scale(factor, field, result);
    return result;
  };
  Stencil<Out> result{stencil.grid, stencil.weights, factor * stencil.shift};
  for (double& weight : result.weights) weight *= factor;
  for (const auto& link : stencil.links) result.links.push_back(scaled_field(link));
  if (stencil.shifts) result.shifts = scaled_field(*stencil.shifts);
  share_links(result);
  return result;
}

template <class T>
void add(const Stencil<T>& a, double factor, const Stencil<T>& b, Stencil<T>& sum) {
  require_alike("adding stencils", a, b, sum);
  require(a.is_stored() && sum.links.size() == a.links.size() && b.links.size() <= a.links.size(),
          "adding stencils: the first and the sum must be stored, and hold the second's shape");
  require(a.shifts && sum.shifts, "adding stencils: stored stencils need shifts");
  if (b.shifts) require_distinct("adding stencils", *b.shifts, *sum.shifts);
  const Batch batch(a.context());
  for (int m = 0; m < static_cast<int>(a.links.size()); ++m) {
    if (m < static_cast<int>(b.links.size())) {
      add_links(a.links[m], factor, b.links[m], sum.links[m]);
    } else if (!b.is_stored() && m < a.grid.dimension()) {
      add_constant(a.links[m], static_cast<T>(factor * b.weights[detail::axis_of_link(m)]),
                   sum.links[m]);
    } else {
      add_links(a.links[m], 0, a.links[m], sum.links[m]);
    }
  }
  add_constant_shifts(*a.shifts, static_cast<T>(b.is_stored() ? 0 : factor), b, *sum.shifts);
  if (b.shifts) add(1.0, *sum.shifts, factor, *b.shifts, *sum.shifts);
  if (!b.is_stored()) share_links(sum);
}

#define TERRACE_INSTANTIATE(T)                                \
  template struct Stencil<T>;                                 \
  template Stencil<T> scaled(const Stencil<double>&, double); \
  template void add(const Stencil<T>&, double, const Stencil<T>&, Stencil<T>&);
TERRACE_INSTANTIATE(float)
TERRACE_INSTANTIATE(double)

}  // namespace terrace
