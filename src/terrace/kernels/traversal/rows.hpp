#pragma once

// The CPU traversal: contiguous rows in vectorized chunks.

#include <terrace/kernels/traversal/pipeline.hpp>
#include <terrace/kernels/traversal/sites.hpp>

namespace terrace::detail {

struct Row {
  int i, j, begin, end;
  Index start;

  template <Tail tail>
  Point point(int k) const {
    return {i, j, k, start + k, tail == Tail::exact || k < end};
  }
};

template <class Visit>
void visit_rows(const Sites& sites, const Tile& tile, const Visit& visit) {
  const auto first = [&](int axis) {
    return tile.begin[axis] + ((tile.begin[axis] ^ sites.first[axis]) & (sites.step[axis] - 1));
  };
  for (int i = first(0); i < tile.end[0]; i += sites.step[0]) {
    for (int j = first(1); j < tile.end[1]; j += sites.step[1]) {
      visit(Row{i, j, tile.begin[2], tile.end[2], sites.row_start(i, j)});
    }
  }
}

template <Tail tail, class Visit>
void visit_lanes(const Row& row, const Visit& visit) {
  const int chunks_end = tail == Tail::padded ? row.end : row.end - kLanes + 1;
  int chunk = row.begin;
  for (; chunk < chunks_end; chunk += kLanes) {
    TERRACE_SIMD
    for (int lane = 0; lane < kLanes; ++lane) visit(chunk + lane, lane);
  }
  if constexpr (tail == Tail::exact) {
    TERRACE_SIMD
    for (int lane = 0; lane < row.end - chunk; ++lane) visit(chunk + lane, lane);
  }
}

template <Tail tail, class Kernel>
struct RowLoop {
  Sites sites;
  Kernel kernel;

  void operator()(const Tile& tile, double* /*partial*/) const {
    visit_rows(sites, tile, [&](const Row& row) {
      const auto& row_kernel = kernel_at_row(kernel, row.i, row.j);
      visit_lanes<tail>(row, [&](int k, int /*lane*/) { row_kernel(row.point<tail>(k)); });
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
      visit_lanes<tail>(row, [&](int k, int lane) {
        const Point point = row.point<tail>(k);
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

/// Computes whole chunks and keeps every second point. A chunk is stored only after the next has been
/// read, because a load that overlaps a recent store stalls the processor.
template <class T, class Kernel>
struct RowColourUpdate {
  Sites sites;
  Kernel kernel;
  T* field;
  int parity;

  void operator()(const Tile& tile, double* /*partial*/) const {
    visit_rows(sites, tile, [&](const Row& row) {
      const int first_lane = (row.i + row.j + parity) & 1;
      const auto updated = [&](int k, int lane) {
        const Point point = row.point<Tail::padded>(k);
        const T kept = field[point.index];
        const T value = kernel(point);
        return ((lane & 1) == first_lane) & point.inside ? value : kept;
      };
      T* const out = field + row.start;
      T held[kLanes];
      TERRACE_SIMD
      for (int lane = 0; lane < kLanes; ++lane) held[lane] = updated(row.begin + lane, lane);
      int chunk = row.begin;
      for (; chunk + kLanes < row.end; chunk += kLanes) {
        TERRACE_SIMD
        for (int lane = 0; lane < kLanes; ++lane) {
          const T next = updated(chunk + kLanes + lane, lane);
          out[chunk + lane] = held[lane];
          held[lane] = next;
        }
      }
      TERRACE_SIMD
      for (int lane = 0; lane < kLanes; ++lane) out[chunk + lane] = held[lane];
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
void submit_rows(const Context& context, const char* label, const Loop& loop,
                 Reduction reduction = Reduction::sum, int result_count = 0,
                 double* results = nullptr) {
  context.pipeline().submit(
      context, loop.sites.layout,
      Stage{label, run_tile<Loop>, nullptr, loop.sites.width, reduction, result_count, results},
      loop);
}

}  // namespace terrace::detail
