#pragma once

// The two traversals of a SlicedMatrix. A kernel is a functor of a Lane.

#include <terrace/kernels/modes.hpp>
#include <terrace/kernels/sparse/launch.hpp>
#include <terrace/kernels/sparse/slices.hpp>

namespace terrace::detail {

enum class Half { lower, upper, both };

template <class T>
struct Lane {
  int row;
  T inverse_diagonal;
  T sum;  ///< of the entries in the chosen half, times x

  KOKKOS_FORCEINLINE_FUNCTION T diagonal() const {
    return inverse_diagonal != 0 ? 1 / inverse_diagonal : 0;
  }
};

/// Sums over `Lanes` neighbouring lanes of a slice: all on a CPU, and one on a GPU.
template <Half half, int Lanes, class T, class Visit>
KOKKOS_FORCEINLINE_FUNCTION void visit_lanes(const typename SlicedMatrix<T>::Data& a, const T* x,
                                             int number, int first_lane, const Visit& visit) {
  const Slice slice = a.slices[number];
  const int begin = half == Half::upper ? slice.lower : 0;
  const int end = half == Half::lower ? slice.lower : slice.lower + slice.upper;
  const int* indices = a.indices + slice.start + first_lane;
  const T* values = a.values + slice.start + first_lane;
  T sums[Lanes] = {};
  for (Index at = Index{begin} * kSliceRows; at < Index{end} * kSliceRows; at += kSliceRows) {
    TERRACE_UNROLL
    for (int lane = 0; lane < Lanes; ++lane) sums[lane] += values[at + lane] * x[indices[at + lane]];
  }
  const Index first = Index{number} * kSliceRows + first_lane;
  TERRACE_UNROLL
  for (int lane = 0; lane < Lanes; ++lane) {
    const int row = a.rows[first + lane];
    if (row >= 0) visit(Lane<T>{row, a.inverse_diagonal[first + lane], sums[lane]});
  }
}

template <Half half, class T, class Kernel>
struct SliceThread {
  typename SlicedMatrix<T>::Data a;
  const T* x;
  Kernel kernel;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t thread) const {
    visit_lanes<half, 1>(a, x, static_cast<int>(thread / kSliceRows),
                         static_cast<int>(thread % kSliceRows), kernel);
  }
};

template <Half half, class T, class Kernel>
void run_phase(const char* label, const SlicedMatrix<T>& a, const std::vector<int>& bounds,
               Index entries, SweepOrder order, const T* x, const Kernel& kernel) {
  const Context& context = a.context();
  const typename SlicedMatrix<T>::Data data = a.data();
  if constexpr (kRunsOnHost) {
    if (context.traversal() == Traversal::rows) {
      const int* runs = bounds.data();
      const Items tasks{static_cast<int>(bounds.size()) - 1, entries};
      return for_each_item(context, label, tasks, [=](int task) {
        const Kernel own = kernel;
        const int step = order == SweepOrder::forward ? 1 : -1;
        const int last = step > 0 ? runs[task + 1] : runs[task] - 1;
        for (int slice = step > 0 ? runs[task] : runs[task + 1] - 1; slice != last; slice += step) {
          visit_lanes<half, kSliceRows>(data, x, slice, 0, own);
        }
      });
    }
  }
  Kokkos::parallel_for(label,
                       ThreadPolicy(context.space(), Index{bounds.front()} * kSliceRows,
                                    Index{bounds.back()} * kSliceRows),
                       SliceThread<half, T, Kernel>{data, x, kernel});
}

/// Visits the rows in the order of a sweep, so the kernel may write to its row of x.
template <Half half, class T, class Kernel>
void sweep_lanes(const char* label, const SlicedMatrix<T>& a, SweepOrder order, const T* x,
                 const Kernel& kernel) {
  const auto& phases = a.plan().phases();
  for (std::size_t n = 0; n < phases.size(); ++n) {
    const auto& phase = phases[order == SweepOrder::forward ? n : phases.size() - 1 - n];
    run_phase<half>(label, a, phase.bounds, phase.entries, order, x, kernel);
  }
}

/// Visits the rows in any order.
template <Half half, class T, class Kernel>
void for_each_lane(const char* label, const SlicedMatrix<T>& a, const T* x, const Kernel& kernel) {
  const SweepPlan::Phase& whole = a.plan().whole();
  run_phase<half>(label, a, whole.bounds, whole.entries, SweepOrder::forward, x, kernel);
}

}  // namespace terrace::detail
