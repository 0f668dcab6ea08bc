#include <terrace/kernels/math.hpp>
#include <terrace/kernels/sparse/slice_launch.hpp>
#include <terrace/kernels/sparse/sweeps.hpp>

namespace terrace {

using namespace detail;

namespace {

template <class T>
struct Solve {
  const T* b;
  T* x;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lane<T>& lane) const {
    x[lane.row] = lane.inverse_diagonal * (b[lane.row] - lane.sum);
  }
};

}  // namespace

template <class T>
void sweep(const SlicedMatrix<T>& a, const Vector<T>& b, Vector<T>& x, double weight,
           SweepOrder order) {
  require_alike("sweep", a, b, x);
  const T* right = b.data();
  T* out = x.data();
  const auto share = static_cast<T>(weight);
  if (weight == 1)
    return sweep_rows("terrace::sparse::gauss_seidel", a, order, out, Solve<T>{right, out});
  sweep_rows(
      "terrace::sparse::sor", a, order, out, KOKKOS_LAMBDA(const Lane<T>& lane) {
        out[lane.row] +=
            share * (lane.inverse_diagonal * (right[lane.row] - lane.sum) - out[lane.row]);
      });
}

template <class T>
void sweep_from_zero(const SlicedMatrix<T>& a, const Vector<T>& b, Vector<T>& x) {
  require_alike("sweep_from_zero", a, b, x);
  const Solve<T> solve{b.data(), x.data()};
  for (const auto* phases : {&a.plan().phases(), &a.plan().stiff_phases()}) {
    sweep_lanes<Half::lower>("terrace::sparse::first_sweep", a, *phases, SweepOrder::forward,
                             solve.x, solve);
  }
  sweep_stiff_rows(a, SweepPlan::kStiffSweeps - 1, SweepOrder::forward, solve.x, solve);
}

template <class T>
void sweep_back_after_first(const SlicedMatrix<T>& a, const Vector<T>& b, Vector<T>& x) {
  require_alike("sweep_back_after_first", a, b, x);
  T* out = x.data();
  sweep_stiff_rows(a, SweepPlan::kStiffSweeps, SweepOrder::backward, out, Solve<T>{b.data(), out});
  sweep_lanes<Half::upper>(
      "terrace::sparse::sweep_back", a, a.plan().phases(), SweepOrder::backward, out,
      KOKKOS_LAMBDA(const Lane<T>& lane) { out[lane.row] -= lane.inverse_diagonal * lane.sum; });
}

template <class T>
void residual_after_first_sweep(const SlicedMatrix<T>& a, const Vector<T>& b, const Vector<T>& x,
                                Vector<T>& r) {
  require_alike("residual_after_first_sweep", a, b, x, r);
  const char* label = "terrace::sparse::first_residual";
  for_each_lane<Half::upper>(label, a, x.data(), NegatedSum<T>{r.data()});
  run_phase<Half::both>(label, a, a.plan().stiff(), SweepOrder::forward, x.data(),
                        RowResidual<T>{b.data(), x.data(), r.data()});
}

template <class T>
void apply(const SlicedMatrix<T>& a, const Vector<T>& x, Vector<T>& y) {
  require_alike("apply", a, x, y);
  const T* in = x.data();
  T* out = y.data();
  for_each_lane<Half::both>(
      "terrace::sparse::level_apply", a, in, KOKKOS_LAMBDA(const Lane<T>& lane) {
        out[lane.row] = lane.sum + lane.diagonal() * in[lane.row];
      });
}

template <class T>
void residual(const SlicedMatrix<T>& a, const Vector<T>& b, const Vector<T>& x, Vector<T>& r) {
  require_alike("residual", a, b, x, r);
  for_each_lane<Half::both>("terrace::sparse::level_residual", a, x.data(),
                            RowResidual<T>{b.data(), x.data(), r.data()});
}

template <class T>
Vector<T> l1_scales(const SlicedMatrix<T>& a) {
  Vector<T> scales = zeros_like<T>(a);
  const typename SlicedMatrix<T>::Data data = a.data();
  T* out = scales.data();
  const int per_slice = a.plan().rows_per_slice();
  for_each_item(
      a.context(), "terrace::sparse::l1_scales",
      {a.plan().slice_count() * per_slice, a.plan().padded_entries()}, KOKKOS_LAMBDA(int place) {
        if (data.rows[place] < 0) return;
        T others = 0;
        visit_halves<Half::both>(data.slices + place / per_slice, [&](Offset begin, Offset end) {
          for (Offset at = begin + place % per_slice; at < end; at += per_slice)
            others += math::abs(data.values[at]);
        });
        const T inverse = data.inverse_diagonal[place];
        out[data.rows[place]] = inverse / (1 + others * math::abs(inverse));
      });
  return scales;
}

template <class T>
void simultaneous_sweep(const SlicedMatrix<T>& a, const Vector<T>& scales, const Vector<T>& b,
                        const Vector<T>* x, double step, double momentum, Vector<T>& next) {
  require_alike("simultaneous_sweep", a, scales, b, x ? *x : b, next);
  const T* scale = scales.data();
  const T* right = b.data();
  T* out = next.data();
  const auto length = static_cast<T>(step);
  const auto carried = static_cast<T>(momentum);
  if (x == nullptr) {
    for_each_item(
        a.context(), "terrace::sparse::first_jacobi", {static_cast<int>(b.size()), b.size()},
        KOKKOS_LAMBDA(int i) { out[i] = length * scale[i] * right[i]; });
    return;
  }
  const T* in = x->data();
  for_each_lane<Half::both>(
      "terrace::sparse::jacobi", a, in, KOKKOS_LAMBDA(const Lane<T>& lane) {
        const int i = lane.row;
        const T moved = in[i] + length * scale[i] * (right[i] - lane.sum - lane.diagonal() * in[i]);
        out[i] = carried != 0 ? moved + carried * (in[i] - out[i]) : moved;
      });
}

#define TERRACE_INSTANTIATE(T)                                                                    \
  template void sweep(const SlicedMatrix<T>&, const Vector<T>&, Vector<T>&, double, SweepOrder);  \
  template void sweep_from_zero(const SlicedMatrix<T>&, const Vector<T>&, Vector<T>&);            \
  template void residual_after_first_sweep(const SlicedMatrix<T>&, const Vector<T>&,              \
                                           const Vector<T>&, Vector<T>&);                         \
  template void sweep_back_after_first(const SlicedMatrix<T>&, const Vector<T>&, Vector<T>&);     \
  template void residual(const SlicedMatrix<T>&, const Vector<T>&, const Vector<T>&, Vector<T>&); \
  template void apply(const SlicedMatrix<T>&, const Vector<T>&, Vector<T>&);                      \
  template Vector<T> l1_scales(const SlicedMatrix<T>&);                                           \
  template void simultaneous_sweep(const SlicedMatrix<T>&, const Vector<T>&, const Vector<T>&,    \
                                   const Vector<T>*, double, double, Vector<T>&);
TERRACE_INSTANTIATE(float)
TERRACE_INSTANTIATE(double)

}  // namespace terrace
