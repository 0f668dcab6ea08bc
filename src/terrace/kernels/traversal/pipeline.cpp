#include <algorithm>
#include <terrace/kernels/traversal/pipeline.hpp>

namespace terrace::detail {
namespace {

constexpr int kMaxStages = 32;
// Below this many point updates, waking the threads costs more than it saves.
constexpr Index kMinParallelWork = 40000;
// A wavefront's tiles are large enough to hide the call, and small enough to stay in cache.
constexpr Index kMinTilePoints = 4096;
constexpr Index kMaxTilePoints = 12288;

int split(Index count, int task, int tasks) { return static_cast<int>(count * task / tasks); }

template <class Work>
void run_tasks(const Context& context, const char* label, int tasks, const Work& work) {
  // Tools see only what Kokkos launches.
  if (tasks == 1 && !Kokkos::Profiling::profileLibraryLoaded()) {
    work(0);
  } else if constexpr (kRunsOnHost) {
    Kokkos::parallel_for(
        label, Kokkos::RangePolicy<ExecutionSpace>(context.space(), 0, tasks).set_chunk_size(1),
        work);
    context.space().fence();
  }
}

// Such rows would lie mostly in the shell, whose strips of single chunks are slower than whole
// rows.
bool has_short_cut_rows(const Layout& layout) {
  constexpr int kShortRow = 512;
  return (layout.has_seam(2, 0) || layout.has_seam(2, 1)) && layout.extent[2] < kShortRow;
}

}  // namespace

Pipeline::Pipeline(int threads)
    : threads_(threads),
      copies_(kMaxStages),
      partials_(static_cast<std::size_t>(threads) * kMaxStages) {
  stages_.reserve(kMaxStages);
  streams_.reserve(kMaxStages);
}

void Pipeline::discard() {
  next_ghosts_ = {};
  stages_.clear();
  streams_.clear();
}

void Pipeline::discard_since(long mark) {
  const auto held = static_cast<long>(stages_.size());
  const long dropped = std::min(held, submitted_ - mark);
  stages_.erase(stages_.end() - dropped, stages_.end());
  submitted_ -= dropped;
  next_ghosts_ = {};
  streams_.clear();
}

void Pipeline::note_stream(const void* data, int entry_bytes) {
  const auto address = reinterpret_cast<std::uintptr_t>(data);
  const auto is_same = [&](const Stream& stream) { return stream.field.address == address; };
  if (stages_.empty() || streams_.size() == kMaxStages ||
      std::any_of(streams_.begin(), streams_.end(), is_same)) {
    return;
  }
  streams_.push_back({{address, entry_bytes}, static_cast<int>(stages_.size()) - 1});
}

int Pipeline::planes_per_tile() const {
  const Index plane_points = Index{layout_.extent[1]} * layout_.extent[2];
  return static_cast<int>(std::max<Index>(1, kMinTilePoints / std::max<Index>(plane_points, 1)));
}

int Pipeline::bands() const {
  const Index plane_points = Index{layout_.extent[1]} * layout_.extent[2];
  return static_cast<int>(
      std::max<Index>(1, std::min<Index>(plane_points / kMaxTilePoints, layout_.extent[1])));
}

// Memory would stand idle while sweeps work in cache, so each sweep fetches a part of the next
// tile.
void Pipeline::assign_prefetches(int first, int count) {
  int stage = first;
  for (const Stream& stream : streams_) {
    const int entry_bytes = stream.field.entry_bytes;
    for (int line = 0; line < kLanes * entry_bytes; line += kCacheLine) {
      while (stage < first + count && !stages_[stage].can_prefetch) ++stage;
      if (stage == first + count) return;
      const int lag = stage - stream.first_stage;
      const Index ahead = (planes_per_tile() + lag) * layout_.stride[0] +
                          (layout_.extent[1] > 1 ? lag * layout_.stride[1] : 0);
      stages_[stage++].prefetch = {stream.field.address + ahead * entry_bytes + line, entry_bytes};
    }
  }
}

void Pipeline::update_ghosts(const Context& context, const GhostUpdate& update) {
  if (next_ghosts_.source != nullptr) flush(context);
  next_ghosts_ = update;
  if (!is_batching()) flush(context);
}

void Pipeline::make_room(const Context& context, const Layout& layout) {
  if (stages_.size() == kMaxStages || !(layout == layout_)) run_held(context);
  layout_ = layout;
}

Region Pipeline::all_of(int stage) const {
  return {{0, 0, 0}, {layout_.extent[0], layout_.extent[1], stages_[stage].width}};
}

void Pipeline::run_tile(int stage, int task, const Region& region) {
  if (region.is_empty()) return;
  stages_[stage].run(stages_[stage].kernel, {region, stages_[stage].prefetch},
                     partials_[task * kMaxStages + stage].values);
}

void Pipeline::run_stage(int stage, int task, const Region& region) {
  run_tile(stage, task, intersection(region, stages_[stage].interior));
}

// Splits the slowest axis that gives every task work, or else the longest.
void Pipeline::run_share(int stage, int task, int tasks) {
  const int width = stages_[stage].width;
  Region tile = all_of(stage);
  if (layout_.extent[0] >= 4 * tasks || layout_.extent[0] >= width / kLanes) {
    tile.begin[0] = split(layout_.extent[0], task, tasks);
    tile.end[0] = split(layout_.extent[0], task + 1, tasks);
  } else {
    const Index chunks = round_up(width, kLanes) / kLanes;
    tile.begin[2] = split(chunks, task, tasks) * kLanes;
    tile.end[2] = std::min(width, split(chunks, task + 1, tasks) * kLanes);
  }
  // Bands keep a stencil's neighbouring planes in cache.
  const int bands = this->bands();
  for (int band = 0; band < bands; ++band) {
    tile.begin[1] = split(layout_.extent[1], band, bands);
    tile.end[1] = split(layout_.extent[1], band + 1, bands);
    run_stage(stage, task, tile);
  }
}

// Stage s covers planes [low + s * narrowing, high - s * narrowing), s planes and rows behind
// stage 0: what it reads is then ready, and what it overwrites is no longer needed.
void Pipeline::run_wavefront(int first, int count, int task, int low, int high, int narrowing) {
  const int rows = layout_.extent[1];
  const int planes = planes_per_tile();
  const int bands = this->bands();
  const int last_front = std::max(high, high + (1 - narrowing) * count);
  for (int band = 0; band < bands; ++band) {
    const int first_row = split(rows, band, bands);
    const int end_row = band + 1 < bands ? split(rows, band + 1, bands) : rows + count;
    for (int front = low; front < last_front; front += planes) {
      for (int s = 0; s < count; ++s) {
        run_stage(first + s, task,
                  {{std::max(front - s, low + s * narrowing), first_row - s, 0},
                   {std::min(front + planes - s, high - s * narrowing), end_row - s,
                    stages_[first + s].width}});
      }
    }
  }
}

// Each task runs a trapezoid of its slab that needs nothing from the others, and then the wedge
// left between two slabs. No point is computed twice.
void Pipeline::run_interior(const Context& context, int first, int count, int tasks) {
  const char* label = stages_[first].label;
  if (count == 1) {
    run_tasks(context, label, tasks, [&](int task) { run_share(first, task, tasks); });
    return;
  }
  assign_prefetches(first, count);
  const int planes = layout_.extent[0];
  run_tasks(context, "terrace::pipeline::slabs", tasks, [&](int task) {
    run_wavefront(first, count, task, split(planes, task, tasks), split(planes, task + 1, tasks),
                  1);
  });
  run_tasks(context, "terrace::pipeline::wedges", tasks, [&](int task) {
    const int seam = split(planes, task, tasks);
    run_wavefront(first, count, task, seam, seam, -1);
    if (task == 0) run_wavefront(first, count, task, planes, planes, -1);
  });
}

void Pipeline::run_shell(const Context& context, int stage, int tasks, const Region& outer,
                         const Region& inner) {
  const Index points = outer.size() - inner.size();
  if (points == 0) return;
  if (points < kMinParallelWork) tasks = 1;
  run_tasks(context, stages_[stage].label, tasks, [&](int task) {
    visit_shell(outer, inner, [&](const Region& part) {
      const int axis = part.extent(0) >= part.extent(1) ? 0 : 1;
      Region share = part;
      share.begin[axis] = part.begin[axis] + split(part.extent(axis), task, tasks);
      share.end[axis] = part.begin[axis] + split(part.extent(axis), task + 1, tasks);
      run_tile(stage, task, share);
    });
  });
}

// From the first stage that reads ghosts on, each stays one layer further from the seams. In the
// shell, a stage's messages travel while it works on all but the outermost layer.
void Pipeline::run_group(const Context& context, int first, int count, int tasks) {
  const int end = first + count;
  int first_narrow = first;
  while (first_narrow < end && stages_[first_narrow].ghosts.source == nullptr) ++first_narrow;
  if (first_narrow == first && has_short_cut_rows(layout_)) {
    stages_[first].ghosts.start();
    stages_[first].ghosts.finish();
    first_narrow = end;
  }
  Interior interior(layout_);
  for (int s = first; s < end; ++s) {
    Stage& stage = stages_[s];
    stage.interior = s < first_narrow ? all_of(s) : interior.narrow(stage.width, stage.column_step);
  }
  if (first_narrow == first) stages_[first].ghosts.start();
  run_interior(context, first, count, tasks);
  for (int s = first_narrow; s < end; ++s) {
    const Stage& stage = stages_[s];
    Region done = stage.interior;
    if (stage.ghosts.source != nullptr) {
      if (s != first) stage.ghosts.start();
      done = Interior(layout_).narrow(stage.width, stage.column_step);
      run_shell(context, s, tasks, done, stage.interior);
      stage.ghosts.finish();
    }
    run_shell(context, s, tasks, all_of(s), done);
  }
}

void Pipeline::collect_results(int tasks) {
  for (std::size_t s = 0; s < stages_.size(); ++s) {
    const Stage& stage = stages_[s];
    if (stage.result_count == 0) continue;
    for (int n = 0; n < stage.result_count; ++n) {
      double total = neutral(stage.reduction);
      for (Index task = 0; task < tasks; ++task) {
        total = merge(stage.reduction, total, partials_[task * kMaxStages + s].values[n]);
      }
      stage.results[n] = total;
    }
  }
}

void Pipeline::flush(const Context& context) {
  const GhostUpdate unclaimed = take_ghost_update();
  run_held(context);
  if (unclaimed.source == nullptr) return;
  unclaimed.start();
  unclaimed.finish();
}

void Pipeline::run_held(const Context& context) {
  const int count = static_cast<int>(stages_.size());
  if (count == 0) return;
  // Cutting rows moves their ends, where rounding may differ, so a Batch must not decide it.
  const bool may_cut_rows = layout_.extent[0] < 4 * threads_;
  const bool tiny = layout_.size() * (may_cut_rows ? 1 : count) < kMinParallelWork;
  const int tasks = tiny ? 1 : threads_;
  for (int task = 0; task < tasks; ++task) {
    for (int s = 0; s < count; ++s) {
      std::fill_n(partials_[task * kMaxStages + s].values, stages_[s].result_count,
                  neutral(stages_[s].reduction));
    }
  }
  // Wedges must not meet, so thin slabs take fewer stages at a time.
  const int depth =
      tiny || has_short_cut_rows(layout_) ? 1 : std::max(1, layout_.extent[0] / (2 * tasks));
  try {
    for (int first = 0; first < count; first += depth) {
      run_group(context, first, std::min(depth, count - first), tasks);
    }
    collect_results(tasks);
  } catch (...) {
    discard();
    throw;
  }
  stages_.clear();
  streams_.clear();
}

}  // namespace terrace::detail
