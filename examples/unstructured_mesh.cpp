// Finds the soap film between two rings, with linear elements on an unstructured triangulation.
// The application assembles values, gradients and a sparse Hessian on that one mesh, and Terrace
// chooses the coarse levels. The solution is a catenoid.

#include <cmath>
#include <cstdio>
#include <random>
#include <set>
#include <terrace/problems/sparse_objective.hpp>
#include <terrace/terrace.hpp>
#include <vector>

using terrace::InputView;
using terrace::OutputView;

constexpr double kHole = 0.3;

double catenoid(double r) { return 0.25 * (std::acosh(1 / 0.25) - std::acosh(r / 0.25)); }

struct Node {
  double x, y;
  double height;  // on the boundary, and elsewhere at the start
  int unknown;    // -1 on the boundary
};

struct Triangle {
  int nodes[3];
};

struct Mesh {
  std::vector<Node> nodes;
  std::vector<Triangle> triangles;
  int unknowns = 0;
};

// Fills the gap between two closed chains of nodes, always with the shorter of two possible edges.
void stitch(Mesh& mesh, int inner, int outer, int end) {
  const auto distance = [&](int a, int b) {
    return std::hypot(mesh.nodes[a].x - mesh.nodes[b].x, mesh.nodes[a].y - mesh.nodes[b].y);
  };
  const int inner_count = outer - inner, outer_count = end - outer;
  for (int i = 0, o = 0; i < inner_count || o < outer_count;) {
    const int a = inner + i % inner_count, next_a = inner + (i + 1) % inner_count;
    const int b = outer + o % outer_count, next_b = outer + (o + 1) % outer_count;
    const bool takes_inner =
        o == outer_count || (i < inner_count && distance(next_a, b) < distance(a, next_b));
    mesh.triangles.push_back({{a, b, takes_inner ? next_a : next_b}});
    ++(takes_inner ? i : o);
  }
}

// Scatters nodes around circles, more densely near the hole. The start is a cone.
Mesh annulus(int layers) {
  Mesh mesh;
  std::mt19937 random(1);
  const auto jitter = [&] { return 0.5 * (static_cast<double>(random()) / random.max() - 0.5); };
  const auto radius = [&](double layer) {
    return std::pow(std::sqrt(kHole) * (1 - layer / layers) + layer / layers, 2);
  };
  for (int layer = 0, previous = 0; layer <= layers; ++layer) {
    const bool is_fixed = layer == 0 || layer == layers;
    const int first = static_cast<int>(mesh.nodes.size());
    const auto count =
        static_cast<int>(2 * terrace::math::kPi / std::log(radius(layer + 1) / radius(layer)));
    for (int n = 0; n < count; ++n) {
      const double angle = 2 * terrace::math::kPi * (n + jitter()) / count;
      const double r = radius(is_fixed ? layer : layer + jitter());
      mesh.nodes.push_back({r * std::cos(angle), r * std::sin(angle),
                            catenoid(kHole) * (1 - r) / (1 - kHole),
                            is_fixed ? -1 : mesh.unknowns++});
    }
    if (layer > 0) stitch(mesh, previous, first, first + count);
    previous = first;
  }
  return mesh;
}

// An application would wrap its KokkosSparse::CrsMatrix: terrace::SparseMatrix(context, crs).
terrace::SparseMatrix pattern(const terrace::Context& context, const Mesh& mesh) {
  std::vector<std::set<int>> rows(mesh.unknowns);
  for (const Triangle& triangle : mesh.triangles) {
    for (const int a : triangle.nodes) {
      for (const int b : triangle.nodes) {
        const int row = mesh.nodes[a].unknown, column = mesh.nodes[b].unknown;
        if (row >= 0 && column >= 0) rows[row].insert(column);
      }
    }
  }
  std::vector<terrace::Offset> offsets{0};
  std::vector<int> indices;
  for (const std::set<int>& row : rows) {
    indices.insert(indices.end(), row.begin(), row.end());
    offsets.push_back(indices.size());
  }
  return terrace::SparseMatrix::from_host(context, mesh.unknowns, offsets, indices,
                                          std::vector<double>(indices.size()));
}

template <class T>
Kokkos::View<T*> on_device(const std::vector<T>& values) {
  Kokkos::View<T*> view("mesh", values.size());
  Kokkos::deep_copy(view, Kokkos::View<const T*, Kokkos::HostSpace>(values.data(), values.size()));
  return view;
}

// The film's area, as a function of how far each node is lifted from the start.
struct Film {
  Kokkos::View<Node*> nodes;
  Kokkos::View<Triangle*> triangles;
  terrace::MatrixRows matrix;

  struct Facet {
    int unknowns[3];
    double hat_x[3], hat_y[3];  // the gradients of the basis functions
    double along[3];            // their products with the film's gradient
    double base, stretch;       // the flat area, and the factor that tilting adds
  };

  KOKKOS_INLINE_FUNCTION Facet facet(int t, const InputView& lift) const {
    Facet f{};
    Node p[3];
    for (int n = 0; n < 3; ++n) p[n] = nodes(triangles(t).nodes[n]);
    f.base = ((p[1].x - p[0].x) * (p[2].y - p[0].y) - (p[2].x - p[0].x) * (p[1].y - p[0].y)) / 2;
    const double inverse = 0.5 / f.base;
    double slope_x = 0, slope_y = 0;
    for (int n = 0; n < 3; ++n) {
      f.unknowns[n] = p[n].unknown;
      f.hat_x[n] = (p[(n + 1) % 3].y - p[(n + 2) % 3].y) * inverse;
      f.hat_y[n] = (p[(n + 2) % 3].x - p[(n + 1) % 3].x) * inverse;
      const double height = p[n].height + (p[n].unknown < 0 ? 0 : lift(p[n].unknown));
      slope_x += height * f.hat_x[n];
      slope_y += height * f.hat_y[n];
    }
    for (int n = 0; n < 3; ++n) f.along[n] = slope_x * f.hat_x[n] + slope_y * f.hat_y[n];
    f.stretch = terrace::math::sqrt(1 + slope_x * slope_x + slope_y * slope_y);
    return f;
  }

  double area(const InputView& lift, const OutputView& gradient) const {
    double total = 0;
    Kokkos::parallel_reduce(
        triangles.size(),
        KOKKOS_CLASS_LAMBDA(int t, double& sum) {
          const Facet f = facet(t, lift);
          sum += f.base * f.stretch;
          for (int a = 0; a < 3; ++a) {
            if (f.unknowns[a] < 0) continue;
            Kokkos::atomic_add(&gradient(f.unknowns[a]), f.base / f.stretch * f.along[a]);
          }
        },
        total);
    return total;
  }

  void hessian(const InputView& lift, const OutputView& values) const {
    Kokkos::parallel_for(
        triangles.size(), KOKKOS_CLASS_LAMBDA(int t) {
          const Facet f = facet(t, lift);
          const double tilt = 1 / (f.stretch * f.stretch);
          for (int a = 0; a < 3; ++a) {
            for (int b = 0; b < 3; ++b) {
              if (f.unknowns[a] < 0 || f.unknowns[b] < 0) continue;
              terrace::Offset entry = matrix.offsets[f.unknowns[a]];
              while (matrix.indices[entry] != f.unknowns[b]) ++entry;
              const double flat = f.hat_x[a] * f.hat_x[b] + f.hat_y[a] * f.hat_y[b];
              Kokkos::atomic_add(&values(entry),
                                 f.base / f.stretch * (flat - tilt * f.along[a] * f.along[b]));
            }
          }
        });
  }
};

double largest_error(const Mesh& mesh, const terrace::Vector<double>& solution) {
  const auto lift = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), solution.view());
  double error = 0;
  for (const Node& node : mesh.nodes) {
    if (node.unknown < 0) continue;
    const double exact = catenoid(std::hypot(node.x, node.y));
    error = std::max(error, std::abs(node.height + lift(node.unknown) - exact));
  }
  return error;
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  for (const int layers : {16, 48, 144}) {
    const Mesh mesh = annulus(layers);
    const terrace::SparseMatrix matrix = pattern(terrace::Context(), mesh);
    const Film film{on_device(mesh.nodes), on_device(mesh.triangles), matrix.data()};
    terrace::SparseObjective objective(
        matrix, {[&](const InputView& x, const OutputView& out) { return film.area(x, out); },
                 [&](const InputView& x, const OutputView& out) { film.hessian(x, out); }});

    for (const terrace::Method method : {terrace::Method::rmtr, terrace::Method::marc}) {
      auto lift = terrace::zeros_like(objective);
      const terrace::Report report = terrace::minimize(objective, lift, {method});
      if (!report.converged()) return 1;
      std::printf("%6d unknowns, %s: %zu levels, %2d iterations, error %.1e\n", mesh.unknowns,
                  method == terrace::Method::rmtr ? "rmtr" : "marc", report.levels.size(),
                  report.iterations(), largest_error(mesh, lift));
    }
  }
}
