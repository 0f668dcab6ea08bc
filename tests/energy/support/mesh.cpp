#include <energy/support/mesh.hpp>

namespace terrace::test {
namespace {

Boundary varied(const Faces& faces) {
  return boundary_of(faces, [](Condition condition, int axis, int side) {
    const auto wave = [phase = 2 * axis + side](Position p, int component) {
      return 0.3 * std::sin(phase + p.x + 2 * p.y - 1.5 * p.z + 0.7 * component);
    };
    return Face{condition, wave, [wave](Position p, int a) { return 1 + wave(p, a + 5); }};
  });
}

std::vector<std::pair<Shape, Faces>> shapes_and_faces(int dimension) {
  const std::vector<Faces>& pairs = face_pairs();
  const Shape sides{1, 2, 3, 4, 5, 6, 7, 11, 13, 15, 16, 17, 31, 32, 33};
  std::vector<std::pair<Shape, Faces>> list;
  Random random(dimension);
  // Every pair of faces meets every side in one dimension, and every other pair in more.
  const int count = dimension == 1 ? 150 : 100;
  for (int n = 0; n < count; ++n) {
    Shape shape{sides[dimension == 1 ? n / 10 : random.below(15)]};
    Faces faces = pairs[n % 10];
    for (int axis = 1; axis < dimension; ++axis) {
      shape.push_back(sides[random.below(dimension == 2 ? 12 : 5)]);
      faces += " " + pairs[axis == 1 ? n / 10 : random.below(10)];
    }
    std::swap(shape[0], shape[random.below(dimension)]);
    list.emplace_back(shape, faces);
  }
  return list;
}

std::vector<double> random_lengths(const Shape& shape, Random& random) {
  std::vector<double> lengths;
  for (const Index count : shape) lengths.push_back(count * random.number(0.2, 0.6));
  return lengths;
}

AxisFlags random_axes(const Grid& grid, Random& random) {
  AxisFlags axes{};
  while (axes == AxisFlags{}) {
    for (int axis = 0; axis < 3; ++axis) axes[axis] = grid.extent(axis) > 1 && random.below(4) > 0;
  }
  return axes;
}

// Row `point` holds the values of the coarse hat functions there.
Matrix hats_along(const MeshAxis& fine, const MeshAxis& coarse) {
  Matrix p(fine.points, coarse.points);
  for (int point = 0; point < fine.points; ++point) {
    if (fine.points == 1) {
      p.add(0, 0, 1);
      continue;
    }
    const double x = fine.nodes[fine.node_of(point)];
    int cell = 0;
    while (cell + 1 < coarse.cells() && coarse.nodes[cell + 1] <= x) ++cell;
    const double share = (x - coarse.nodes[cell]) / (coarse.nodes[cell + 1] - coarse.nodes[cell]);
    for (int end = 0; end < 2; ++end) {
      const int column = coarse.point_of(cell + end);
      const double weight = end == 0 ? 1 - share : share;
      if (column >= 0 && column < coarse.points && weight > 1e-9) p.add(point, column, weight);
    }
  }
  return p;
}

}  // namespace

const std::vector<Faces>& face_pairs() {
  static const std::vector<Faces> pairs{"DD", "DN", "DR", "ND", "NN", "NR", "RD", "RN", "RR", "PP"};
  return pairs;
}

Boundary boundary_of(const Faces& faces, const std::function<Face(Condition, int, int)>& make) {
  Boundary boundary;
  Face* slots[] = {&boundary.x_low,  &boundary.x_high, &boundary.y_low,
                   &boundary.y_high, &boundary.z_low,  &boundary.z_high};
  int number = 0;
  for (const char letter : faces) {
    if (letter == ' ') continue;
    const auto condition = static_cast<Condition>(std::string("DNRP").find(letter));
    *slots[number] = make(condition, number / 2, number % 2);
    ++number;
  }
  return boundary;
}

Boundary homogeneous(const Faces& faces) {
  return boundary_of(faces, [](Condition condition, int, int) { return Face{condition, 0, 1}; });
}

double MeshAxis::weight(int point) const {
  if (cells() == 0) return 1;
  double sum = 0;
  for (int cell = 0; cell < cells(); ++cell) {
    const int ends = (point_of(cell) == point ? 1 : 0) + (point_of(cell + 1) == point ? 1 : 0);
    sum += ends * (nodes[cell + 1] - nodes[cell]) / 2;
  }
  return sum;
}

Mesh::Mesh(const Grid& grid) : dimension(grid.dimension()) {
  for (int axis = 0; axis < 3; ++axis) {
    if (!grid.uses(axis)) continue;
    MeshAxis& line = axes[grid.user_axis(axis)];
    line = {{}, grid.extent(axis), {grid.face(axis, 0), grid.face(axis, 1)}};
    for (int node = 0; node <= grid.cells(axis); ++node) {
      line.nodes.push_back(grid.node_position(axis, node));
    }
  }
}

Index Mesh::number(const Indices& point) const {
  return (Index{point[0]} * axes[1].points + point[1]) * axes[2].points + point[2];
}

Indices Mesh::point(Index number) const {
  const auto n = static_cast<int>(number);
  return {n / axes[2].points / axes[1].points, n / axes[2].points % axes[1].points,
          n % axes[2].points};
}

Position Mesh::position(Index number) const {
  const Indices p = point(number);
  const auto along = [&](int axis) { return axes[axis].nodes[axes[axis].node_of(p[axis])]; };
  return {along(0), along(1), along(2)};
}

Values Mesh::tabulate(const std::function<double(Position)>& function) const {
  Values values(size());
  for (Index n = 0; n < size(); ++n) values[n] = function(position(n));
  return values;
}

Matrix hat_functions(const GridPair& grids, int components) {
  const Mesh fine(grids.fine);
  const Mesh coarse(grids.coarse);
  const Matrix along[] = {hats_along(fine.axes[0], coarse.axes[0]),
                          hats_along(fine.axes[1], coarse.axes[1]),
                          hats_along(fine.axes[2], coarse.axes[2])};
  Matrix p(fine.size() * components, coarse.size() * components);
  for (Index row = 0; row < p.row_count(); ++row) {
    const Indices point = fine.point(row / components);
    for (const auto& x : along[0].rows[point[0]]) {
      for (const auto& y : along[1].rows[point[1]]) {
        for (const auto& z : along[2].rows[point[2]]) {
          const Index column =
              (x.column * along[1].columns + y.column) * along[2].columns + z.column;
          p.add(row, column * components + row % components, x.value * y.value * z.value);
        }
      }
    }
  }
  return p;
}

Matrix averaging(const GridPair& grids, int components) {
  Matrix average = hat_functions(grids, components).transposed();
  const Values sums = average * Values(average.columns, 1);
  for (Index row = 0; row < average.row_count(); ++row) {
    for (Matrix::Entry& entry : average.rows[row]) entry.value /= sums[row];
  }
  return average;
}

void for_each_faced_grid(int dimension, const std::function<void(const Grid&)>& visit) {
  for (const Context& context : contexts()) {
    // Small grids are not shared among threads, and the point traversal is slow on a CPU.
    const bool points_on_cpu = kRunsOnHost && context.traversal() == Traversal::points;
    const bool threaded_cpu = kRunsOnHost && context.space().concurrency() > 1;
    const int stride = threaded_cpu ? (points_on_cpu ? 47 : 3) : (points_on_cpu ? 3 : 1);
    int count = 0;
    for (const auto& [shape, faces] : shapes_and_faces(dimension)) {
      if (++count % stride != 0) continue;
      Random random(count);
      Grid grid(context, shape, random_lengths(shape, random), varied(faces));
      for (int level = 0; level < 4; ++level) {
        SCOPED_TRACE(faces + ", " + describe(grid));
        visit(grid);
        if (testing::Test::HasFailure()) return;
        if (grid.size() == 1) break;
        grid = grid.coarsened(random_axes(grid, random));
      }
    }
  }
}

Grid large_faced_grid(int dimension) {
  const Shape shapes[] = {{40009}, {194, 211}, {34, 37, 33}};
  const Faces faces[] = {"PP", "RD PP", "DR PP NR"};
  Random random;
  const Shape& shape = shapes[dimension - 1];
  return {Context(), shape, random_lengths(shape, random), varied(faces[dimension - 1])};
}

void for_each_faced_pair(const std::function<void(const GridPair&)>& visit) {
  Random random(5);
  for (int dimension = 1; dimension <= 3; ++dimension) {
    for_each_faced_grid(dimension, [&](const Grid& grid) {
      if (grid.size() == 1) return;
      const GridPair grids(grid, random_axes(grid, random));
      SCOPED_TRACE("coarsened to " + grids.coarse.shape());
      visit(grids);
    });
  }
}

Values read_clean(const Grid& grid, const Vector<double>& field) {
  const Layout& layout = field.layout();
  auto host = Kokkos::create_mirror(Kokkos::HostSpace(), field.view());
  Kokkos::deep_copy(host, field.view());
  const auto margin = [&](int axis) { return grid.uses(axis) ? 1 : 0; };
  const auto may_be_nonzero = [&](const Indices& p) {
    bool is_owned = true;
    for (int axis = 0; axis < 3; ++axis) {
      if (p[axis] >= 0 && p[axis] < grid.extent(axis)) continue;
      if (grid.wraps(axis)) return true;
      is_owned = false;
    }
    return is_owned;
  };
  for (int i = -margin(0); i < layout.extent[0] + margin(0); ++i) {
    for (int j = -margin(1); j < layout.extent[1] + margin(1); ++j) {
      const Index row = layout.origin + i * layout.stride[0] + j * layout.stride[1];
      for (int k = -1; k <= layout.extent[2]; ++k) {
        if (!may_be_nonzero({i, j, k})) continue;
        for (int a = 0; a < layout.components; ++a) host(a * layout.storage + row + k) = 0;
      }
    }
  }
  const auto is_nonzero = [](double entry) { return entry != 0; };
  EXPECT_EQ(std::count_if(host.data(), host.data() + host.size(), is_nonzero), 0)
      << "ghosts and padding must stay zero";
  return to_host(grid, field);
}

}  // namespace terrace::test
