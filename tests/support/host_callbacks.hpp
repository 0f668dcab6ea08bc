#pragma once

// Callbacks that work on the host.

#include "support/host_problem.hpp"

namespace terrace::test {

using HostFunction = std::function<double(const Values& x, Values& gradient)>;
using HostProduct = std::function<Values(const Values& x, const Values& v)>;
using HostMap = std::function<Values(const Values&)>;

inline Values read_view(const InputView& view) {
  Values values(view.size());
  Kokkos::deep_copy(Kokkos::View<double*, Kokkos::HostSpace>(values.data(), values.size()), view);
  return values;
}

inline void write_view(const Values& values, const OutputView& view) {
  Kokkos::deep_copy(view,
                    Kokkos::View<const double*, Kokkos::HostSpace>(values.data(), values.size()));
}

inline ObjectiveCallbacks host_callbacks(Index size, const HostFunction& function,
                                         const HostProduct& product = {}) {
  ObjectiveCallbacks callbacks{size};
  callbacks.value_and_gradient = [function](const InputView& x, const OutputView& out) {
    Values gradient(x.size());
    const double value = function(read_view(x), gradient);
    write_view(gradient, out);
    return value;
  };
  if (!product) return callbacks;
  callbacks.hessian_product = [product](const InputView& x, const InputView& v,
                                        const OutputView& out) {
    write_view(product(read_view(x), read_view(v)), out);
  };
  return callbacks;
}

inline TransferCallbacks::Map host_map(const HostMap& map) {
  return [map](const InputView& in, const OutputView& out) { write_view(map(read_view(in)), out); };
}

/// Linear interpolation from n to 2 n + 1 points on a line.
inline TransferCallbacks line_transfer(Index coarse_size) {
  const auto prolong = [](const Values& coarse) {
    Values fine(2 * coarse.size() + 1);
    for (std::size_t p = 0; p < coarse.size(); ++p) {
      fine[2 * p] += coarse[p] / 2;
      fine[2 * p + 1] = coarse[p];
      fine[2 * p + 2] = coarse[p] / 2;
    }
    return fine;
  };
  const auto transpose = [](const Values& fine) {
    Values coarse;
    for (std::size_t p = 1; p < fine.size(); p += 2)
      coarse.push_back(fine[p] + (fine[p - 1] + fine[p + 1]) / 2);
    return coarse;
  };
  return {2 * coarse_size + 1, coarse_size, host_map(prolong), host_map(transpose)};
}

/// Linear elements on [0, 1] for the integral of k u'^2 / 2 + reaction exp(u) - 40 u, with zero at
/// the ends. The conductivity k grows by the factor `contrast` from one end to the other.
struct Rod {
  Index size;
  double reaction = 1;
  double contrast = 1;

  template <class T>
  T evaluate(const Values& u, Values& gradient, T reaction_weight, T load) const {
    const T h = T(1) / T(size + 1);
    T value = 0;
    std::fill(gradient.begin(), gradient.end(), 0);
    for (Index cell = 0; cell <= size; ++cell) {
      const T left = cell > 0 ? T(u[cell - 1]) : 0;
      const T right = cell < size ? T(u[cell]) : 0;
      const T flux = std::pow(T(contrast), (T(cell) + T(0.5)) * h) * (right - left) / h;
      value += flux * (right - left) / 2;
      if (cell > 0) gradient[cell - 1] -= flux;
      if (cell == size) break;
      const T e = reaction_weight == 0 ? 0 : reaction_weight * std::exp(right);
      value += h * (e - load * right);
      gradient[cell] += flux + h * (e - load);
    }
    return value;
  }
  double operator()(const Values& u, Values& gradient) const {
    return evaluate(u, gradient, reaction, 40.0);
  }

  Values hessian_times(const Values& u, const Values& v) const {
    Values product(size);
    evaluate(v, product, 0.0, 0.0);
    for (Index p = 0; p < size; ++p)
      product[p] += reaction * std::exp(u[p]) * v[p] / double(size + 1);
    return product;
  }

  ObjectiveCallbacks callbacks(bool with_hessian = true) const {
    const HostProduct product = [rod = *this](const Values& u, const Values& v) {
      return rod.hessian_times(u, v);
    };
    return host_callbacks(size, *this, with_hessian ? product : HostProduct());
  }

  double relative_gradient(const Values& u) const {
    Values first(size);
    Values last(size);
    (*this)(Values(size), first);
    (*this)(u, last);
    return euclidean_norm(last) / euclidean_norm(first);
  }
};

}  // namespace terrace::test
