#include <algorithm>
#include <cmath>
#include <numeric>
#include <support/edge_elements.hpp>

namespace terrace::test {
namespace {

using Simplex = std::vector<int>;  // rising nodes
using Edge = std::pair<int, int>;

struct Mesh {
  Dense points;
  std::vector<Simplex> simplices;

  Mesh(int dimension, int cells) {
    const int side = cells + 1;
    std::vector<int> strides{1, side, side * side};
    strides.resize(dimension);
    const int nodes = strides.back() * side;
    const Column jitter = random_column(nodes * dimension, 5);
    for (int node = 0; node < nodes; ++node) {
      Column& point = points.emplace_back();
      bool starts_cell = true;
      for (int axis = 0; axis < dimension; ++axis) {
        const int n = node / strides[axis] % side;
        point.push_back((n + (n % cells == 0 ? 0 : 0.15 * jitter[node * dimension + axis])) /
                        cells);
        starts_cell = starts_cell && n < cells;
      }
      if (!starts_cell) continue;
      // One simplex for each path along the axes to the opposite corner.
      std::vector<int> path = strides;
      do {
        Simplex& simplex = simplices.emplace_back(1, node);
        for (const int stride : path) simplex.push_back(simplex.back() + stride);
      } while (std::next_permutation(path.begin(), path.end()));
    }
  }

  bool is_in_boundary(const Edge& edge) const {
    for (std::size_t axis = 0; axis < points[0].size(); ++axis) {
      const double x = points[edge.first][axis];
      if ((x == 0 || x == 1) && x == points[edge.second][axis]) return true;
    }
    return false;
  }
};

double volume(const Dense& sides) {
  const auto minor = [&](int j, int k) {
    return sides[0][j] * sides[1][k] - sides[0][k] * sides[1][j];
  };
  if (sides.size() == 2) return std::abs(minor(0, 1)) / 2;
  return std::abs(sides[2][0] * minor(1, 2) - sides[2][1] * minor(0, 2) +
                  sides[2][2] * minor(0, 1)) /
         6;
}

// The function of the edge (i, j) is l_i grad l_j - l_j grad l_i, for barycentric coordinates l.
template <class Add>
void integrate(const Mesh& mesh, const Simplex& simplex, const EdgeProblem& problem,
               const Add& add) {
  const int corners = problem.dimension + 1;
  Dense sides;
  Position centre{};
  for (const int node : simplex) {
    if (node != simplex[0]) sides.push_back(mesh.points[node] - mesh.points[simplex[0]]);
    for (int axis = 0; axis < problem.dimension; ++axis)
      centre[axis] += mesh.points[node][axis] / corners;
  }
  Dense gradients = transpose(inverse(sides));
  gradients.insert(gradients.begin(), transpose(gradients) * Column(problem.dimension, -1));
  const Dense g = gradients * transpose(gradients);
  const double alpha = problem.alpha(centre) * volume(sides);
  const double beta = problem.beta(centre) * volume(sides);
  const auto m = [&](int i, int j) { return (i == j ? 2.0 : 1.0) / (corners * (corners + 1)); };
  std::vector<Edge> edges;
  for (int j = 1; j < corners; ++j) {
    for (int i = 0; i < j; ++i) edges.emplace_back(i, j);
  }
  for (const auto& [i, j] : edges) {
    for (const auto& [k, l] : edges) {
      const double curls = 4 * (g[i][k] * g[j][l] - g[i][l] * g[j][k]);
      const double mass =
          m(i, k) * g[j][l] - m(i, l) * g[j][k] - m(j, k) * g[i][l] + m(j, l) * g[i][k];
      add(Edge{simplex[i], simplex[j]}, Edge{simplex[k], simplex[l]}, alpha * curls + beta * mass);
    }
  }
}

}  // namespace

EdgeSystem assemble(const Context& context, const EdgeProblem& problem) {
  const Mesh mesh(problem.dimension, problem.cells);
  std::map<Edge, int> numbers;
  SparseRows a, gradient;
  const auto number_of = [&](const Edge& edge) {
    const auto [place, is_new] = numbers.emplace(edge, static_cast<int>(a.size()));
    if (is_new) {
      a.emplace_back();
      gradient.push_back({{edge.first, -1}, {edge.second, 1}});
    }
    return place->second;
  };
  for (const Simplex& simplex : mesh.simplices) {
    integrate(mesh, simplex, problem, [&](const Edge& row, const Edge& column, double value) {
      const bool is_fixed = problem.walls != Walls::natural &&
                            (mesh.is_in_boundary(row) || mesh.is_in_boundary(column));
      if (is_fixed && problem.walls == Walls::removed) return;
      const int i = number_of(row);
      const int j = number_of(column);
      a[i][j] = is_fixed ? static_cast<double>(i == j) : a[i][j] + value;
    });
  }
  const int nodes = static_cast<int>(mesh.points.size());
  Vector<double> coordinates(context, Layout::flat(nodes).with_components(problem.dimension));
  const Dense by_axis = transpose(mesh.points);
  for (int axis = 0; axis < problem.dimension; ++axis) {
    Vector<double> along = coordinates.component(axis);
    copy(to_vector(context, by_axis[axis]), along);
  }
  return {to_sparse(context, a, static_cast<int>(a.size())), to_sparse(context, gradient, nodes),
          coordinates};
}

}  // namespace terrace::test
