#pragma once

// The two traversals of a SlicedMatrix. A kernel is a functor of a Lane.

#include <terrace/kernels/modes.hpp>
#include <terrace/kernels/sparse/halo_exchange.hpp>
#include <terrace/kernels/sparse/launch.hpp>
#include <terrace/kernels/sparse/quad.hpp>
#include <terrace/kernels/sparse/slices.hpp>

namespace terrace::detail {

enum class Half { lower, upper, both };

template <class T>
struct Lane {
  int row;
  T inverse_diagonal;
  T sum;  ///< of the entries in the chosen half, times x
  Index place;

  KOKKOS_FORCEINLINE_FUNCTION T diagonal() const {
    return inverse_diagonal != 0 ? 1 / inverse_diagonal : 0;
  }
};

template <class T>
struct RowResidual {
  const T* b;
  const T* x;
  T* out;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lane<T>& lane) const {
    out[lane.row] = b[lane.row] - lane.sum - lane.diagonal() * x[lane.row];
  }
};

/// After a sweep from zero, this of the upper half is the residual of a row that is not stiff.
template <class T>
struct NegatedSum {
  T* out;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lane<T>& lane) const {
    out[lane.row] = -lane.sum;
  }
};

/// Calls `visit(begin, end)` for the entries of a slice in each chosen half.
template <Half half, class Visit>
KOKKOS_FORCEINLINE_FUNCTION void visit_halves(const Slice* slice, const Visit& visit) {
  if (half != Half::upper) visit(slice[0].lower, slice[1].lower);
  if (half != Half::lower) visit(slice[0].upper, slice[1].upper);
}

template <class T, class Kernel>
KOKKOS_FORCEINLINE_FUNCTION void finish_row(const typename SlicedMatrix<T>::Data& a, Index place,
                                            T sum, const Kernel& kernel) {
  const int row = a.rows[place];
  if (row >= 0) kernel(Lane<T>{row, a.inverse_diagonal[place], sum, place});
}

template <Half half, class T, class Kernel>
struct LaneThread {
  typename SlicedMatrix<T>::Data a;
  const T* x;
  Kernel kernel;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t place) const {
    T sum = 0;
    visit_halves<half>(a.slices + place / kLanesPerSlice, [&](Offset begin, Offset end) {
      for (Offset at = begin + place % kLanesPerSlice; at < end; at += kLanesPerSlice) {
        sum += a.values[at] * x[a.indices[at]];
      }
    });
    finish_row(a, place, sum, kernel);
  }
};

/// One CPU thread's run of slices, with `Rows` rows in each.
template <Half half, int Rows, class T, class Kernel>
struct SliceRun {
  typename SlicedMatrix<T>::Data a;
  const T* x;
  Kernel kernel;
  const int* bounds;
  int step;

  TERRACE_FLATTEN void operator()(int task) const {
    const SliceRun own = *this;
    const int last = step > 0 ? bounds[task + 1] : bounds[task] - 1;
    for (int slice = step > 0 ? bounds[task] : bounds[task + 1] - 1; slice != last; slice += step) {
      own.visit(slice);
    }
  }

  void visit(int slice) const {
    const std::ptrdiff_t ahead = std::ptrdiff_t{2048} * step;
    Quad<T> sums[kLanesPerSlice / 4];
    visit_halves<half>(a.slices + slice, [&](Offset begin, Offset end) {
      for (Offset at = begin; at < end; at += kLanesPerSlice) {
        prefetch(a.values + at, ahead);
        prefetch(a.indices + at, ahead);
        TERRACE_UNROLL
        for (int n = 0; n < kLanesPerSlice / 4; ++n)
          sums[n].add(a.values + at + 4 * n, a.indices + at + 4 * n, x);
      }
    });
    if constexpr (Rows == 1) {
      for (int n = 1; n < kLanesPerSlice / 4; ++n) sums[0] += sums[n];
      finish_row(a, slice, sums[0].total(), kernel);
    } else {
      prefetch(a.rows + Index{slice} * Rows, ahead / 2);
      prefetch(a.inverse_diagonal + Index{slice} * Rows, ahead / 2);
      TERRACE_UNROLL
      for (int lane = 0; lane < Rows; ++lane) {
        finish_row(a, Index{slice} * Rows + lane, sums[lane / 4][lane % 4], kernel);
      }
    }
  }
};

/// Calls `visit` with the SliceRun that suits the matrix.
template <Half half, class T, class Kernel, class Visit>
void visit_slice_runs(const SlicedMatrix<T>& a, const int* bounds, SweepOrder order, const T* x,
                      const Kernel& kernel, const Visit& visit) {
  const int step = order == SweepOrder::forward ? 1 : -1;
  if (a.plan().rows_per_slice() == 1)
    return visit(SliceRun<half, 1, T, Kernel>{a.data(), x, kernel, bounds, step});
  visit(SliceRun<half, kLanesPerSlice, T, Kernel>{a.data(), x, kernel, bounds, step});
}

template <Half half, class T, class Kernel>
void run_phase(const char* label, const SlicedMatrix<T>& a, const SweepPlan::Phase& phase,
               SweepOrder order, const T* x, const Kernel& kernel) {
  if (phase.bounds.front() == phase.bounds.back()) return;
  const Context& context = a.context();
  if constexpr (kRunsOnHost) {
    if (context.traversal() == Traversal::rows) {
      const Items tasks{static_cast<int>(phase.bounds.size()) - 1, phase.entries};
      return visit_slice_runs<half>(a, phase.bounds.data(), order, x, kernel, [&](const auto& run) {
        for_each_item(context, label, tasks, run);
      });
    }
  }
  context.flush();
  Kokkos::parallel_for(label,
                       ThreadPolicy(context.space(), Index{phase.bounds.front()} * kLanesPerSlice,
                                    Index{phase.bounds.back()} * kLanesPerSlice),
                       LaneThread<half, T, Kernel>{a.data(), x, kernel});
}

/// Visits the rows of some phases in order, so the kernel may write to its row of x.
template <Half half, class T, class Kernel>
void sweep_lanes(const char* label, const SlicedMatrix<T>& a,
                 const std::vector<SweepPlan::Phase>& phases, SweepOrder order, const T* x,
                 const Kernel& kernel) {
  for (std::size_t n = 0; n < phases.size(); ++n) {
    const auto& phase = phases[order == SweepOrder::forward ? n : phases.size() - 1 - n];
    run_phase<half>(label, a, phase, order, x, kernel);
  }
}

template <Half half, class T, class Kernel>
void sweep_stiff_rows(const SlicedMatrix<T>& a, SweepOrder order, const T* x,
                      const Kernel& kernel) {
  sweep_lanes<half>("terrace::sparse::stiff_rows", a, a.plan().stiff_phases(), order, x, kernel);
}

/// A sweep of the inner rows, whose backward order mirrors the forward one. Its first stage has all
/// of them, and the others the stiff ones again. `enclose(is_first, stage)` must run each.
template <Half half, Half stiff_half, class T, class Kernel, class StiffKernel, class Enclose>
void sweep_in_stages(const char* label, const SlicedMatrix<T>& a, SweepOrder order, const T* x,
                     const Kernel& kernel, const StiffKernel& stiff_kernel,
                     const Enclose& enclose) {
  const bool is_forward = order == SweepOrder::forward;
  const auto repeat_stiff_rows = [&] {
    for (int n = 1; n < SweepPlan::kStiffSweeps; ++n) {
      enclose(false, [&] { sweep_stiff_rows<Half::both>(a, order, x, stiff_kernel); });
    }
  };
  if (!is_forward) repeat_stiff_rows();
  enclose(true, [&] {
    if (!is_forward) sweep_stiff_rows<stiff_half>(a, order, x, stiff_kernel);
    sweep_lanes<half>(label, a, a.plan().phases(), order, x, kernel);
    if (is_forward) sweep_stiff_rows<stiff_half>(a, order, x, stiff_kernel);
  });
  if (is_forward) repeat_stiff_rows();
}

/// Adds the ghosts' terms to the sum of a row of one Border. Null values stand for zeros.
template <class T, class Kernel>
struct WithGhosts {
  typename SlicedMatrix<T>::GhostData a;
  Index shift;
  const T* values;
  Kernel kernel;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Lane<T> lane) const {
    lane.place -= shift;
    for (Offset n = a.starts[lane.place]; values != nullptr && n < a.starts[lane.place + 1]; ++n) {
      lane.sum += a.values[n] * values[a.ghosts[n]];
    }
    kernel(lane);
  }
};

template <class T>
void clear_borders(const Halo& halo, T* x) {
  const Halo::Copies copies = halo.copies();
  for_each_item(
      halo.context(), "terrace::sparse::clear_borders", {copies.item_count, copies.item_count},
      KOKKOS_LAMBDA(int n) { x[copies.items[n]] = 0; });
}

/// Relaxes one border, runs a stage of the inner rows while its values travel, and then relaxes the
/// other. With the lower half alone, the first stage takes x as zero.
template <Half first_half, class T, class Kernel>
struct WithBorders {
  const SlicedMatrix<T>& a;
  T* x;
  SweepOrder order;
  Kernel relax_row;

  template <class Stage>
  void operator()(bool is_first, const Stage& stage) const {
    const Halo& halo = a.halo();
    if (halo.is_empty() || (!is_first && !a.plan().has_stiff_borders())) return stage();
    const bool is_from_zero = is_first && first_half == Half::lower;
    const int early = is_first ? 0 : 2;
    const int leading = order == SweepOrder::forward ? 0 : 1;
    if (is_from_zero) clear_borders(halo, x);
    relax(early + leading, is_from_zero, is_from_zero ? nullptr : ghost_values(halo, x));
    start_sharing(halo, x);
    stage();
    relax(early + 1 - leading, is_from_zero, finish_sharing<T>(halo));
  }

  void relax(int number, bool is_from_zero, const T* ghosts) const {
    const char* label = "terrace::sparse::border_rows";
    const SweepPlan::Border& border = a.plan().borders()[number];
    const WithGhosts<T, Kernel> kernel{a.ghost_data(), border.shift, ghosts, relax_row};
    if (is_from_zero) return sweep_lanes<Half::lower>(label, a, border.phases, order, x, kernel);
    sweep_lanes<Half::both>(label, a, border.phases, order, x, kernel);
  }
};

/// Visits the rows with ghosts in any order, after `start_sharing` for x.
template <class T, class Kernel>
void finish_borders(const char* label, const SlicedMatrix<T>& a, const T* x, const Kernel& kernel) {
  const T* ghosts = finish_sharing<T>(a.halo());
  for (const SweepPlan::Border& border : a.plan().borders()) {
    run_phase<Half::both>(label, a, border.all, SweepOrder::forward, x,
                          WithGhosts<T, Kernel>{a.ghost_data(), border.shift, ghosts, kernel});
  }
}

/// Visits all rows in any order, with their whole sums.
template <class T, class Kernel>
void for_each_lane(const char* label, const SlicedMatrix<T>& a, const T* x, const Kernel& kernel) {
  start_sharing(a.halo(), x);
  run_phase<Half::both>(label, a, a.plan().inner(), SweepOrder::forward, x, kernel);
  finish_borders(label, a, x, kernel);
}

/// The residual of the stiff rows and of those with ghosts, after `start_sharing` for x.
template <class T>
void finish_first_residual(const SlicedMatrix<T>& a, const RowResidual<T>& residual) {
  const char* label = "terrace::sparse::first_residual";
  run_phase<Half::both>(label, a, a.plan().stiff(), SweepOrder::forward, residual.x, residual);
  finish_borders(label, a, residual.x, residual);
}

}  // namespace terrace::detail
