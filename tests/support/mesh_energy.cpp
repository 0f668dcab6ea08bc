#include "support/mesh_energy.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <set>

#include "support/host_callbacks.hpp"

namespace terrace::test {

GradientDensity power_density(double p, double offset) {
  return [=](const std::array<double, 4>& s, double /*x*/) {
    const double square = offset + s[0] * s[0] + s[1] * s[1];
    const double factor = std::pow(square, p / 2 - 1);
    const double change = square > 0 ? (p - 2) * factor / square : 0;
    Expansion w{square * factor / p};
    for (int a = 0; a < 2; ++a) {
      w.first[a] = factor * s[a];
      for (int b = 0; b < 2; ++b) w.second[a][b] = (a == b ? factor : 0) + change * s[a] * s[b];
    }
    return w;
  };
}

// |F|^2 / 2 - 1 - log J + (log J)^2, with F = I + grad u and J = det F.
GradientDensity neo_hookean() {
  return [](const std::array<double, 4>& s, double /*x*/) {
    const std::array<double, 4> f{1 + s[0], s[1], s[2], 1 + s[3]};
    const std::array<double, 4> cofactor{f[3], -f[2], -f[1], f[0]};
    const double volume = f[0] * f[3] - f[1] * f[2];
    const double log = std::log(volume);
    const double first = (2 * log - 1) / volume;
    const double second = (3 - 2 * log) / (volume * volume);
    Expansion w{log * log - log - 1};
    for (int a = 0; a < 4; ++a) {
      w.value += f[a] * f[a] / 2;
      w.first[a] = f[a] + first * cofactor[a];
      for (int b = 0; b < 4; ++b) w.second[a][b] = second * cofactor[a] * cofactor[b];
      w.second[a][a] += 1;
      w.second[a][3 - a] += a == 0 || a == 3 ? first : -first;
    }
    return w;
  };
}

Potential uniform_load(double load) {
  return [=](double u, double, double) { return std::array<double, 3>{-load * u, -load, 0}; };
}

MeshEnergy::MeshEnergy(int cells, GradientDensity density, Potential potential, int components,
                       Fixed fixed)
    : density_(std::move(density)), potential_(std::move(potential)), components_(components) {
  std::mt19937 random(7);
  const auto place = [&](int n) {
    const double shift = 0.45 * (static_cast<double>(random()) / std::mt19937::max() - 0.5);
    return (n % cells == 0 ? n : n + shift) / cells;
  };
  int unknowns = 0;
  for (int j = 0; j <= cells; ++j) {
    for (int i = 0; i <= cells; ++i) {
      const bool is_fixed = fixed == Fixed::all_round ? i % cells == 0 || j % cells == 0
                                                      : fixed == Fixed::left && i == 0;
      nodes_.push_back({place(i), place(j), is_fixed ? -1 : unknowns});
      unknowns += is_fixed ? 0 : components;
      if (i == 0 || j == 0) continue;
      const int c = j * (cells + 1) + i, d = c - 1, b = c - cells - 1, a = b - 1;
      const bool rises = random() % 2 == 0;
      triangles_.push_back({a, b, rises ? c : d});
      triangles_.push_back({rises ? a : b, c, d});
    }
  }
  std::vector<std::set<int>> rows(unknowns);
  for (const auto& triangle : triangles_) {
    for (int m = 0; m < 3 * components; ++m) {
      for (int n = 0; n < 3 * components; ++n) {
        const int row = nodes_[triangle[m % 3]].first, column = nodes_[triangle[n % 3]].first;
        if (row >= 0 && column >= 0) rows[row + m / 3].insert(column + n / 3);
      }
    }
  }
  for (const std::set<int>& row : rows) {
    indices.insert(indices.end(), row.begin(), row.end());
    offsets.push_back(indices.size());
  }
}

Offset MeshEnergy::entry(int row, int column) const {
  Offset n = offsets[row];
  while (indices[n] != column) ++n;
  return n;
}

double MeshEnergy::assemble(const Values& u, Values* gradient, Values* hessian) const {
  double total = 0;
  for (const auto& triangle : triangles_) {
    const Node p[] = {nodes_[triangle[0]], nodes_[triangle[1]], nodes_[triangle[2]]};
    const double area =
        ((p[1].x - p[0].x) * (p[2].y - p[0].y) - (p[2].x - p[0].x) * (p[1].y - p[0].y)) / 2;
    struct Basis {
      int unknown, node, slot;
      double hat[2];
    };
    Basis bases[6];
    int count = 0;
    std::array<double, 4> slopes{};
    for (int n = 0; n < 3; ++n) {
      const Node &next = p[(n + 1) % 3], &last = p[(n + 2) % 3];
      for (int c = 0; c < components_ && p[n].first >= 0; ++c) {
        const Basis& basis =
            bases[count++] = {p[n].first + c,
                              n,
                              2 * c,
                              {(next.y - last.y) / (2 * area), (last.x - next.x) / (2 * area)}};
        for (int k = 0; k < 2; ++k) slopes[basis.slot + k] += u[basis.unknown] * basis.hat[k];
      }
    }
    const Expansion w = density_(slopes, (p[0].x + p[1].x + p[2].x) / 3);
    total += area * w.value;
    for (int m = 0; m < count; ++m) {
      const Basis& a = bases[m];
      const auto v = potential_(u[a.unknown], p[a.node].x, p[a.node].y);
      total += area / 3 * v[0];
      if (gradient != nullptr) {
        (*gradient)[a.unknown] +=
            area * (v[1] / 3 + w.first[a.slot] * a.hat[0] + w.first[a.slot + 1] * a.hat[1]);
      }
      for (int n = 0; n < count && hessian != nullptr; ++n) {
        const Basis& b = bases[n];
        double sum = m == n ? v[2] / 3 : 0;
        for (int k = 0; k < 4; ++k) {
          sum += a.hat[k / 2] * w.second[a.slot + k / 2][b.slot + k % 2] * b.hat[k % 2];
        }
        (*hessian)[entry(a.unknown, b.unknown)] += area * sum;
      }
    }
  }
  return total;
}

Values MeshEnergy::gradient(const Values& u) const {
  Values result(u.size());
  assemble(u, &result, nullptr);
  return result;
}

Values MeshEnergy::sample(const std::function<double(double, double, int)>& function) const {
  Values values;
  for (const Node& node : nodes_) {
    for (int c = 0; c < components_ && node.first >= 0; ++c) {
      values.push_back(function(node.x, node.y, c));
    }
  }
  return values;
}

Values MeshEnergy::solve_banded(const Values& hessian, Values b) const {
  const int n = size();
  int band = 0;
  for (int i = 0; i < n; ++i) band = std::max(band, i - indices[offsets[i]]);
  std::vector<Values> factor(n, Values(band + 1));
  const auto l = [&](int i, int j) -> double& { return factor[i][j - i + band]; };
  for (int i = 0; i < n; ++i) {
    const int first = std::max(0, i - band);
    for (Offset at = offsets[i]; at < offsets[i + 1] && indices[at] <= i; ++at) {
      l(i, indices[at]) = hessian[at];
    }
    for (int j = first; j <= i; ++j) {
      for (int k = first; k < j; ++k) l(i, j) -= l(i, k) * l(j, k);
      l(i, j) = j < i ? l(i, j) / l(j, j) : std::sqrt(l(i, i));
      b[i] = j < i ? b[i] - l(i, j) * b[j] : b[i] / l(i, i);
    }
  }
  for (int i = n - 1; i >= 0; --i) {
    b[i] /= l(i, i);
    for (int j = std::max(0, i - band); j < i; ++j) b[j] -= l(i, j) * b[i];
  }
  return b;
}

Values MeshEnergy::newton(Values u) const {
  for (int iteration = 0; iteration < 100; ++iteration) {
    Values g(u.size()), hessian(indices.size()), next(u.size());
    const double value = assemble(u, &g, &hessian);
    const Values d = solve_banded(hessian, g);
    for (double length = 1; length > 1e-12; length /= 2) {
      for (int i = 0; i < size(); ++i) next[i] = u[i] - length * d[i];
      if (assemble(next, nullptr, nullptr) <= value + 1e-12) break;
    }
    u = next;
    if (!(std::inner_product(d.begin(), d.end(), d.begin(), 0.0) > 1e-22)) break;
  }
  return u;
}

SparseMatrix MeshEnergy::matrix(const Context& context) const {
  return SparseMatrix::from_host(context, size(), offsets, indices, Values(indices.size()));
}

SparseCallbacks MeshEnergy::callbacks() const {
  const HostFunction function = [this](const Values& u, Values& g) {
    return assemble(u, &g, nullptr);
  };
  return {host_callbacks(size(), function).value_and_gradient,
          [this](const InputView& x, const OutputView& out) {
            ++hessians;
            Values values(out.size());
            assemble(read_view(x), nullptr, &values);
            write_view(values, out);
          }};
}

}  // namespace terrace::test
