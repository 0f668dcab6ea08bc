#include <energy/support/quadrature.hpp>

namespace terrace::test {
namespace {

using Complex = HostedDensity::Complex;

// No two variables enter alike, so that swapping any two shows.
template <int D, int M>
struct Rich {
  static constexpr int dimension = D;
  static constexpr int components = M;
  static constexpr int coefficients = 2;

  template <class T>
  KOKKOS_INLINE_FUNCTION T operator()(Site x, const Vec<T, M>& u, const Mat<T, M, D>& grad) const {
    T first = x.coefficient(1);
    T second = 0.1 * x.x - 0.2 * x.y + 0.3 * x.z;
    unrolled<M>([&](int a) {
      first += (0.3 + 0.4 * a) * u[a];
      second += (0.5 - 0.7 * a) * u[a] * u[a];
      unrolled<D>([&](int i) {
        first += (0.11 + 0.05 * i - 0.17 * a) * grad[a][i];
        second += (0.2 - 0.13 * i + 0.09 * a * (i + 1)) * grad[a][i];
      });
    });
    return x.coefficient(0) * dot(grad, grad) + first * second;
  }

  template <class T>
  KOKKOS_INLINE_FUNCTION T operator()(Site x, const T& u, const Vec<T, D>& grad) const {
    const T slope = dot(grad, grad);
    return (*this)(x, Vec<T, 1>{{u}}, Mat<T, 1, D>{{grad}}) + u / (4.0 + slope);
  }
};

class Quadrature {
 public:
  Quadrature(const Mesh& mesh, const HostedDensity& density,
             const std::array<Values, 2>& coefficients, const Values& u)
      : mesh_(mesh),
        density_(density),
        coefficients_(coefficients),
        u_(u),
        components_(density.compiled.components),
        sum_{0, 0, Values(u.size())} {}

  Integral run() {
    const int dimension = mesh_.dimension;
    const auto cells = [&](int axis) { return std::max(mesh_.axes[axis].cells(), 1); };
    for (int n = 0; n < cells(0) * cells(1) * cells(2); ++n) {
      const Indices cell{n / cells(2) / cells(1), n / cells(2) % cells(1), n % cells(2)};
      for (int bits = 0; bits < 1 << dimension; ++bits) {
        const Indices corner{bits & 1, bits >> 1 & 1, bits >> 2};
        if (uses_all_corners() || (corner[0] + corner[1] + corner[2]) % 2 == 0) {
          add_corner(cell, corner);
        }
      }
    }
    for (int face = 0; face < 2 * dimension; ++face) add_face(face / 2, face % 2);
    return sum_;
  }

 private:
  struct NodeValue {
    double value;
    Index entry;  // -1 on a Dirichlet face
  };

  // The even ones serve unless a corner of the box is an unknown.
  bool uses_all_corners() const {
    const auto has_free_end = [](const MeshAxis& line) {
      return line.is_flat() || !(line.closes() || (line.is_fixed(0) && line.is_fixed(1)));
    };
    return mesh_.dimension == 1 || std::all_of(mesh_.axes, mesh_.axes + 3, has_free_end);
  }

  Position position(const Indices& node) const {
    return {mesh_.axes[0].nodes[node[0]], mesh_.axes[1].nodes[node[1]],
            mesh_.axes[2].nodes[node[2]]};
  }

  Index nearest_point(Indices node) const {
    for (int axis = 0; axis < 3; ++axis) {
      const MeshAxis& line = mesh_.axes[axis];
      node[axis] = std::clamp(line.point_of(node[axis]), 0, line.points - 1);
    }
    return mesh_.number(node);
  }

  NodeValue at(Indices node, int component) const {
    for (int axis = 0; axis < 3; ++axis) {
      if (mesh_.axes[axis].closes()) node[axis] = mesh_.axes[axis].point_of(node[axis]);
    }
    for (int axis = 0; axis < 3; ++axis) {
      const MeshAxis& line = mesh_.axes[axis];
      const int point = line.point_of(node[axis]);
      if (point >= 0 && point < line.points) continue;
      return {line.faces[point < 0 ? 0 : 1].values(position(node), component), -1};
    }
    const Index entry = nearest_point(node) * components_ + component;
    return {u_[entry], entry};
  }

  void add_corner(const Indices& cell, const Indices& corner) {
    const int dimension = mesh_.dimension;
    const Indices node{cell[0] + corner[0], cell[1] + corner[1], cell[2] + corner[2]};
    double volume = (uses_all_corners() ? 1.0 : 2.0) / (1 << dimension);
    double distance[4] = {};
    NodeValue values[3][4] = {};
    Complex state[12];
    for (int n = 0; n <= dimension; ++n) {
      Indices other = node;
      if (n > 0) {
        const Values& nodes = mesh_.axes[n - 1].nodes;
        other[n - 1] = cell[n - 1] + 1 - corner[n - 1];
        distance[n] = nodes[other[n - 1]] - nodes[node[n - 1]];
        volume *= std::abs(distance[n]);
      }
      for (int a = 0; a < components_; ++a) {
        values[a][n] = at(other, a);
        const double value = values[a][n].value;
        state[a * (dimension + 1) + n] =
            n == 0 ? value : (value - values[a][0].value) / distance[n];
      }
    }
    const Index point = nearest_point(node);
    const double fields[] = {coefficients_[0][point], coefficients_[1][point]};
    const Site site(position(node), fields, 2, 1);
    add_value(volume * density_.on_host(site, state).real());
    for (int variable = 0; variable < components_ * (dimension + 1); ++variable) {
      constexpr double kStep = 1e-30;
      state[variable].imag() = kStep;
      const double slope = volume * density_.on_host(site, state).imag() / kStep;
      state[variable].imag() = 0;
      const int n = variable % (dimension + 1);
      const NodeValue* own = values[variable / (dimension + 1)];
      add_slope(own[0].entry, n == 0 ? slope : -slope / distance[n]);
      if (n > 0) add_slope(own[n].entry, slope / distance[n]);
    }
  }

  void add_face(int normal, int side) {
    const MeshAxis& line = mesh_.axes[normal];
    const Face& face = line.faces[side];
    if (face.condition != Condition::neumann && face.condition != Condition::robin) return;
    for (Index n = 0; n < mesh_.size(); ++n) {
      const Indices point = mesh_.point(n);
      if (point[normal] != side * (line.points - 1)) continue;
      Indices node{};
      double area = 1;
      for (int axis = 0; axis < 3; ++axis) {
        node[axis] = axis == normal ? side * line.cells() : mesh_.axes[axis].node_of(point[axis]);
        area *= axis == normal ? 1 : mesh_.axes[axis].weight(point[axis]);
      }
      for (int a = 0; a < components_; ++a) {
        const double u = u_[n * components_ + a];
        const double load = face.values(position(node), a);
        const double stiffness =
            face.condition == Condition::robin ? face.stiffness(position(node), a) : 0;
        add_value(area * (stiffness * u / 2 - load) * u);
        add_slope(n * components_ + a, area * (stiffness * u - load));
      }
    }
  }

  void add_value(double term) {
    sum_.value += term;
    sum_.magnitude += std::abs(term);
  }
  void add_slope(Index entry, double term) {
    if (entry >= 0) sum_.gradient[entry] += term;
  }

  const Mesh& mesh_;
  const HostedDensity& density_;
  const std::array<Values, 2>& coefficients_;
  const Values& u_;
  int components_;
  Integral sum_;
};

}  // namespace

const std::vector<HostedDensity>& rich_densities() {
  static const std::vector<HostedDensity> list{hosted(Rich<1, 3>{}), hosted(Rich<2, 1>{}),
                                               hosted(Rich<2, 2>{}), hosted(Rich<3, 2>{})};
  return list;
}

Integral integrate(const Mesh& mesh, const HostedDensity& density,
                   const std::array<Values, 2>& coefficients, const Values& u) {
  return Quadrature(mesh, density, coefficients, u).run();
}

}  // namespace terrace::test
