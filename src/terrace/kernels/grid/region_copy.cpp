#include <algorithm>
#include <cstdint>
#include <terrace/kernels/grid/region_copy.hpp>
#include <terrace/kernels/traversal/points.hpp>
#include <terrace/kernels/upload.hpp>

namespace terrace::detail {
namespace {

using Run = RegionCopy::Run;
using Runs = RegionCopy::Runs;

Runs runs_of(const Context& context, const std::vector<Piece>& routes, const Layout& layout) {
  // Both ends cut rows alike. Short runs give a GPU enough threads.
  constexpr int kLongest = 1024;
  Runs runs;
  std::vector<Run> list;
  for (const auto& [rank, region] : routes) {
    for (int i = region.begin[0]; i < region.end[0]; ++i) {
      for (int j = region.begin[1]; j < region.end[1]; ++j) {
        const Index row =
            (i - layout.start[0]) * layout.stride[0] + (j - layout.start[1]) * layout.stride[1];
        for (int k = region.begin[2]; k < region.end[2]; k += kLongest) {
          const int length = std::min(kLongest, region.end[2] - k);
          list.push_back({row + k - layout.start[2], runs.points, length});
          runs.points += length;
          runs.longest = std::max(runs.longest, length);
        }
      }
    }
  }
  if (!list.empty()) runs.list = upload(context, "terrace::halo::runs", list);
  return runs;
}

std::vector<Peer> peers_of(const std::vector<Piece>& routes) {
  std::vector<Peer> peers;
  for (const auto& [rank, region] : routes) {
    if (peers.empty() || peers.back().rank != rank) peers.push_back({rank, 0});
    peers.back().count += region.size();
  }
  return peers;
}

// In a buffer, a run holds its part of each component of each field in turn.
template <class T, bool Packs>
struct RunCopy {
  const Run* runs;
  T* field;
  T* buffer;
  int components, components_before, all_components;
  Index component_stride;
  int threads_per_run;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t thread) const {
    copy(runs[thread / threads_per_run], static_cast<int>(thread % threads_per_run),
         threads_per_run);
  }

  KOKKOS_FORCEINLINE_FUNCTION void copy(const Run run, int first, int step) const {
    for (int n = 0; n < components; ++n) {
      T* in_field = field + n * component_stride + run.in_field;
      T* in_buffer =
          buffer + run.in_buffer * all_components + Index{components_before + n} * run.length;
      T* to = Packs ? in_buffer : in_field;
      const T* from = Packs ? in_field : in_buffer;
      for (int k = first; k < run.length; k += step) to[k] = from[k];
    }
  }
};

template <class Copy>
struct WholeRuns {
  Copy kernel;
  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t run) const {
    kernel.copy(kernel.runs[run], 0, 1);
  }
};

int components_in(const RawField* fields, std::size_t count) {
  int total = 0;
  for (std::size_t n = 0; n < count; ++n) total += fields[n].components;
  return total;
}

template <class T, bool Packs>
void copy_runs(const Context& context, const Runs& runs, const RawField* fields, std::size_t count,
               const void* buffer) {
  constexpr int kWarp = 32;
  constexpr Index kMinParallelPoints = 40000;
  const char* label = Packs ? "terrace::halo::pack" : "terrace::halo::unpack";
  const auto run_count = static_cast<Index>(runs.list.size());
  int before = 0;
  for (std::size_t n = 0; n < count && run_count > 0; before += fields[n++].components) {
    const RunCopy<T, Packs> kernel{runs.list.data(),
                                   static_cast<T*>(fields[n].data),
                                   static_cast<T*>(const_cast<void*>(buffer)),
                                   fields[n].components,
                                   before,
                                   components_in(fields, count),
                                   fields[n].component_stride,
                                   std::min(runs.longest, kWarp)};
    const WholeRuns<RunCopy<T, Packs>> by_runs{kernel};
    if (context.traversal() == Traversal::points) {
      Kokkos::parallel_for(
          label, ThreadPolicy(context.space(), 0, run_count * kernel.threads_per_run), kernel);
    } else if (runs.points < kMinParallelPoints || context.space().concurrency() == 1) {
      for (Index run = 0; run < run_count; ++run) by_runs(run);
    } else {
      Kokkos::parallel_for(label, ThreadPolicy(context.space(), 0, run_count), by_runs);
    }
  }
}

template <bool Packs, class... Arguments>
void copy_runs_of(int entry_bytes, const Arguments&... arguments) {
  entry_bytes == sizeof(double) ? copy_runs<double, Packs>(arguments...)
                                : copy_runs<float, Packs>(arguments...);
}

}  // namespace

RegionCopy::RegionCopy(const Context& context, const Routes& routes, const Layout& from,
                       const Layout& to)
    : context_(context),
      out_(runs_of(context, routes.sends, from)),
      in_(runs_of(context, routes.receives, to)),
      exchange_(context, peers_of(routes.sends), peers_of(routes.receives)) {
  exchange_.reserve(sizeof(double));
}

void RegionCopy::start(const RawField* fields, std::size_t count) {
  const std::size_t entry_bytes = fields->entry_bytes;
  exchange_.start(entry_bytes * components_in(fields, count), [&](void* buffer) {
    copy_runs_of<true>(fields->entry_bytes, context_, out_, fields, count, buffer);
  });
}

void RegionCopy::finish(const RawField* fields, std::size_t count) {
  exchange_.finish([&](const void* buffer) {
    copy_runs_of<false>(fields->entry_bytes, context_, in_, fields, count, buffer);
  });
}

void RegionCopy::run(const std::vector<RawField>& from, const std::vector<RawField>& to) {
  context_.flush();
  if (from.empty()) return;
  start(from.data(), from.size());
  finish(to.data(), to.size());
}

}  // namespace terrace::detail
