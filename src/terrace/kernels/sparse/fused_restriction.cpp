#include <terrace/kernels/sparse/fused_restriction.hpp>
#include <terrace/kernels/sparse/grouping.hpp>
#include <terrace/kernels/sparse/slice_launch.hpp>
#include <terrace/kernels/sparse/transfer_rows.hpp>
#include <terrace/kernels/upload.hpp>
#include <utility>

namespace terrace {
namespace {

using namespace detail;

Groups nodes_by_window(const SweepPlan& plan, const Prolongation& p) {
  const List<int> all_keys(p.context(), p.coarse_nodes());
  const WeightRows::Data r = p.by_node().data();
  const int* groups = plan.groups();
  const int late = static_cast<int>(plan.windows().bounds.size()) - 1;
  const int per_window = plan.windows().groups;
  const int per_thread = std::max(1, plan.windows().per_thread);
  const int first_group = plan.windows().first_group;
  int* keys = all_keys.data();
  for_each_item(
      p.context(), "terrace::sparse::schedule_restriction", {p.coarse_nodes(), p.entries()},
      KOKKOS_LAMBDA(int node) {
        int last = 0;
        for (Offset n = r.offsets[node]; n < r.offsets[node + 1]; ++n) {
          const int group = groups[r.indices[n]] - first_group;
          last = math::max(last, group < 0 ? late * per_window : group);
        }
        // A node's rows rise, so the first is of the first thread.
        const int first = r.offsets[node] < r.offsets[node + 1]
                              ? groups[r.indices[r.offsets[node]]] - first_group
                              : 0;
        const int window = last / per_window;
        keys[node] =
            window < late && first / per_window / per_thread == window / per_thread ? window : late;
      });
  return group_by_key(p.context(), {p.coarse_nodes(), p.coarse_nodes()}, nullptr, keys, late + 1,
                      PlaceNothing{});
}

template <class Restriction>
struct RestrictListed {
  Restriction restriction;
  const int* nodes;

  KOKKOS_INLINE_FUNCTION void operator()(Index n) const { restriction(nodes[n]); }
};

template <class T, class Restriction>
void run_windows(const SlicedMatrix<T>& a, const T* x, const NegatedSum<T>& residual,
                 const Offset* starts, const RestrictListed<Restriction>& restriction) {
  if constexpr (kRunsOnHost) {
    const SweepPlan::Windows& windows = a.plan().windows();
    if (windows.per_thread == 0) return;
    const Items threads{static_cast<int>(windows.bounds.size() - 1) / windows.per_thread,
                        a.plan().padded_entries()};
    visit_slice_runs<Half::upper>(
        a, windows.bounds.data(), SweepOrder::forward, x, residual, [&](const auto& run) {
          for_each_item(a.context(), "terrace::sparse::residual_and_restrict", threads,
                        [&](int thread) {
                          const RestrictListed<Restriction> own = restriction;
                          for (int window = thread * windows.per_thread;
                               window < (thread + 1) * windows.per_thread; ++window) {
                            run(window);
                            for (Offset n = starts[window], end = starts[window + 1]; n < end; ++n)
                              own(n);
                          }
                        });
        });
  }
}

}  // namespace

FusedRestriction::FusedRestriction(const SweepPlan& plan, Prolongation p) : p_(std::move(p)) {
  const Groups groups = nodes_by_window(plan, p_);
  starts_ = groups.starts;
  nodes_ = groups.members;
  first_late_ = download(p_.context(), starts_).end()[-2];
}

template <class T>
void FusedRestriction::after_first_sweep(const SlicedMatrix<T>& a, const Vector<T>& b,
                                         const Vector<T>& x, Vector<T>& r,
                                         Vector<T>& coarse) const {
  require_alike("the fused restriction", a, b, x, r);
  require(a.layout() == Layout::flat(p_.rows()) && coarse.layout() == Layout::flat(p_.columns()),
          "the fused restriction cannot join ", a.layout(), " and ", coarse.layout());
  const NegatedSum<T> residual{r.data()};
  start_sharing(a.halo(), x.data());
  visit_width(p_.width(), [&](auto width) {
    RestrictListed<Restrict<decltype(width)::value, false, T>> restriction{
        {p_.by_node().data(), p_.width(), r.data(), coarse.data()}, nodes_.data()};
    run_windows(a, x.data(), residual, starts_.data(), restriction);
    run_phase<Half::upper>("terrace::sparse::first_residual", a, a.plan().shared(),
                           SweepOrder::forward, x.data(), residual);
    finish_first_residual(a, RowResidual<T>{b.data(), x.data(), r.data()});
    start_restriction<decltype(width)::value, false>(p_, r.data());
    restriction.nodes += first_late_;
    const auto late = static_cast<int>(nodes_.extent(0) - first_late_);
    for_each_item(a.context(), "terrace::sparse::restrict",
                  {late, p_.entries() * p_.width() / std::max(1, p_.coarse_nodes()) * late},
                  restriction);
  });
  add_returns(p_.halo(), coarse.data(), p_.width());
}

template void FusedRestriction::after_first_sweep(const SlicedMatrix<float>&, const Vector<float>&,
                                                  const Vector<float>&, Vector<float>&,
                                                  Vector<float>&) const;
template void FusedRestriction::after_first_sweep(const SlicedMatrix<double>&,
                                                  const Vector<double>&, const Vector<double>&,
                                                  Vector<double>&, Vector<double>&) const;

}  // namespace terrace
