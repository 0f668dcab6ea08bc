#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <support/matrices.hpp>
#include <terrace/kernels/upload.hpp>

void terrace::PrintTo(Traversal traversal, std::ostream* out) {
  *out << (traversal == Traversal::rows ? "rows" : "points");
}

namespace terrace::test {
namespace {

// The standard distributions differ between libraries.
class Random {
 public:
  explicit Random(unsigned seed) : engine_(seed) {}

  int below(int end) { return static_cast<int>(engine_() % end); }
  double between(double low, double high) {
    return low + (high - low) * below(1 << 30) / (1 << 30);
  }

 private:
  std::mt19937 engine_;
};

void link(SparseRows& a, int i, int j, double weight) {
  a[i][i] += weight;
  a[j][j] += weight;
  a[i][j] -= weight;
  a[j][i] -= weight;
}

int count(const SparseRows& a) { return static_cast<int>(a.size()); }
int node_count(int side, int dimension) { return side * side * (dimension == 3 ? side : 1); }
std::array<int, 3> place(int node, int side) {
  return {node % side, node / side % side, node / side / side};
}

}  // namespace

SparseRows random_rows(int rows, int columns, int length, unsigned seed) {
  Random random(seed);
  SparseRows a(rows);
  for (int i = 0; i < rows && columns > 0; ++i) {
    if (i % 11 == 5) continue;
    // Most entries are near the diagonal, as on a mesh.
    const auto centre = static_cast<int>(Index{i} * columns / rows);
    for (int n = i == rows / 3 ? 300 : 1 + random.below(2 * length); n > 0; --n) {
      const int reach = random.below(20) == 0 || i == rows / 3 ? columns : 20 * length;
      const int j = (centre + random.below(reach)) % columns;
      a[i][j] = random.between(-1, 1);
    }
    if (i % 37 == 1) a[i][columns / 2] = 0.5;
  }
  return a;
}

SparseRows random_definite(int rows, int length, unsigned seed) {
  const SparseRows links = random_rows(rows, rows, (length + 1) / 2, seed);
  SparseRows a(rows);
  for (int i = 0; i < rows; ++i) {
    for (const auto& [j, value] : links[i]) {
      if (j != i && !links[j].empty()) a[i][j] = a[j][i] = value;
    }
  }
  for (int i = 0; i < rows; ++i) {
    double diagonal = 0.1;
    for (const auto& entry : a[i]) diagonal += std::abs(entry.second);
    if (!links[i].empty()) a[i][i] = diagonal;
  }
  return a;
}

SparseRows expander(int rows, double shift) {
  Random random(1);
  SparseRows a(rows);
  for (int i = 0; i < rows; ++i) {
    a[i][i] += shift;
    for (int n = 0; n < 3; ++n) link(a, i, (i + 1 + random.below(rows - 1)) % rows, 1);
  }
  return a;
}

SparseRows Lattice::rows() const {
  Random random(2);
  SparseRows a(node_count(side, dimension));
  for (int i = 0; i < count(a); ++i) {
    const auto at = place(i, side);
    const double coefficient = (at[0] / 8 + at[1] / 8 + at[2] / 8) % 2 == 0 ? 1 : jump;
    const auto weight = [&] { return coefficient * (is_irregular ? random.between(0.5, 1.5) : 1); };
    for (int axis = 0, step = 1; axis < dimension; ++axis, step *= side) {
      if (at[axis] + 1 < side) link(a, i, i + step, weight());
      if (has_walls && (at[axis] == 0 || at[axis] + 1 == side)) a[i][i] += coefficient;
      if (wind == 0 || axis == 2) continue;
      const double speed = (axis == 0 ? wind : -wind) * (2.0 * at[1 - axis] / (side - 1) - 1);
      const int upwind = speed > 0 ? -1 : 1;
      a[i][i] += std::abs(speed);
      if (at[axis] + upwind >= 0 && at[axis] + upwind < side) {
        a[i][i + upwind * step] -= std::abs(speed);
      }
    }
    if (is_irregular && at[0] + 1 < side && at[1] + 1 < side) {
      const int flip = random.below(2);
      link(a, i + flip, i + side + 1 - flip, weight());
    }
  }
  return a;
}

Truss::Truss(int side, int dimension, bool is_clamped) : coordinates(dimension) {
  Random random(3);
  const int nodes = node_count(side, dimension);
  for (int i = 0; i < nodes; ++i) {
    for (int u = 0; u < dimension; ++u) {
      coordinates[u].push_back(100 + place(i, side)[u] + random.between(-0.2, 0.2));
    }
  }
  rows.resize(Offset{1} * nodes * dimension);
  const auto add_spring = [&](int i, int j) {
    Column along;
    for (const Column& axis : coordinates) along.push_back(axis[j] - axis[i]);
    for (int u = 0; u < dimension; ++u) {
      for (int v = 0; v < dimension; ++v) {
        const double stiffness = along[u] * along[v] / inner(along, along);
        for (const int from : {i, j}) {
          rows[from * dimension + u][from * dimension + v] += stiffness;
          rows[from * dimension + u][(i + j - from) * dimension + v] -= stiffness;
        }
      }
    }
  };
  for (int i = 0; i < nodes; ++i) {
    const auto at = place(i, side);
    // The neighbours that come later, among the 27 nodes around this one.
    for (int neighbour = 14; neighbour < (dimension == 3 ? 27 : 18); ++neighbour) {
      int j = 0;
      bool is_inside = true;
      for (int u = 2; u >= 0; --u) {
        const int other = at[u] + place(neighbour, 3)[u] - 1;
        is_inside = is_inside && other >= 0 && other < side;
        j = j * side + other;
      }
      if (is_inside) add_spring(i, j);
    }
    for (int u = 0; is_clamped && at[0] == 0 && u < dimension; ++u) {
      rows[i * dimension + u][i * dimension + u] += 2;
    }
  }
}

SparseRows transpose(const SparseRows& a, int columns) {
  SparseRows result(columns);
  for (int i = 0; i < count(a); ++i) {
    for (const auto& [j, value] : a[i]) result[j].emplace_hint(result[j].end(), i, value);
  }
  return result;
}

SparseRows operator*(const SparseRows& a, const SparseRows& b) {
  SparseRows result(a.size());
  for (int i = 0; i < count(a); ++i) {
    for (const auto& [k, left] : a[i]) {
      for (const auto& [j, right] : b[k]) result[i][j] += left * right;
    }
  }
  return result;
}

SparseRows operator*(double factor, SparseRows a) {
  for (auto& row : a) {
    for (auto& entry : row) entry.second *= factor;
  }
  return a;
}

Column operator*(const SparseRows& a, const Column& x) {
  Column y(a.size());
  for (int i = 0; i < count(a); ++i) {
    for (const auto& [j, value] : a[i]) y[i] += value * x[j];
  }
  return y;
}

SparseRows galerkin(const SparseRows& a, const SparseRows& p, int columns) {
  return transpose(p, columns) * (a * p);
}

SparseRows two_fields(const SparseRows& first, const SparseRows& second, double exchange,
                      double shift) {
  SparseRows rows(2 * first.size());
  for (int i = 0; i < static_cast<int>(rows.size()); ++i) {
    for (const auto& [j, value] : (i % 2 == 0 ? first : second)[i / 2])
      rows[i][2 * j + i % 2] = value;
    rows[i][i] += shift;
    rows[i][i ^ 1] = exchange;
  }
  return rows;
}

SparseRows with_other_values(SparseRows a) {
  for (int i = 0; i < count(a); ++i) {
    double added = 0;
    for (auto& [j, value] : a[i]) {
      if (j == i) continue;
      const double change = 0.25 * ((i + j) % 3) * value;
      value += change;
      added += std::abs(change);
    }
    if (a[i].count(i) != 0) a[i][i] += added;
  }
  return 3 * std::move(a);
}

SparseMatrix to_untidy(const Context& context, const SparseRows& rows, int columns) {
  Random random(4);
  std::vector<Offset> offsets{0};
  std::vector<int> indices;
  Column values;
  for (const auto& row : rows) {
    for (const auto& [j, value] : row) {
      for (int parts = 1 + random.below(2), n = 0; n < parts; ++n) {
        indices.push_back(j);
        values.push_back(value / parts);
        const Offset other =
            offsets.back() + random.below(static_cast<int>(indices.size() - offsets.back()));
        std::swap(indices.back(), indices[other]);
        std::swap(values.back(), values[other]);
      }
    }
    offsets.push_back(indices.size());
  }
  return SparseMatrix::from_host(context, columns, offsets, indices, values);
}

SparseRows to_rows(const SparseMatrix& a) {
  const auto offsets = download(a.context(), a.offsets());
  const auto indices = download(a.context(), a.indices());
  const auto values = download(a.context(), a.values());
  SparseRows rows(a.rows());
  for (int i = 0; i < a.rows(); ++i) {
    for (Offset n = offsets[i]; n < offsets[i + 1]; ++n) rows[i][indices[n]] += values[n];
  }
  return rows;
}

Vector<double> to_components(const Context& context, const Dense& components) {
  const auto number = static_cast<int>(components.size());
  Vector<double> all(
      context, Layout::flat(static_cast<Index>(components[0].size())).with_components(number));
  for (int c = 0; c < number; ++c) {
    Vector<double> one = all.component(c);
    copy(to_vector(context, components[c]), one);
  }
  return all;
}

bool has_rising_rows(const SparseMatrix& a) {
  const auto offsets = download(a.context(), a.offsets());
  const auto indices = download(a.context(), a.indices());
  for (int i = 0; i < a.rows(); ++i) {
    for (Offset n = offsets[i] + 1; n < offsets[i + 1]; ++n) {
      if (indices[n] <= indices[n - 1]) return false;
    }
  }
  return true;
}

testing::AssertionResult agree(const Column& actual, const Column& expected, double share) {
  if (actual.size() != expected.size()) {
    return testing::AssertionFailure() << actual.size() << " entries, not " << expected.size();
  }
  double largest = 0;
  for (const double entry : expected) largest = std::max(largest, std::abs(entry));
  for (std::size_t n = 0; n < actual.size(); ++n) {
    if (std::abs(actual[n] - expected[n]) <= share * largest) continue;
    return testing::AssertionFailure() << "entry " << n << " of " << actual.size() << " is "
                                       << actual[n] << ", not " << expected[n];
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult agree(const SparseRows& actual, const SparseRows& expected, double share) {
  if (actual.size() != expected.size()) {
    return testing::AssertionFailure() << actual.size() << " rows, not " << expected.size();
  }
  Column first;
  Column second;
  for (int i = 0; i < count(actual); ++i) {
    if (!std::equal(actual[i].begin(), actual[i].end(), expected[i].begin(), expected[i].end(),
                    [](const auto& a, const auto& b) { return a.first == b.first; })) {
      return testing::AssertionFailure() << "row " << i << " has another pattern";
    }
    for (const auto& entry : actual[i]) first.push_back(entry.second);
    for (const auto& entry : expected[i]) second.push_back(entry.second);
  }
  return agree(first, second, share);
}

std::string refusal(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "nothing was thrown";
}

}  // namespace terrace::test
