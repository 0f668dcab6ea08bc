#include <kernels/support/fixtures.hpp>
#include <kernels/support/reference.hpp>

namespace terrace::test {
namespace {

std::vector<Shape> shapes() {
  std::vector<Shape> list = {// The smallest
                             {1},
                             {2},
                             {3},
                             {1, 1},
                             {2, 2},
                             {1, 7},
                             {3, 2},
                             {1, 1, 1},
                             {2, 2, 2},
                             {3, 3, 3},
                             {1, 5, 1},
                             // Rows that end around a chunk, on the grid or on its coarsening
                             {15},
                             {16},
                             {17},
                             {31},
                             {32},
                             {33},
                             {64},
                             {65},
                             {66},
                             {16, 15},
                             {17, 32},
                             {33, 31},
                             {15, 16, 17},
                             {33, 4, 5},
                             {6, 32, 7},
                             // Rows longer than the buffer of a transfer
                             {1024},
                             {1025},
                             {2311},
                             {3, 1103},
                             {1130, 2, 3},
                             // Shared among threads by columns or by planes
                             {40009},
                             {13402, 3},
                             {211, 194},
                             {37, 34, 33}};
  Random random(7);
  for (int n = 0; n < 5; ++n) {
    list.push_back({1 + random.below(90)});
    list.push_back({1 + random.below(40), 1 + random.below(40)});
    list.push_back({1 + random.below(14), 1 + random.below(14), 1 + random.below(14)});
  }
  return list;
}

std::vector<AxisFlags> coarsenings(const Grid& grid) {
  std::vector<AxisFlags> choices;
  for (int bits = 1; bits < 8; ++bits) {
    const AxisFlags axes{(bits & 1) != 0, (bits & 2) != 0, (bits & 4) != 0};
    const auto allows = [&](int axis) { return !axes[axis] || grid.extent(axis) >= 2; };
    if (allows(0) && allows(1) && allows(2)) choices.push_back(axes);
  }
  return choices;
}

std::vector<Grid> grids(const Context& context) {
  std::vector<Grid> list;
  Random random(11);
  for (const Shape& shape : shapes()) list.emplace_back(context, shape);
  // Even sides leave a short last gap. Random axes also leave rows that are not the longest side.
  for (const Shape& shape : {Shape{4}, Shape{70}, Shape{132}, Shape{36, 26}, Shape{68, 10},
                             Shape{12, 10, 14}, Shape{6, 34, 20}, Shape{2, 4, 6}}) {
    Grid grid(context, shape);
    list.push_back(grid.coarsened(coarsenings(grid).back()));
    for (int level = 0; level < 4 && grid.size() > 1; ++level) {
      const auto choices = coarsenings(grid);
      grid = grid.coarsened(choices[random.below(static_cast<int>(choices.size()))]);
      list.push_back(grid);
    }
  }
  return list;
}

// Calls `visit(n, place)` with the number of each owned entry and its place in the storage.
template <class Visit>
void for_each_entry(const Layout& layout, const Visit& visit) {
  Index n = 0;
  for (int i = 0; i < layout.extent[0]; ++i) {
    for (int j = 0; j < layout.extent[1]; ++j) {
      const Index start = layout.origin + i * layout.stride[0] + j * layout.stride[1];
      for (int k = 0; k < layout.extent[2]; ++k) visit(n++, start + k);
    }
  }
}

template <class T>
auto view_of(std::vector<T>& host) {
  return Kokkos::View<T*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>(host.data(), host.size());
}

// A link to the boundary adds only to the diagonal.
void add_link(Matrix& a, const Layout& layout, Index from, const Displacement& offset,
              double weight) {
  a.add(from, from, weight);
  Indices q = indices_of(layout, from);
  for (int axis = 0; axis < 3; ++axis) {
    q[axis] += offset[axis];
    if (q[axis] < 0 || q[axis] >= layout.extent[axis]) return;
  }
  const Index to = number_of(layout, q);
  a.add(to, to, weight);
  a.add(from, to, -weight);
  a.add(to, from, -weight);
}

void add_constant_part(Matrix& a, const Grid& grid, const std::array<double, 3>& weights,
                       double shift) {
  for (Index n = 0; n < grid.size(); ++n) {
    a.add(n, n, shift);
    const Indices p = indices_of(grid.layout(), n);
    for (int axis = 0; axis < 3; ++axis) {
      if (!grid.uses(axis)) continue;
      Displacement ahead{};
      ahead[axis] = 1;
      const double length = p[axis] == grid.extent(axis) - 1 ? grid.last_gap(axis) : 1;
      add_link(a, grid.layout(), n, ahead, weights[axis] / length);
      if (p[axis] == 0) a.add(n, n, weights[axis]);
    }
  }
}

Matrix axis_interpolation(const GridPair& grids, int axis) {
  const int fine_count = grids.fine.extent(axis);
  const int coarse_count = grids.coarse.extent(axis);
  // Positions are in fine spacings from the first boundary.
  const int step = grids.coarsens[axis] ? 2 : 1;
  const double boundary = fine_count + grids.fine.last_gap(axis);
  Matrix p(fine_count, coarse_count);
  for (int c = 0; c < coarse_count; ++c) {
    const int centre = step * (c + 1);
    const double right_foot = c + 1 < coarse_count ? centre + step : boundary;
    for (int x = centre - step + 1; x < right_foot; ++x) {
      const double foot = x < centre ? centre - step : right_foot;
      p.add(x - 1, c, (x - foot) / (centre - foot));
    }
  }
  return p;
}

Matrix kronecker_product(const Matrix& a, const Matrix& b) {
  Matrix product(a.row_count() * b.row_count(), a.columns * b.columns);
  for (Index row = 0; row < product.row_count(); ++row) {
    for (const auto& outer : a.rows[row / b.row_count()]) {
      for (const auto& inner : b.rows[row % b.row_count()]) {
        product.add(row, outer.column * b.columns + inner.column, outer.value * inner.value);
      }
    }
  }
  return product;
}

}  // namespace

void Matrix::add(Index row, Index column, double value) {
  for (Entry& entry : rows[row]) {
    if (entry.column != column) continue;
    entry.value += value;
    return;
  }
  if (rows[row].empty()) rows[row].reserve(9);
  rows[row].push_back({column, value});
}

void Matrix::add(double factor, const Matrix& other) {
  for (Index row = 0; row < row_count(); ++row) {
    for (const Entry& entry : other.rows[row]) add(row, entry.column, factor * entry.value);
  }
}

double Matrix::row_times(Index row, const Values& x) const {
  double sum = 0;
  for (const Entry& entry : rows[row]) sum += entry.value * x[entry.column];
  return sum;
}

Values Matrix::diagonal() const {
  Values values(rows.size());
  for (Index row = 0; row < row_count(); ++row) {
    for (const Entry& entry : rows[row]) {
      if (entry.column == row) values[row] = entry.value;
    }
  }
  return values;
}

Matrix Matrix::transposed() const {
  Matrix transpose(columns, row_count());
  for (Index row = 0; row < row_count(); ++row) {
    for (const Entry& entry : rows[row]) transpose.add(entry.column, row, entry.value);
  }
  return transpose;
}

Values operator*(const Matrix& a, const Values& x) {
  Values product(a.rows.size());
  for (Index row = 0; row < a.row_count(); ++row) product[row] = a.row_times(row, x);
  return product;
}

Matrix operator*(const Matrix& a, const Matrix& b) {
  Matrix product(a.row_count(), b.columns);
  for (Index row = 0; row < a.row_count(); ++row) {
    for (const auto& left : a.rows[row]) {
      for (const auto& right : b.rows[left.column]) {
        product.add(row, right.column, left.value * right.value);
      }
    }
  }
  return product;
}

Matrix linear_interpolation(const GridPair& grids) {
  return kronecker_product(
      kronecker_product(axis_interpolation(grids, 0), axis_interpolation(grids, 1)),
      axis_interpolation(grids, 2));
}

double Random::number(double low, double high) {
  return static_cast<float>(low + (high - low) * (static_cast<double>(engine_()) / 4294967296.0));
}

Values Random::values(Index count, double low, double high) {
  Values values(count);
  for (double& value : values) value = number(low, high);
  return values;
}

std::vector<Context> contexts() {
  std::vector<Context> list;
  if (kRunsOnHost) list.emplace_back(ExecutionSpace(), Traversal::rows);
  list.emplace_back(ExecutionSpace(), Traversal::points);
  return list;
}

std::string describe(const Grid& grid) {
  return join_text(grid.context().traversal() == Traversal::rows ? "rows" : "points", " on ",
                   grid.shape(), ", ", grid.layout(), ", last gaps ", grid.last_gap(0), " ",
                   grid.last_gap(1), " ", grid.last_gap(2));
}

void for_each_grid(const std::function<void(const Grid&)>& visit) {
  for (const Context& context : contexts()) {
    // On a CPU, the point traversal wakes every thread for each tiny kernel, and its indexing does
    // not depend on their number. One thread checks all the small grids; several check a sample.
    const bool points_on_cpu = kRunsOnHost && context.traversal() == Traversal::points;
    const int stride = points_on_cpu && context.space().concurrency() > 1 ? 12 : 1;
    int count = 0;
    for (const Grid& grid : grids(context)) {
      if (++count % stride != 0 || (points_on_cpu && is_large(grid))) continue;
      SCOPED_TRACE(describe(grid));
      visit(grid);
      if (testing::Test::HasFailure()) return;
    }
  }
}

void for_each_grid_pair(const std::function<void(const GridPair&)>& visit) {
  for_each_grid([&](const Grid& grid) {
    auto choices = coarsenings(grid);
    if (is_large(grid)) choices.erase(choices.begin(), choices.end() - 1);
    for (const AxisFlags& axes : choices) {
      SCOPED_TRACE(join_text("coarsening axes ", axes[0], axes[1], axes[2]));
      visit(GridPair(grid, axes));
    }
  });
}

template <class T>
Values read(const Vector<T>& vector) {
  std::vector<T> host(vector.layout().storage);
  Kokkos::deep_copy(view_of(host), vector.view());
  Values values(vector.size());
  for_each_entry(vector.layout(), [&](Index n, Index place) {
    values[n] = host[place];
    host[place] = 0;
  });
  const auto is_nonzero = [](T entry) { return entry != 0; };
  EXPECT_EQ(std::count_if(host.begin(), host.end(), is_nonzero), 0)
      << "ghosts and padding must stay zero";
  return values;
}

template <class T>
Vector<T> make_vector(const Context& context, const Layout& layout, const Values& values) {
  std::vector<T> host(layout.storage);
  for_each_entry(layout, [&](Index n, Index place) { host[place] = static_cast<T>(values[n]); });
  Vector<T> vector(context, layout);
  Kokkos::deep_copy(vector.view(), view_of(host));
  return vector;
}

template <class T>
Stencil<T> random_stencil(const Grid& grid, Coefficients coefficients, Random& random) {
  Stencil<T> stencil{grid};
  if (coefficients == Coefficients::stored_star || coefficients == Coefficients::stored_box) {
    const auto shape =
        coefficients == Coefficients::stored_box ? StencilShape::box : StencilShape::star;
    while (stencil.links.size() < forward_offsets(grid.dimension(), shape).size()) {
      stencil.links.push_back(random_like<T>(grid, random, -0.05, 1));
    }
  } else {
    for (int axis = 0; axis < 3; ++axis) {
      if (grid.uses(axis)) stencil.weights[axis] = random.number(0.5, 2);
    }
    stencil.shift = random.number(0.1, 1);
  }
  if (coefficients != Coefficients::constant) stencil.shifts = random_like<T>(grid, random, 0.5, 1);
  return stencil;
}

template <class T>
void for_each_stencil(const Grid& grid, Random& random,
                      const std::function<void(const Stencil<T>&)>& visit) {
  for (const auto& [coefficients, name] :
       {std::pair{Coefficients::constant, "constant"},
        std::pair{Coefficients::constant_with_shifts, "constant with shifts"},
        std::pair{Coefficients::stored_star, "stored star"},
        std::pair{Coefficients::stored_box, "stored box"}}) {
    SCOPED_TRACE(name);
    visit(random_stencil<T>(grid, coefficients, random));
  }
}

template <class T>
Matrix matrix_of(const Stencil<T>& stencil) {
  const Grid& grid = stencil.grid;
  Matrix a(grid.size(), grid.size());
  const Values shifts = stencil.shifts ? read(*stencil.shifts) : Values(grid.size());
  for (Index n = 0; n < grid.size(); ++n) a.add(n, n, shifts[n]);
  if (!stencil.is_stored()) add_constant_part(a, grid, stencil.weights, stencil.shift);
  const auto& offsets = forward_offsets(grid.dimension(), stencil.shape());
  for (std::size_t m = 0; m < stencil.links.size(); ++m) {
    const Values links = read(stencil.links[m]);
    for (Index n = 0; n < grid.size(); ++n) add_link(a, grid.layout(), n, offsets[m], links[n]);
  }
  return a;
}

testing::AssertionResult are_close(const Values& actual, const Values& expected, double tolerance) {
  if (actual.size() != expected.size()) {
    return testing::AssertionFailure() << actual.size() << " entries, not " << expected.size();
  }
  const double allowed = tolerance * std::max(1.0, largest_magnitude(expected));
  for (std::size_t n = 0; n < actual.size(); ++n) {
    if (std::abs(actual[n] - expected[n]) <= allowed) continue;
    return testing::AssertionFailure() << "entry " << n << " is " << actual[n] << ", not "
                                       << expected[n] << " within " << allowed;
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult are_close(const Matrix& actual, const Matrix& expected, double tolerance) {
  Matrix difference = actual;
  difference.add(-1, expected);
  const double allowed = tolerance * std::max(1.0, largest_magnitude(expected.diagonal()));
  for (Index row = 0; row < difference.row_count(); ++row) {
    for (const auto& entry : difference.rows[row]) {
      if (std::abs(entry.value) <= allowed) continue;
      return testing::AssertionFailure() << "entry (" << row << ", " << entry.column
                                         << ") is off by " << entry.value << ", over " << allowed;
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult is_inner_product(double actual, const Values& x, const Values& y,
                                          double tolerance) {
  const double expected = inner_product(x, y);
  // The rounding errors of a long sum in double add up like a random walk.
  const double summation = kRounding<double> * std::sqrt(static_cast<double>(x.size()));
  const double allowed = (tolerance + summation) * inner_product(magnitudes(x), magnitudes(y));
  if (std::abs(actual - expected) <= allowed) return testing::AssertionSuccess();
  return testing::AssertionFailure() << actual << " is not " << expected << " within " << allowed;
}

#define TERRACE_INSTANTIATE(T)                                                   \
  template Values read(const Vector<T>&);                                        \
  template Vector<T> make_vector(const Context&, const Layout&, const Values&);  \
  template Stencil<T> random_stencil(const Grid&, Coefficients, Random&);        \
  template void for_each_stencil(const Grid&, Random&,                           \
                                 const std::function<void(const Stencil<T>&)>&); \
  template Matrix matrix_of(const Stencil<T>&);
TERRACE_INSTANTIATE(float)
TERRACE_INSTANTIATE(double)

}  // namespace terrace::test
