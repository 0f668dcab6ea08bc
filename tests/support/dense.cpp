#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <support/dense.hpp>
#include <terrace/kernels/upload.hpp>

namespace terrace::test {

std::vector<Context> all_contexts() {
  std::vector<Context> contexts{Context()};
  if (kRunsOnHost) contexts.emplace_back(ExecutionSpace(), Traversal::points);
  return contexts;
}

Column random_column(int size, unsigned seed) {
  std::mt19937 engine(seed);
  Column x(size);
  for (double& entry : x) entry = static_cast<double>(engine()) / 2147483648.0 - 1;
  return x;
}

Dense identity(int size) { return tridiagonal(size, 0, 1, 0); }

Dense transpose(const Dense& a) {
  Dense result(a[0].size());
  for (const Column& row : a) {
    for (std::size_t j = 0; j < row.size(); ++j) result[j].push_back(row[j]);
  }
  return result;
}

Dense operator*(const Dense& a, const Dense& b) {
  const Dense columns = transpose(b);
  Dense product;
  for (const Column& row : a) product.push_back(columns * row);
  return product;
}

Dense operator*(double factor, Dense a) {
  for (Column& row : a) row = factor * row;
  return a;
}

Dense operator+(Dense a, const Dense& b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] = a[i] - -1.0 * b[i];
  return a;
}

Column operator*(const Dense& a, const Column& x) {
  Column y;
  for (const Column& row : a) y.push_back(inner(row, x));
  return y;
}

Column operator*(double factor, Column x) {
  for (double& entry : x) entry *= factor;
  return x;
}

Column operator-(Column x, const Column& y) {
  for (std::size_t i = 0; i < x.size(); ++i) x[i] -= y[i];
  return x;
}

double inner(const Column& x, const Column& y) {
  return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
}

double length(const Column& x) {
  return std::accumulate(x.begin(), x.end(), 0.0,
                         [](double sum, double entry) { return std::hypot(sum, entry); });
}

double largest_difference(const Dense& a, const Dense& b) {
  double largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (const double difference : a[i] - b[i]) {
      if (std::isnan(difference)) return difference;
      largest = std::max(largest, std::abs(difference));
    }
  }
  return largest;
}

Dense inverse(Dense a) {
  const int size = static_cast<int>(a.size());
  Dense result = identity(size);
  for (int k = 0; k < size; ++k) {
    int best = k;
    for (int i = k; i < size; ++i) best = std::abs(a[i][k]) > std::abs(a[best][k]) ? i : best;
    std::swap(a[k], a[best]);
    std::swap(result[k], result[best]);
    result[k] = 1 / a[k][k] * result[k];
    a[k] = 1 / a[k][k] * a[k];
    for (int i = 0; i < size; ++i) {
      if (i == k) continue;
      result[i] = result[i] - a[i][k] * result[k];
      a[i] = a[i] - a[i][k] * a[k];
    }
  }
  return result;
}

Dense tridiagonal(int size, double below, double diagonal, double above) {
  Dense a(size, Column(size));
  for (int i = 0; i < size; ++i) {
    a[i][i] = diagonal;
    if (i > 0) a[i][i - 1] = below;
    if (i + 1 < size) a[i][i + 1] = above;
  }
  return a;
}

Dense lattice_laplacian(int side, double shift) {
  Dense a = shift * identity(side * side);
  const auto link = [&](int p, int q) {
    a[p][q] = a[q][p] = -1;
    a[p][p] += 1;
    a[q][q] += 1;
  };
  for (int p = 0; p < side * side; ++p) {
    if (p % side > 0) link(p, p - 1);
    if (p >= side) link(p, p - side);
  }
  return a;
}

SparseMatrix to_sparse(const Context& context, const SparseRows& rows, int columns) {
  std::vector<std::size_t> offsets{0};
  std::vector<int> indices;
  Column values;
  for (const auto& row : rows) {
    for (const auto& [column, value] : row) {
      indices.push_back(column);
      values.push_back(value);
    }
    offsets.push_back(indices.size());
  }
  return SparseMatrix::from_host(context, columns, offsets, indices, values);
}

SparseMatrix to_sparse(const Context& context, const Dense& a) {
  const int columns = static_cast<int>(a[0].size());
  SparseRows rows(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (int j = 0; j < columns; ++j) {
      if (a[i][j] != 0) rows[i][j] = a[i][j];
    }
  }
  return to_sparse(context, rows, columns);
}

Vector<double> to_vector(const Context& context, const Column& x) {
  return {context, upload(context, "test", x)};
}

Column to_column(const Vector<double>& x) {
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), x.view());
  return {host.data(), host.data() + host.size()};
}

Dense to_dense(Preconditioner& preconditioner, const Context& context, int size) {
  Dense columns;
  Vector<double> z = to_vector(context, Column(size, std::nan("")));
  for (const Column& unit : identity(size)) {
    preconditioner.apply(to_vector(context, unit), z);
    columns.push_back(to_column(z));
  }
  return transpose(columns);
}

}  // namespace terrace::test
