// Solves -Laplacian u + u^3 = f on the unit disc, with linear elements on a refined triangulation.
// The application supplies values and gradients only. The solution is u = 1 - r^2.

#include <cmath>
#include <cstdio>
#include <map>
#include <terrace/terrace.hpp>
#include <vector>

using terrace::InputView;
using terrace::OutputView;

struct Node {
  double x, y;
  int unknown;     // -1 on the boundary
  int parents[2];  // the unknowns of the coarser mesh between which it lies
};

struct Triangle {
  int nodes[3];
};

struct Mesh {
  std::vector<Node> nodes;
  std::vector<Triangle> triangles;
  int unknowns = 0;
};

Mesh hexagon() {
  Mesh mesh{{{0, 0, 0, {-1, -1}}}, {}, 1};
  for (int n = 0; n < 6; ++n) {
    const double angle = n * terrace::math::kPi / 3;
    mesh.nodes.push_back({std::cos(angle), std::sin(angle), -1, {-1, -1}});
    mesh.triangles.push_back({{0, 1 + n, 1 + (n + 1) % 6}});
  }
  return mesh;
}

// Cuts each triangle into four, and moves new boundary nodes out to the circle.
Mesh refined(const Mesh& coarse) {
  Mesh fine{coarse.nodes, {}, coarse.unknowns};
  for (Node& node : fine.nodes) node.parents[0] = node.parents[1] = node.unknown;
  std::map<std::pair<int, int>, int> midpoints;
  const auto midpoint = [&](int first, int second) {
    const auto [place, is_new] = midpoints.emplace(std::minmax(first, second), fine.nodes.size());
    if (!is_new) return place->second;
    const Node& a = coarse.nodes[first];
    const Node& b = coarse.nodes[second];
    const bool outer = a.unknown < 0 && b.unknown < 0;
    const double divisor = outer ? std::hypot(a.x + b.x, a.y + b.y) : 2;
    fine.nodes.push_back({(a.x + b.x) / divisor,
                          (a.y + b.y) / divisor,
                          outer ? -1 : fine.unknowns++,
                          {a.unknown, b.unknown}});
    return place->second;
  };
  for (const Triangle& triangle : coarse.triangles) {
    const auto [a, b, c] = triangle.nodes;
    const int ab = midpoint(a, b);
    const int bc = midpoint(b, c);
    const int ca = midpoint(c, a);
    fine.triangles.insert(fine.triangles.end(),
                          {{{a, ab, ca}}, {{b, bc, ab}}, {{c, ca, bc}}, {{ab, bc, ca}}});
  }
  return fine;
}

template <class T>
Kokkos::View<T*> on_device(const std::vector<T>& values) {
  Kokkos::View<T*> view("mesh", values.size());
  Kokkos::deep_copy(view, Kokkos::View<const T*, Kokkos::HostSpace>(values.data(), values.size()));
  return view;
}

KOKKOS_INLINE_FUNCTION double exact(const Node& node) {
  return 1 - node.x * node.x - node.y * node.y;
}

// The integral of |grad u|^2 / 2 + u^4 / 4 - f u, with the last two terms taken at the corners.
struct Energy {
  Kokkos::View<Node*> nodes;
  Kokkos::View<Triangle*> triangles;

  double operator()(const InputView& u, const OutputView& gradient) const {
    double energy = 0;
    Kokkos::parallel_reduce(
        triangles.size(),
        KOKKOS_CLASS_LAMBDA(int t, double& sum) {
          Node corners[3];
          for (int n = 0; n < 3; ++n) corners[n] = nodes(triangles(t).nodes[n]);
          double values[3], normal_x[3], normal_y[3];
          double slope_x = 0, slope_y = 0, twice_area = 0;
          for (int n = 0; n < 3; ++n) {
            values[n] = corners[n].unknown < 0 ? 0 : u(corners[n].unknown);
            normal_x[n] = corners[(n + 1) % 3].y - corners[(n + 2) % 3].y;
            normal_y[n] = corners[(n + 2) % 3].x - corners[(n + 1) % 3].x;
            slope_x += values[n] * normal_x[n];
            slope_y += values[n] * normal_y[n];
            twice_area += corners[n].x * normal_x[n];
          }
          sum += (slope_x * slope_x + slope_y * slope_y) / (4 * twice_area);
          for (int n = 0; n < 3; ++n) {
            if (corners[n].unknown < 0) continue;
            const double cube = values[n] * values[n] * values[n];
            const double f = 4 + exact(corners[n]) * exact(corners[n]) * exact(corners[n]);
            sum += twice_area / 6 * (cube / 4 - f) * values[n];
            Kokkos::atomic_add(&gradient(corners[n].unknown),
                               (slope_x * normal_x[n] + slope_y * normal_y[n]) / (2 * twice_area) +
                                   twice_area / 6 * (cube - f));
          }
        },
        energy);
    return energy;
  }
};

// Each node takes the mean of its parents. The transpose moves values the other way.
struct Interpolation {
  Kokkos::View<Node*> nodes;
  bool transposed;

  void operator()(const InputView& in, const OutputView& out) const {
    Kokkos::parallel_for(
        nodes.size(), KOKKOS_CLASS_LAMBDA(int n) {
          const int child = nodes(n).unknown;
          for (const int parent : nodes(n).parents) {
            if (parent < 0) continue;
            Kokkos::atomic_add(&out(transposed ? parent : child),
                               in(transposed ? child : parent) / 2);
          }
        });
  }
};

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  std::vector<terrace::ObjectiveCallbacks> levels;
  std::vector<terrace::TransferCallbacks> transfers;
  Mesh mesh = hexagon();
  for (int refinements = 0; refinements <= 7; ++refinements) {
    if (refinements > 0) mesh = refined(mesh);
    const auto nodes = on_device(mesh.nodes);
    if (refinements > 0) {
      transfers.insert(transfers.begin(),
                       {mesh.unknowns, levels.front().size, Interpolation{nodes, false},
                        Interpolation{nodes, true}});
    }
    levels.insert(levels.begin(), {mesh.unknowns, Energy{nodes, on_device(mesh.triangles)}});

    terrace::CallbackObjective objective(terrace::Context(), levels, transfers);
    auto u = terrace::zeros_like(objective);
    const terrace::Report report = terrace::minimize(objective, u);
    if (!report.converged()) return 1;

    double centre = 0;
    Kokkos::deep_copy(centre, Kokkos::subview(u.view(), 0));
    std::printf("%6d unknowns: %2d iterations, u(0) = %.5f\n", mesh.unknowns, report.iterations(),
                centre);
  }
}
