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

template <class T>
struct RelaxBorder {
  const T* b;
  T* x;
  T weight;
  const T* longest_steps;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lane<T>& lane) const {
    x[lane.row] += math::min(weight, longest_steps[lane.place]) *
                   (lane.inverse_diagonal * (b[lane.row] - lane.sum) - x[lane.row]);
  }
};

template <Half first_half, class T>
WithBorders<first_half, T, RelaxBorder<T>> with_borders(const SlicedMatrix<T>& a, const T* b, T* x,
                                                        double weight, SweepOrder order) {
  return {a, x, order, {b, x, static_cast<T>(weight), a.ghost_data().longest_steps}};
}

}  // namespace

template <class T>
void sweep(const SlicedMatrix<T>& a, const Vector<T>& b, Vector<T>& x, double weight,
           SweepOrder order) {
  require_alike("sweep", a, b, x);
  const T* right = b.data();
  T* out = x.data();
  const auto borders = with_borders<Half::both>(a, right, out, weight, order);
  if (weight == 1) {
    const Solve<T> solve{right, out};
    return sweep_in_stages<Half::both, Half::both>("terrace::sparse::gauss_seidel", a, order, out,
                                                   solve, solve, borders);
  }
  const auto share = static_cast<T>(weight);
  const auto relax = KOKKOS_LAMBDA(const Lane<T>& lane) {
    out[lane.row] += share * (lane.inverse_diagonal * (right[lane.row] - lane.sum) - out[lane.row]);
  };
  sweep_in_stages<Half::both, Half::both>("terrace::sparse::sor", a, order, out, relax, relax,
                                          borders);
}

template <class T>
void sweep_from_zero(const SlicedMatrix<T>& a, const Vector<T>& b, Vector<T>& x) {
  require_alike("sweep_from_zero", a, b, x);
  const Solve<T> solve{b.data(), x.data()};
  sweep_in_stages<Half::lower, Half::lower>(
      "terrace::sparse::first_sweep", a, SweepOrder::forward, solve.x, solve, solve,
      with_borders<Half::lower>(a, solve.b, solve.x, 1, SweepOrder::forward));
}

template <class T>
void sweep_back_after_first(const SlicedMatrix<T>& a, const Vector<T>& b, Vector<T>& x) {
  require_alike("sweep_back_after_first", a, b, x);
  T* out = x.data();
  sweep_in_stages<Half::upper, Half::both>(
      "terrace::sparse::sweep_back", a, SweepOrder::backward, out,
      KOKKOS_LAMBDA(const Lane<T>& lane) { out[lane.row] -= lane.inverse_diagonal * lane.sum; },
      Solve<T>{b.data(), out}, with_borders<Half::both>(a, b.data(), out, 1, SweepOrder::backward));
}

template <class T>
void residual_after_first_sweep(const SlicedMatrix<T>& a, const Vector<T>& b, const Vector<T>& x,
                                Vector<T>& r) {
  require_alike("residual_after_first_sweep", a, b, x, r);
  start_sharing(a.halo(), x.data());
  run_phase<Half::upper>("terrace::sparse::first_residual", a, a.plan().inner(),
                         SweepOrder::forward, x.data(), NegatedSum<T>{r.data()});
  finish_first_residual(a, RowResidual<T>{b.data(), x.data(), r.data()});
}

template <class T>
void apply(const SlicedMatrix<T>& a, const Vector<T>& x, Vector<T>& y) {
  require_alike("apply", a, x, y);
  const T* in = x.data();
  T* out = y.data();
  for_each_lane(
      "terrace::sparse::level_apply", a, in, KOKKOS_LAMBDA(const Lane<T>& lane) {
        out[lane.row] = lane.sum + lane.diagonal() * in[lane.row];
      });
}

template <class T>
void residual(const SlicedMatrix<T>& a, const Vector<T>& b, const Vector<T>& x, Vector<T>& r) {
  require_alike("residual", a, b, x, r);
  for_each_lane("terrace::sparse::level_residual", a, x.data(),
                RowResidual<T>{b.data(), x.data(), r.data()});
}

template <class T>
Vector<T> l1_scales(const SlicedMatrix<T>& a) {
  Vector<T> scales = zeros_like<T>(a);
  const typename SlicedMatrix<T>::Data data = a.data();
  T* out = scales.data();
  const int per_slice = a.plan().rows_per_slice();
  const typename SlicedMatrix<T>::GhostData ghosts = a.ghost_data();
  const Index early = Index{a.plan().inner().bounds.front()} * per_slice;
  const Index shift = a.plan().borders().back().shift;
  for_each_item(
      a.context(), "terrace::sparse::l1_scales",
      {a.plan().slice_count() * per_slice, a.plan().padded_entries()}, KOKKOS_LAMBDA(int place) {
        if (data.rows[place] < 0) return;
        T others = 0;
        visit_halves<Half::both>(data.slices + place / per_slice, [&](Offset begin, Offset end) {
          for (Offset at = begin + place % per_slice; at < end; at += per_slice)
            others += math::abs(data.values[at]);
        });
        if (place < early || place >= early + shift) {
          const Offset* starts = ghosts.starts + (place < early ? place : place - shift);
          for (Offset n = starts[0]; n < starts[1]; ++n) others += math::abs(ghosts.values[n]);
        }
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
  for_each_lane(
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
