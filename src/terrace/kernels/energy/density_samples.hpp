#pragma once

#include <functional>
#include <terrace/kernels/energy/density.hpp>
#include <terrace/kernels/traversal/launch.hpp>
#include <terrace/kernels/upload.hpp>

namespace terrace::detail {

/// Evaluates a density on the device, where its Views are, at states given on the host.
struct DensitySampler {
  int dimension, components, coefficients;

  /// A sample is x, y, z, the coefficients and the variables. Its result is the value, the first
  /// derivatives, and the full matrix of the second ones.
  std::function<std::vector<double>(const Context&, const std::vector<double>& samples)> evaluate;
};

template <class Function>
struct SampleDensityKernel {
  static constexpr int kVariables = DensityTraits<Function>::kVariables;
  static constexpr int kInputs = 3 + kCoefficientsOf<Function> + kVariables;
  static constexpr int kOutputs = 1 + kVariables + kVariables * kVariables;

  Function density;
  const double* samples;
  double* results;

  KOKKOS_INLINE_FUNCTION void operator()(const Point& p) const {
    const double* in = samples + Index{p.k} * kInputs;
    double* out = results + Index{p.k} * kOutputs;
    Vec<double, kVariables> state;
    for (int i = 0; i < kVariables; ++i) state[i] = in[kInputs - kVariables + i];
    const auto w = differentiate(
        density, Site({in[0], in[1], in[2]}, in + 3, kCoefficientsOf<Function>, 1), state);
    out[0] = w.value;
    for (int i = 0; i < kVariables; ++i) {
      out[1 + i] = w.firsts[i].value;
      for (int j = 0; j < kVariables; ++j) {
        out[1 + kVariables * (i + 1) + j] = w.seconds[w.pair(i, j)].value;
      }
    }
  }
};

template <class Function>
DensitySampler density_sampler(const Function& density) {
  using Traits = DensityTraits<Function>;
  using Kernel = SampleDensityKernel<Function>;
  const auto evaluate = [density](const Context& context, const std::vector<double>& samples) {
    const auto count = static_cast<Index>(samples.size()) / Kernel::kInputs;
    std::vector<double> results(count * Kernel::kOutputs);
    const auto in = upload(context, "terrace::check::samples", samples);
    const auto out = upload(context, "terrace::check::results", results);
    for_each_point<Tail::exact>(context, "terrace::check::density", Layout::flat(count),
                                Kernel{density, in.data(), out.data()});
    context.fence();
    Kokkos::deep_copy(Kokkos::View<double*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>(
                          results.data(), results.size()),
                      out);
    return results;
  };
  return {Traits::kDimension, Traits::kComponents, kCoefficientsOf<Function>, evaluate};
}

}  // namespace terrace::detail
