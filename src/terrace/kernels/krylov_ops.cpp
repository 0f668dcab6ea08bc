#include <algorithm>
#include <terrace/kernels/krylov_ops.hpp>
#include <terrace/kernels/traversal/launch.hpp>

namespace terrace {
namespace {

using detail::for_each_point;
using detail::Point;
using detail::reduce;
using detail::Sums;
using detail::Tail;

constexpr int kGroup = 4;

// The vectors of a basis that one pass takes. A short group repeats its last, which is in cache.
struct Group {
  const double* vectors[kGroup];
  int size;
};

Group group_at(const std::vector<Vector<double>>& basis, int first, int count,
               const Vector<double>& model) {
  Group group{{}, std::min(kGroup, count - first)};
  for (int n = 0; n < kGroup; ++n) {
    const Vector<double>& member = basis.at(first + std::min(n, group.size - 1));
    require_alike("a Krylov basis", model, member);
    group.vectors[n] = member.data();
  }
  return group;
}

}  // namespace

double blend_and_square(double a, const Vector<double>& x, double b, Vector<double>& y) {
  require_alike("blend_and_square", y, x);
  const double* in = x.data();
  double* out = y.data();
  return reduce<1, Tail::masked>(
      y.context(), "terrace::krylov::blend_and_square", y.layout(), KOKKOS_LAMBDA(Point p) {
        const double entry = a * in[p.index] + b * out[p.index];
        out[p.index] = entry;
        return Sums<1>{{entry * entry}};
      })[0];
}

void step_and_turn(double length, Vector<double>& x, const Vector<double>& z, double beta,
                   Vector<double>& p) {
  require_alike("step_and_turn", x, z, p);
  const double* in = z.data();
  double* solution = x.data();
  double* direction = p.data();
  for_each_point<Tail::masked>(
      x.context(), "terrace::krylov::step_and_turn", x.layout(), KOKKOS_LAMBDA(Point at) {
        const double old = direction[at.index];
        solution[at.index] += length * old;
        direction[at.index] = in[at.index] + beta * old;
      });
}

void turn_and_step(double a, const Vector<double>& u, double b, const Vector<double>& v, double c,
                   Vector<double>& w, double length, Vector<double>& x) {
  require_alike("turn_and_step", x, u, v, w);
  const double* first = u.data();
  const double* second = v.data();
  double* direction = w.data();
  double* solution = x.data();
  for_each_point<Tail::masked>(
      x.context(), "terrace::krylov::turn_and_step", x.layout(), KOKKOS_LAMBDA(Point p) {
        const double entry = a * first[p.index] + b * second[p.index] + c * direction[p.index];
        direction[p.index] = entry;
        solution[p.index] += length * entry;
      });
}

void dot_with_each(const std::vector<Vector<double>>& basis, int count, const Vector<double>& w,
                   double* products) {
  const double* common = w.data();
  for (int first = 0; first < count; first += kGroup) {
    const Group group = group_at(basis, first, count, w);
    const auto sums = reduce<kGroup, Tail::masked>(
        w.context().local(), "terrace::krylov::dot_with_each", w.layout(), KOKKOS_LAMBDA(Point p) {
          const double entry = common[p.index];
          return Sums<kGroup>{{entry * group.vectors[0][p.index], entry * group.vectors[1][p.index],
                               entry * group.vectors[2][p.index],
                               entry * group.vectors[3][p.index]}};
        });
    std::copy_n(sums.values, group.size, products + first);
  }
  w.context().ranks().reduce(Reduction::sum, products, count);
}

double add_combination(double factor, const std::vector<Vector<double>>& basis, int count,
                       const double* weights, Vector<double>& w) {
  double* out = w.data();
  double square = 0;
  for (int first = 0; first < count; first += kGroup) {
    const Group group = group_at(basis, first, count, w);
    Sums<kGroup> c{};
    for (int n = 0; n < group.size; ++n) c.values[n] = factor * weights[first + n];
    square = reduce<1, Tail::masked>(
        w.context().local(), "terrace::krylov::add_combination", w.layout(),
        KOKKOS_LAMBDA(Point p) {
          const double entry =
              out[p.index] + (c[0] * group.vectors[0][p.index] + c[1] * group.vectors[1][p.index] +
                              c[2] * group.vectors[2][p.index] + c[3] * group.vectors[3][p.index]);
          out[p.index] = entry;
          return Sums<1>{{entry * entry}};
        })[0];
  }
  return w.context().ranks().sum(square);
}

}  // namespace terrace
