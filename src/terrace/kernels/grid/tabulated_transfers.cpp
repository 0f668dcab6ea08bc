#include <terrace/kernels/grid/face_terms.hpp>
#include <terrace/kernels/grid/tabulated_transfers.hpp>

namespace terrace {

TabulatedTransfers::TabulatedTransfers(const GridPair& grids)
    : grids_(grids), factors_(AxisCoarsening::factors(grids)), maps_(factors_.size()) {
  for (std::size_t n = 1; n < factors_.size(); ++n) {
    partial_.push_back(zeros_like(factors_[n].fine()));
  }
}

const AxisMap& TabulatedTransfers::map(std::size_t factor, Kind kind) {
  std::optional<AxisMap>& slot = maps_[factor][kind];
  if (slot) return *slot;
  if (kind == kProlong) return slot.emplace(factors_[factor].prolongation());
  if (kind == kInterpolate) return slot.emplace(factors_[factor].cubic_interpolation());
  return slot.emplace(factors_[factor].restriction(kind == kAverage));
}

void TabulatedTransfers::run(Kind kind, const Vector<double>& from, Vector<double>& to,
                             std::optional<int> with_values_of) {
  const bool upwards = kind == kProlong || kind == kInterpolate;
  require_alike("a transfer", grids_.fine, upwards ? to : from);
  require_alike("a transfer", grids_.coarse, upwards ? from : to);
  if (upwards) return run_factors(kind, grids_.fetch(from, 0), to, with_values_of);
  grids_.deliver(to, [&](Vector<double>& out) { run_factors(kind, from, out, with_values_of); });
}

void TabulatedTransfers::run_factors(Kind kind, const Vector<double>& from, Vector<double>& to,
                                     std::optional<int> with_values_of) {
  const bool upwards = kind == kProlong || kind == kInterpolate;
  const std::size_t last = factors_.size() - 1;
  const Vector<double>* in = &from;
  for (std::size_t step = 0; step <= last; ++step) {
    const std::size_t n = upwards ? last - step : step;
    Vector<double>& out = step == last ? to : partial_[upwards ? n - 1 : n];
    const int axis = factors_[n].axis();
    std::optional<detail::FaceTerms> faces;
    if (with_values_of)
      faces.emplace(factors_[n].coarse(), 1, *with_values_of).set_fixed_ghosts(*in);
    if (factors_[n].is_split()) {
      const Grid& source = upwards ? factors_[n].coarse() : factors_[n].fine();
      source.distribution()->update_ghosts<double>({*in}, factors_[n].reach());
    }
    kind == kLeast ? least_along_axis(axis, map(n, kSum), *in, out)
                   : sum_along_axis(axis, {{&map(n, kind), in->data()}}, in->layout(), out);
    if (faces) faces->clear_fixed_ghosts(*in);
    in = &out;
  }
  to.context().flush();
}

void TabulatedTransfers::prolong(const Vector<double>& coarse, Vector<double>& fine) {
  run(kProlong, coarse, fine);
}
void TabulatedTransfers::restrict_sum(const Vector<double>& fine, Vector<double>& coarse) {
  run(kSum, fine, coarse);
}
void TabulatedTransfers::restrict_average(const Vector<double>& fine, Vector<double>& coarse) {
  run(kAverage, fine, coarse);
}
void TabulatedTransfers::interpolate(const Vector<double>& coarse, Vector<double>& fine) {
  run(kInterpolate, coarse, fine);
}
void TabulatedTransfers::interpolate_state(const Vector<double>& coarse, int component,
                                           Vector<double>& fine) {
  run(kInterpolate, coarse, fine, component);
}
void TabulatedTransfers::restrict_least(const Vector<double>& fine, Vector<double>& coarse) {
  run(kLeast, fine, coarse);
}

}  // namespace terrace
