#pragma once

// The CPU traversal: contiguous rows in vectorized chunks.

#include <terrace/kernels/traversal/pipeline.hpp>
#include <terrace/kernels/traversal/sites.hpp>

namespace terrace::detail {

inline void prefetch_chunk(const Prefetch& field, Index index) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie outside the field.
  __builtin_prefetch(reinterpret_cast<const void*>(field.address + index * field.entry_bytes), 0,
                     2);
}

/// Asks for the chunk that lies a few memory latencies after `entry`.
template <class T>
void prefetch_after(const T* entry) {
  constexpr std::uintptr_t kAheadBytes = 2048;
  const Prefetch ahead{reinterpret_cast<std::uintptr_t>(entry) + kAheadBytes, kCacheLine};
  for (int line = 0; line < kLanes * int{sizeof(T)} / kCacheLine; ++line)
    prefetch_chunk(ahead, line);
}

struct Row {
  int i, j, begin, end;
  Index start;

  /// The start of the chunk that holds the last point.
  int last_chunk() const { return begin + (end - begin - 1) / kLanes * kLanes; }

  Point inner_point(int k) const { return {i, j, k, start + k, true, false}; }
  Point point(int k) const { return {i, j, k, start + k, k < end, true}; }
};

template <class Visit>
void visit_rows(const Sites& sites, const Tile& tile, const Visit& visit) {
  const int end_plane = sites.end_in(tile, 0);
  const int end_row = sites.end_in(tile, 1);
  for (int i = sites.first_in(tile, 0); i < end_plane; i += sites.step[0]) {
    for (int j = sites.first_in(tile, 1); j < end_row; j += sites.step[1]) {
      visit(Row{i, j, tile.begin[2], tile.end[2], sites.row_start(i, j)});
    }
  }
}

template <Tail tail, class Visit>
void visit_lanes(const Row& row, const Visit& visit) {
  // A Point made in a SIMD loop's own body would be kept in memory, one copy per lane.
  const auto visit_inner = [&](int k, int lane) { visit(row.inner_point(k), lane); };
  const auto visit_last = [&](int k, int lane) {
    if (tail != Tail::masked || k < row.end) visit(row.point(k), lane);
  };
  const int last_chunk = row.last_chunk();
  for (int chunk = row.begin; chunk < last_chunk; chunk += kLanes) {
    TERRACE_SIMD
    for (int lane = 0; lane < kLanes; ++lane) visit_inner(chunk + lane, lane);
  }
  const int last_lanes = tail == Tail::exact ? row.end - last_chunk : kLanes;
  TERRACE_SIMD
  for (int lane = 0; lane < last_lanes; ++lane) visit_last(last_chunk + lane, lane);
}

template <Tail tail, class Kernel>
struct RowLoop {
  Sites sites;
  Kernel kernel;

  void operator()(const Tile& tile, double* /*partial*/) const {
    visit_rows(sites, tile, [&](const Row& row) {
      visit_lanes<tail>(row, [&](const Point& point, int /*lane*/) { kernel(point); });
    });
  }
};

/// Takes each of a transfer's column sums once, into a buffer, since several points read it.
template <class Kernel>
struct RowTransfer {
  Sites sites;
  Kernel kernel;

  void operator()(const Tile& tile, double* /*partial*/) const {
    using Reach = typename Kernel::Reach;
    constexpr int kBlock = 512;
    constexpr int kBefore = round_up(Reach::kBefore, kLanes / 2);
    alignas(64) typename Kernel::Value buffer[kBlock * Reach::kStep + 2 * kLanes];
    visit_rows(sites, tile, [&](Row row) {
      const auto row_kernel = kernel.at_row(row.i, row.j);
      for (; row.begin < tile.end[2]; row.begin += kBlock) {
        row.end = row.begin + kBlock < tile.end[2] ? row.begin + kBlock : tile.end[2];
        const Index first = Index{row.begin} * Reach::kStep - kBefore;
        const int count =
            (row.last_chunk() + kLanes - row.begin) * Reach::kStep + kBefore + Reach::kAfter;
        for (int chunk = 0; chunk < count; chunk += kLanes) {
          if constexpr (Reach::kStep > 1) {
            TERRACE_UNROLL
            for (const auto* source : row_kernel.column_sum.rows())
              prefetch_after(source + first + chunk);
          }
          TERRACE_SIMD
          for (int lane = 0; lane < kLanes; ++lane) {
            buffer[chunk + lane] = row_kernel.column_sum(first + chunk + lane);
          }
        }
        const auto buffered = [&](Index column) { return buffer[column - first]; };
        visit_lanes<Tail::padded>(
            row, [&](const Point& point, int /*lane*/) { row_kernel(point, buffered); });
      }
    });
  }
};

/// Each lane keeps its own totals, so the order of a sum does not depend on the vector width.
template <int N, Reduction reduction, Tail tail, class Kernel>
struct RowReduction {
  Sites sites;
  Kernel kernel;

  void operator()(const Tile& tile, double* partial) const {
    double totals[N][kLanes];
    for (auto& lanes : totals) {
      for (double& total : lanes) total = neutral(reduction);
    }
    visit_rows(sites, tile, [&](const Row& row) {
      visit_lanes<tail>(row, [&](const Point& point, int lane) {
        const Sums<N> terms = kernel(point);
        TERRACE_UNROLL
        for (int n = 0; n < N; ++n) {
          const double term = terms[n];
          totals[n][lane] =
              merge(reduction, totals[n][lane], point.inside ? term : neutral(reduction));
        }
      });
    });
    for (int n = 0; n < N; ++n) {
      for (const double total : totals[n]) partial[n] = merge(reduction, partial[n], total);
    }
  }
};

/// Computes whole chunks and keeps every second point. A chunk is stored only after the next has
/// been read, because a load that overlaps a recent store stalls the processor.
template <class T, class Kernel>
struct RowColourUpdate {
  Sites sites;
  Kernel kernel;
  T* field;
  int parity;

  void operator()(const Tile& tile, double* /*partial*/) const {
    visit_rows(sites, tile, [&](const Row& row) {
      const int first_lane = (row.i + row.j + parity) & 1;
      const auto updated = [&](int k, int lane, bool near_end) {
        const Point point = near_end ? row.point(k) : row.inner_point(k);
        const T kept = field[point.index];
        const T value = kernel(field, point);
        const bool has_colour = (lane & 1) == first_lane;
        return has_colour && point.inside ? value : kept;
      };
      const int last_chunk = row.last_chunk();
      T held[kLanes];
      T* held_place = field + row.start + last_chunk;
      prefetch_chunk(tile.prefetch, row.start + last_chunk);
      TERRACE_SIMD
      for (int lane = 0; lane < kLanes; ++lane) {
        held[lane] = updated(last_chunk + lane, lane, true);
      }
      for (int chunk = row.begin; chunk < last_chunk; chunk += kLanes) {
        prefetch_chunk(tile.prefetch, row.start + chunk);
        TERRACE_SIMD
        for (int lane = 0; lane < kLanes; ++lane) {
          const T next = updated(chunk + lane, lane, false);
          held_place[lane] = held[lane];
          held[lane] = next;
        }
        held_place = field + row.start + chunk;
      }
      TERRACE_SIMD
      for (int lane = 0; lane < kLanes; ++lane) held_place[lane] = held[lane];
    });
  }
};

template <class Loop>
TERRACE_FLATTEN void run_tile(const void* stored, const Tile& tile, double* partial) {
  // The compiler can keep a local copy in registers, since no store can alias it.
  using Local = std::conditional_t<std::is_trivially_copyable_v<Loop>, const Loop, const Loop&>;
  Local loop = *static_cast<const Loop*>(stored);
  loop(Tile(tile), partial);
}

template <class Loop>
Stage stage_of(const char* label, const Loop& loop) {
  return {label, run_tile<Loop>, nullptr, loop.sites.width, loop.sites.column_step};
}

}  // namespace terrace::detail
