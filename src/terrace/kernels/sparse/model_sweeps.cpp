#include <terrace/kernels/sparse/halo_exchange.hpp>
#include <terrace/kernels/sparse/model_sweeps.hpp>
#include <terrace/kernels/sparse/slice_launch.hpp>

namespace terrace {
namespace {

using namespace detail;

void find_diagonal(const SparseMatrix& h, double* diagonal, double* norms) {
  const MatrixRows rows = h.data();
  for_each_item(
      h.context(), "terrace::sparse::model_diagonal", rows_of(h), KOKKOS_LAMBDA(int i) {
        double own = 0;
        double norm = 0;
        for (Offset n = rows.offsets[i]; n < rows.offsets[i + 1]; ++n) {
          own += rows.values[n] * static_cast<double>(rows.indices[n] == i);
          norm += math::abs(rows.values[n]);
        }
        diagonal[i] = own;
        norms[i] = norm;
      });
}

struct Unconfined {
  KOKKOS_FORCEINLINE_FUNCTION double confine(double value, Index /*row*/) const { return value; }
};

template <class Limits>
struct RelaxModel {
  const double* diagonal;
  const double* g;
  double* d;
  double weight;
  Limits limits;

  KOKKOS_FORCEINLINE_FUNCTION void step(const Lane<double>& lane, double length) const {
    const int i = lane.row;
    const double old = d[i];
    d[i] = limits.confine(
        old + length * lane.inverse_diagonal * (g[i] - lane.sum - diagonal[i] * old), i);
  }
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lane<double>& lane) const {
    step(lane, weight);
  }
};

template <class Limits>
struct RelaxModelBorder {
  RelaxModel<Limits> relax;
  const double* longest_steps;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lane<double>& lane) const {
    relax.step(lane, math::min(relax.weight, longest_steps[lane.place]));
  }
};

template <class Limits>
void sweep_model(const char* label, const SlicedMatrix<double>& h,
                 const RelaxModel<Limits>& relax) {
  const WithBorders<Half::both, double, RelaxModelBorder<Limits>> borders{
      h, relax.d, SweepOrder::forward, {relax, h.ghost_data().longest_steps}};
  sweep_in_stages<Half::both, Half::both>(label, h, SweepOrder::forward, relax.d, relax, relax,
                                          borders);
}

}  // namespace

Pivots::Pivots(const SparseMatrix& h)
    : diagonal(zeros_like(h)), pivots(zeros_like(h)), row_norms(zeros_like(h)) {
  update(h);
}

// Unlike diagonal dominance, the test of the 2 x 2 minors passes every definite matrix, whatever
// the units of its unknowns.
void Pivots::update(const SparseMatrix& h) {
  require_alike("finding pivots", h, diagonal);
  find_diagonal(h, diagonal.data(), row_norms.data());
  const MatrixRows rows = h.data();
  const double* own = with_ghosts_in_scratch(h.halo(), diagonal.data());
  const double* norms = row_norms.data();
  double* out = pivots.data();
  const auto changes = sum_over_items<1>(
      h.context(), "terrace::sparse::model_pivots", rows_of(h), KOKKOS_LAMBDA(int i) {
        const double size = math::abs(own[i]);
        const double rest = norms[i] - size;
        const double inverse = 0.99 / own[i];
        int faults = own[i] > 0 ? 0 : 1;
        // A pivot that nearly dominates its row is safe as it is.
        const Offset end = own[i] > 0.75 * rest ? 0 : rows.offsets[i + 1];
        for (Offset n = rows.offsets[i]; n < end; ++n) {
          faults += rows.values[n] * inverse * rows.values[n] > own[rows.indices[n]] ? 1 : 0;
        }
        out[i] = faults == 0 ? size : math::max(size, rest);
        return Sums<1>{{out[i] != own[i] ? 1.0 : 0.0}};
      });
  replaced = static_cast<Index>(changes[0]);
}

SparseMatrix with_diagonal(const SparseMatrix& a, const Vector<double>& diagonal) {
  require_alike("replacing a diagonal", a, diagonal);
  const auto values = allocate<double>(a.context(), a.entries(), "the coarse levels");
  const MatrixRows rows = a.data();
  const double* own = diagonal.data();
  double* out = values.data();
  for_each_item(
      a.context(), "terrace::sparse::replace_diagonal", rows_of(a), KOKKOS_LAMBDA(int i) {
        for (Offset n = rows.offsets[i]; n < rows.offsets[i + 1]; ++n) {
          out[n] = rows.indices[n] == i ? own[i] : rows.values[n];
        }
      });
  return a.with_values(values);
}

void model_sweep(const SlicedMatrix<double>& h, const Pivots& rows, const Vector<double>& g,
                 double weight, const Room* room, Vector<double>& d) {
  require_alike("smoothing", h, rows.diagonal, g, d);
  const double* diagonal = rows.diagonal.data();
  if (room == nullptr) {
    return sweep_model("terrace::sparse::model_sweep", h,
                       RelaxModel<Unconfined>{diagonal, g.data(), d.data(), weight, {}});
  }
  require_alike("smoothing", d, room->down, room->up);
  sweep_model("terrace::sparse::projected_sweep", h,
              RelaxModel<RoomPoint>{diagonal, g.data(), d.data(), weight, RoomPoint(*room)});
}

DirectionMeasures measure_direction(const SparseMatrix& h, const Pivots& rows,
                                    const Vector<double>& g, const Vector<double>& d) {
  require_alike("measure_direction", h, rows.row_norms, g, d);
  const MatrixRows a = h.data();
  const auto entries = static_cast<Offset>(h.entries());
  const double* norms = rows.row_norms.data();
  const double* gradient = g.data();
  const double* along = with_ghosts_in_scratch(h.halo(), d.data());
  const auto sums = sum_over_items<4>(
      h.context(), "terrace::sparse::measure_direction", rows_of(h), KOKKOS_LAMBDA(int i) {
        const double product = row_times<8>(a.offsets, a.indices, a.values, entries, i, along);
        return Sums<4>{{gradient[i] * along[i], along[i] * product, along[i] * along[i],
                        gradient[i] * gradient[i] * norms[i]}};
      });
  return {sums[0], sums[1], sums[2], sums[3]};
}

void mask_values(const SparseMatrix& a, const Vector<double>& mask,
                 const DeviceArray<double>& values) {
  require_alike("masking a matrix", a, mask);
  require(values.extent(0) == a.values().extent(0), "masking a matrix: the sizes differ");
  const MatrixRows rows = a.data();
  const double* factors = with_ghosts_in_scratch(a.halo(), mask.data());
  double* out = values.data();
  for_each_item(
      a.context(), "terrace::sparse::mask_values", rows_of(a), KOKKOS_LAMBDA(int i) {
        const double own = factors[i];
        for (Offset n = rows.offsets[i]; n < rows.offsets[i + 1]; ++n) {
          out[n] = own * factors[rows.indices[n]] * rows.values[n];
        }
      });
}

void restrict_least(const Prolongation& p, const Vector<double>& fine, Vector<double>& coarse) {
  require(fine.size() == p.rows() && coarse.size() == p.columns(), "a ", p.rows(), " x ",
          p.columns(), " prolongation cannot join ", fine.layout(), " and ", coarse.layout());
  const WeightRows::Data r = p.by_node().data();
  const int width = p.width();
  const double* in = fine.data();
  const Halo& halo = p.halo();
  const int own = p.columns();
  double* out = coarse.data();
  auto* ghosts = static_cast<double*>(halo.scratch(halo.is_empty() ? 0 : sizeof(double) * width));
  for_each_item(
      p.context(), "terrace::sparse::restrict_least", {halo.size() * width, p.entries() * width},
      KOKKOS_LAMBDA(int column) {
        const int node = column / width;
        const float* weights = r.weights + column % width;
        double least = kNoBound;
        for (Offset n = r.offsets[node]; n < r.offsets[node + 1]; ++n) {
          const double size = math::abs(in[r.indices[n]]);
          least = math::min(least, weights[n * width] > 0 ? size : least);
        }
        (column < own ? out[column] : ghosts[column - own]) = least;
      });
  start_returning(halo, ghosts, width);
  finish_returning<double>(
      halo, width, KOKKOS_LAMBDA(int node, const double* others) {
        double* least = out + Index{node} * width;
        for (int c = 0; c < width; ++c) least[c] = math::min(least[c], others[c]);
      });
}

}  // namespace terrace
