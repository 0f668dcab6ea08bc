#include <terrace/kernels/aggregation/lattice_point.hpp>
#include <terrace/kernels/aggregation/rules.hpp>
#include <terrace/kernels/grid/stencil_products.hpp>
#include <terrace/kernels/traversal/launch.hpp>
#include <terrace/kernels/vector_ops.hpp>
#include <utility>

namespace terrace {
namespace {

using detail::Point;
using detail::Sums;
using detail::Tail;

// A stored star stencil, with the first link standing in for those of unused directions.
struct StarFields {
  const double* links[3];
  Index step[3];
  int first[3];  ///< the whole grid's first point, as this rank counts
  const double* shifts;
  int dimension;

  explicit StarFields(const Stencil<double>& a)
      : shifts(a.shifts->data()), dimension(a.grid.dimension()) {
    for (int m = 0; m < 3; ++m) {
      const Vector<double>& field = a.links[m < dimension ? m : 0];
      require_alike("a stencil's links", a, field, *a.shifts);
      links[m] = field.data();
      step[m] = detail::step_of(a.layout(), m < dimension ? m : 0);
      first[m] = -a.layout().start[detail::axis_of_link(m)];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION bool is_first(int m, const Point& p) const {
    return (m < dimension) & ((m == 0 ? p.k : m == 1 ? p.i : p.j) == first[m]);
  }
  KOKKOS_FORCEINLINE_FUNCTION double inner_shift(const Point& p) const {
    const double shift = shifts[p.index];
    return int{is_first(0, p)} + int{is_first(1, p)} + int{is_first(2, p)} > 0 ? 0 : shift;
  }
};

// A point that is first in several directions splits its shift like the links ahead of it.
void set_boundary_links(const StarFields& a, double factor, int m, Vector<float>& links) {
  Layout face = links.layout();
  if (face.size() == 0 || a.first[m] != 0) return;
  face.extent[detail::axis_of_link(m)] = 1;
  const double* stored = a.links[m] - a.step[m];
  float* ghosts = links.data() - a.step[m];
  detail::for_each_point<Tail::exact>(
      links.context(), "terrace::lattice::boundary_links", face, KOKKOS_LAMBDA(Point p) {
        const auto claim = [&](int n) {
          return a.is_first(n, p) ? factor * a.links[n][p.index] + detail::kNoLink : 0;
        };
        const double share = claim(m) / (claim(0) + claim(1) + claim(2));
        ghosts[p.index] =
            static_cast<float>(factor * (stored[p.index] + share * a.shifts[p.index]));
      });
}

template <class Operator>
Sums<3> launch_shares(const Operator& a, const Lattice& lattice) {
  return detail::reduce<3, Tail::padded>(
      lattice.context(), "terrace::lattice::shares", lattice.layout(), KOKKOS_LAMBDA(Point p) {
        const float inverse = 1 / (a.diagonal(p.index) + detail::kNoLink);
        const auto share = [&](int m) {
          return m < Operator::kDimension ? (a.ahead(m, p.index) + a.behind(m, p.index)) * inverse
                                          : 0;
        };
        return Sums<3>{{share(0), share(1), share(2)}};
      });
}

template <class Operator>
KOKKOS_FORCEINLINE_FUNCTION float step_length(const Operator& a, float weight, Index p) {
  const float diagonal = a.diagonal(p);
  const float length = weight / diagonal;
  return diagonal > detail::kNoLink ? length : 0;
}

template <class T, class Operator>
void launch_colour(const Operator& a, int parity, const T* b, float weight, Vector<T>& solution) {
  detail::update_colour(
      solution.context(), "terrace::lattice::colour", solution.layout(), parity, solution.data(),
      KOKKOS_LAMBDA(const T* x, Point p) {
        return x[p.index] + step_length(a, weight, p.index) * (b[p.index] - a.apply(x, p));
      });
}

template <class T, class Operator>
void launch_first_colour(const Operator& a, const T* b, float weight, Vector<T>& solution) {
  T* x = solution.data();
  const int* start = solution.layout().start;
  const int parity = (start[0] ^ start[1] ^ start[2]) & 1;
  detail::for_each_point<Tail::padded>(
      solution.context(), "terrace::lattice::first_colour", solution.layout(),
      KOKKOS_LAMBDA(Point p) {
        const T value = step_length(a, weight, p.index) * b[p.index];
        p.store(x, ((p.i ^ p.j ^ p.k) & 1) == parity ? value : T(0));
      });
}

template <class T>
void relax_colour(const Lattice& a, int parity, const Vector<T>& b, Vector<T>& x, double weight) {
  a.distribution->request_ghosts(x, kFaceGhosts);
  detail::visit_lattice(a, [&](const auto& point) {
    launch_colour(point, parity, b.data(), static_cast<float>(weight), x);
  });
}

template <class T>
void note_streams(const Lattice& a, const Vector<T>& b, const Vector<T>& x) {
  for (const auto& links : a.links) detail::note_streams(a.context(), links.data());
  detail::note_streams(a.context(), b.data(), x.data(), (a.shifts ? *a.shifts : a.links[0]).data());
}

template <class T, class Operator>
void launch_residual(const Operator& a, const T* b, const T* x, Vector<T>& r) {
  T* out = r.data();
  detail::for_each_point<Tail::padded>(
      r.context(), "terrace::lattice::residual", r.layout(),
      KOKKOS_LAMBDA(Point p) { p.store(out, b[p.index] - a.apply(x, p)); });
}

}  // namespace

Lattice::Lattice(std::shared_ptr<const Distribution> points, bool has_shifts)
    : distribution(std::move(points)) {
  const int dimension = distribution->partition().shape().dimension;
  for (int m = 0; m < dimension; ++m) links.push_back(zeros_like<float>(*distribution));
  if (has_shifts) shifts = zeros_like<float>(*distribution);
}

int Lattice::extent(int m) const { return layout().whole[detail::axis_of_link(m)]; }

std::vector<Vector<float>> Lattice::fields() const {
  std::vector<Vector<float>> all = links;
  if (shifts) all.push_back(*shifts);
  return all;
}

LinkSurvey survey(const Stencil<double>& stencil) {
  const StarFields a(stencil);
  share_links(stencil);
  const auto largest = detail::reduce<4, Tail::padded, Reduction::maximum>(
      stencil.context(), "terrace::lattice::survey", stencil.layout(), KOKKOS_LAMBDA(Point p) {
        const double shift = a.shifts[p.index];
        double links = 0;
        double lowest = shift;
        TERRACE_UNROLL
        for (int m = 0; m < 3; ++m) {
          const double ahead = a.links[m][p.index];
          const double behind = a.links[m][p.index - a.step[m]];
          links += m < a.dimension ? ahead + behind : 0;
          lowest = detail::smaller(lowest, detail::smaller(ahead, behind));
        }
        return Sums<4>{{shift + 2 * links, -(shift + links), -lowest, a.inner_shift(p)}};
      });
  return {largest[0], -largest[1], -largest[2], largest[3] > 0};
}

Lattice to_lattice(const Stencil<double>& stencil, double factor, bool has_inner_shifts) {
  const StarFields a(stencil);
  Lattice lattice(stencil.grid.distribution(), has_inner_shifts);
  for (int m = 0; m < a.dimension; ++m) {
    scale(factor, stencil.links[m], lattice.links[m]);
    set_boundary_links(a, factor, m, lattice.links[m]);
  }
  if (has_inner_shifts) {
    float* shifts = lattice.shifts->data();
    detail::for_each_point<Tail::padded>(
        stencil.context(), "terrace::lattice::shifts", stencil.layout(),
        KOKKOS_LAMBDA(Point p) { p.store(shifts, static_cast<float>(factor * a.inner_shift(p))); });
  }
  lattice.share_fields();
  return lattice;
}

std::array<double, 3> link_shares(const Lattice& a) {
  const auto sums =
      detail::visit_lattice(a, [&](const auto& point) { return launch_shares(point, a); });
  const auto points = static_cast<double>(global_size(a));
  return {sums[0] / points, sums[1] / points, sums[2] / points};
}

template <class T>
void sweep(const Lattice& a, const Vector<T>& b, Vector<T>& x, double weight, SweepOrder order) {
  require_alike("smoothing", a, b, x);
  const int first = order == SweepOrder::forward ? 0 : 1;
  relax_colour(a, first, b, x, weight);
  note_streams(a, b, x);
  relax_colour(a, 1 - first, b, x, weight);
}

template <class T>
void sweep_from_zero(const Lattice& a, const Vector<T>& b, Vector<T>& x, double weight) {
  require_alike("smoothing", a, b, x);
  detail::visit_lattice(a, [&](const auto& point) {
    launch_first_colour(point, b.data(), static_cast<float>(weight), x);
  });
  note_streams(a, b, x);
  relax_colour(a, 1, b, x, weight);
}

template <class T>
void residual(const Lattice& a, const Vector<T>& b, const Vector<T>& x, Vector<T>& r) {
  require_alike("residual", a, b, x, r);
  a.distribution->request_ghosts(x, kFaceGhosts);
  detail::visit_lattice(a,
                        [&](const auto& point) { launch_residual(point, b.data(), x.data(), r); });
}

template <class T>
Products products(const Lattice& a, const Vector<T>& b, const Vector<T>& x, const Vector<T>& y) {
  require_alike("products", a, b);
  a.distribution->request_ghosts(x, kFaceGhosts);
  return detail::visit_lattice(
      a, [&](const auto& point) { return detail::launch_products(point, b, x, y); });
}

#define TERRACE_INSTANTIATE(T)                                                            \
  template void sweep(const Lattice&, const Vector<T>&, Vector<T>&, double, SweepOrder);  \
  template void sweep_from_zero(const Lattice&, const Vector<T>&, Vector<T>&, double);    \
  template void residual(const Lattice&, const Vector<T>&, const Vector<T>&, Vector<T>&); \
  template Products products(const Lattice&, const Vector<T>&, const Vector<T>&, const Vector<T>&);
TERRACE_INSTANTIATE(float)
TERRACE_INSTANTIATE(double)

}  // namespace terrace
