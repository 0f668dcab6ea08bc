#pragma once

// Small systems on the host, and residuals that do not use Terrace's kernels.

#include <cmath>
#include <random>
#include <terrace/kernels/sparse/matrix.hpp>
#include <terrace/kernels/upload.hpp>
#include <vector>

namespace terrace::test {

using Numbers = std::vector<double>;

struct HostRows {
  int columns = 0;
  std::vector<std::vector<std::pair<int, double>>> rows{};

  SparseMatrix on(const Context& context) const {
    std::vector<Offset> offsets{0};
    std::vector<int> indices;
    Numbers values;
    for (const auto& row : rows) {
      for (const auto& [column, value] : row) {
        indices.push_back(column);
        values.push_back(value);
      }
      offsets.push_back(indices.size());
    }
    return SparseMatrix::from_host(context, columns, offsets, indices, values);
  }

  HostRows times(double factor) const {
    HostRows result = *this;
    for (auto& row : result.rows) {
      for (auto& entry : row) entry.second *= factor;
    }
    return result;
  }

  double relative_residual(const Numbers& b, const Numbers& x) const {
    double residual = 0;
    double reference = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      double r = b[i];
      for (const auto& [column, value] : rows[i]) r -= value * x[column];
      residual = std::hypot(residual, r);
      reference = std::hypot(reference, b[i]);
    }
    return residual / reference;
  }
};

/// Five-point diffusion with upwind convection, and Dirichlet faces or free ones. The rows are
/// unsorted, and their diagonals come in several parts.
inline HostRows five_point(int side, double convection = 0, bool free_faces = false) {
  HostRows a{side * side};
  for (int point = 0; point < side * side; ++point) {
    auto& row = a.rows.emplace_back();
    const auto link = [&](bool inside, int step, double weight) {
      if (inside) row.emplace_back(point + step, -weight);
      if (inside || !free_faces) row.emplace_back(point, weight);
    };
    link(point % side + 1 < side, 1, 1);
    link(point % side > 0, -1, 1 + convection);
    link(point / side + 1 < side, side, 1);
    link(point / side > 0, -side, 1);
  }
  return a;
}

inline Numbers random_numbers(int count) {
  std::mt19937 generator(7);
  std::uniform_real_distribution<double> uniform(-1, 2);
  Numbers numbers(count);
  for (double& number : numbers) number = uniform(generator);
  return numbers;
}

inline Vector<double> to_vector(const Context& context, const Numbers& numbers) {
  return {context, upload(context, "numbers", numbers)};
}

template <class View>
auto to_host(const View& view) {
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
  return std::vector<typename View::non_const_value_type>(host.data(), host.data() + host.size());
}

}  // namespace terrace::test
