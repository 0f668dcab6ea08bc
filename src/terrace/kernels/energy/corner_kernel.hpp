#pragma once

// The one kernel that is compiled with a user's density. A launch evaluates it at the same corner
// of every cell, with one-sided differences along the cell's edges, and adds to the edges' fluxes
// and to the Hessian. Each field is written at a single offset from the cell, so no two threads
// meet and no atomics are needed.

#include <functional>
#include <terrace/kernels/energy/density.hpp>
#include <terrace/kernels/traversal/launch.hpp>

namespace terrace::detail {

/// Fields for the pairs of components: that of (a, b) starts at `data + a * row + b * column`.
struct BlockTarget {
  double* data;
  Index row, column;

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void add(int a, int b, Index index, math::Sparse<T> term) const {
    if (term.present) data[a * row + b * column + index] += term.value;
  }
};

/// One axis of a corner, in the caller's order.
struct CornerAxis {
  int along[3];  ///< picks the cell's number from (i, j, k)
  /// In the whole grid. Across a periodic face the first is -1, which stands for the last.
  int first_cell, last_cell;
  /// Those whose value this rank adds to the energy. The next is the neighbour's.
  int counted_cells;
  Index to_neighbour;
  double sign;  ///< of the neighbour's direction
  // Each of these is for the usual cells, and then for the last.
  double inverse_length[2], relative_length[2], corner_offset[2];
  double spacing;
  /// At the edge's low end: the flux of component a as block (a, 0), and its derivative by u_b.
  BlockTarget flux, flux_derivative;
  /// Between the neighbour and the corner.
  BlockTarget link;
};

/// All pointers are shifted so that a cell's index leads to the entry that they serve.
struct CornerFrame {
  CornerAxis axes[3];
  /// Between the neighbours along axes i > j, at i + j - 1.
  BlockTarget diagonal_links[3];
  BlockTarget gradient, shift;
  const double* u;
  const double* coefficients;
  Index component_stride;
  double weight;
};

/// What a launch sums. The needs count the cells at which such a second derivative is present.
/// From kCurvesInU on come, for each component, the magnitudes of those that involve its value.
enum CornerSum { kValue, kMagnitude, kNeedsDiagonals, kNeedsFluxDerivatives, kCurvesInU };

template <class T, class Function>
struct CornerKernel {
  using Traits = DensityTraits<Function>;
  using Numbering = typename Traits::Numbering;
  using Jet = math::Jet<T, Traits::kVariables>;
  using Term = math::Sparse<T>;
  static constexpr int kDimension = Traits::kDimension;
  static constexpr int kComponents = Traits::kComponents;
  using Result = Sums<kCurvesInU + kComponents>;

  CornerFrame frame;
  Function density;

  TERRACE_FLAT_FUNCTION Result operator()(const Point& p) const {
    double position[3] = {};
    double volume = frame.weight;
    int uncounted = 0;
    Vec<T, kDimension> slope_factor;
    Vec<T, Traits::kVariables> state;
    unrolled<kDimension>([&](int i) {
      const CornerAxis& axis = frame.axes[i];
      const int own = axis.along[0] * p.i + axis.along[1] * p.j + axis.along[2] * p.k;
      const int last_cell = axis.last_cell;
      const int number = own + axis.first_cell;
      const int cell = number < 0 ? last_cell : number;
      uncounted |= int{own == axis.counted_cells};
      const auto pick = [is_last = cell == last_cell](const double(&choice)[2]) {
        const double usual = choice[0];
        const double last = choice[1];
        return is_last ? last : usual;
      };
      position[i] = axis.spacing * cell + pick(axis.corner_offset);
      volume *= pick(axis.relative_length);
      const double factor = pick(axis.inverse_length);
      slope_factor[i] = static_cast<T>(factor);
      unrolled<kComponents>([&](int a) {
        const double* u = frame.u + a * frame.component_stride + p.index;
        state[Numbering::u(a)] = static_cast<T>(u[0]);
        state[Numbering::grad(a, i)] = static_cast<T>(factor * (u[axis.to_neighbour] - u[0]));
      });
    });
    const Site site({position[0], position[1], position[2]}, frame.coefficients + p.index,
                    kCoefficientsOf<Function>, frame.component_stride);
    const Jet w = differentiate(density, site, state);
    const double in_cell = volume * w.value;
    const double value = uncounted == 0 ? in_cell : 0;
    Result result{{value, math::abs(value)}};
    scatter_gradient(w, static_cast<T>(volume), slope_factor, p.index);
    unrolled<kComponents * kComponents>([&](int block) {
      scatter_block(w, block / kComponents, block % kComponents, static_cast<T>(volume),
                    slope_factor, p.index, result);
    });
    return result;
  }

  TERRACE_FLAT_FUNCTION void scatter_gradient(const Jet& w, T volume,
                                              const Vec<T, kDimension>& slope_factor,
                                              Index index) const {
    unrolled<kComponents>([&](int a) {
      frame.gradient.add(a, 0, index, volume * w.firsts[Numbering::u(a)]);
      unrolled<kDimension>([&](int i) {
        const T factor = static_cast<T>(frame.axes[i].sign) * volume * slope_factor[i];
        frame.axes[i].flux.add(a, 0, index, factor * w.firsts[Numbering::grad(a, i)]);
      });
    });
  }

  // In the differences d_i = u(neighbour i) - u(corner), the Hessian is the quadratic form
  // K_ij d_i d_j + 2 M_i d_i u + C u u. Links are the negatives of its entries between points.
  TERRACE_FLAT_FUNCTION void scatter_block(const Jet& w, int a, int b, T volume,
                                           const Vec<T, kDimension>& slope_factor, Index index,
                                           Result& result) const {
    const Term c = volume * w.seconds[Jet::pair(Numbering::u(a), Numbering::u(b))];
    frame.shift.add(a, b, index, c);
    if (c.present) result.values[kCurvesInU + b] += math::abs(c.value);
    unrolled<kDimension>([&](int i) {
      const CornerAxis& axis = frame.axes[i];
      const T weight = volume * slope_factor[i];
      const Term m = weight * w.seconds[Jet::pair(Numbering::grad(a, i), Numbering::u(b))];
      axis.flux_derivative.add(a, b, index, static_cast<T>(axis.sign) * m);
      if (m.present) {
        result.values[kNeedsFluxDerivatives] = 1;
        result.values[kCurvesInU + b] += math::abs(m.value);
      }
      Term link = T(-1) * m;
      unrolled<kDimension>([&](int j) {
        const Term k = (weight * slope_factor[j]) *
                       w.seconds[Jet::pair(Numbering::grad(a, i), Numbering::grad(b, j))];
        link = link + k;
        if (j >= i) return;
        frame.diagonal_links[i + j - 1].add(a, b, index, T(-1) * k);
        if (k.present) result.values[kNeedsDiagonals] = 1;
      });
      axis.link.add(a, b, index, link);
    });
  }
};

using CornerSums = Sums<kMaxSums>;

/// A density with its type erased.
struct CompiledDensity {
  using Launch = std::function<void(const Context&, const Sites&, const CornerFrame&, CornerSums&)>;

  int dimension, components, coefficients;
  Launch in_double;
  Launch in_float;  ///< may be empty
};

template <class T, class Function>
CompiledDensity::Launch corner_launch(const Function& density) {
  return [density](const Context& context, const Sites& cells, const CornerFrame& frame,
                   CornerSums& sums) {
    using Kernel = CornerKernel<T, Function>;
    reduce_into<Tail::exact, Reduction::sum, kCurvesInU + Kernel::kComponents>(
        sums.values, context, "terrace::energy::corners", cells, Kernel{frame, density});
  };
}

template <class Function>
CompiledDensity compile_density(const Function& density) {
  using Traits = DensityTraits<Function>;
  CompiledDensity compiled{Traits::kDimension, Traits::kComponents, kCoefficientsOf<Function>,
                           corner_launch<double>(density), nullptr};
  // A large density takes long to compile, and its cost is in writing the Hessian.
  if constexpr (!kIsHandWritten<Function> && Traits::kVariables <= 8) {
    compiled.in_float = corner_launch<float>(density);
  }
  return compiled;
}

}  // namespace terrace::detail
