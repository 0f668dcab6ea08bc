#include <algorithm>
#include <string>
#include <terrace/kernels/grid/axis_map.hpp>
#include <terrace/kernels/math.hpp>
#include <terrace/kernels/traversal/launch.hpp>
#include <terrace/kernels/upload.hpp>
#include <terrace/kernels/vector_ops.hpp>

namespace terrace {
namespace {

using detail::Point;

enum class Combination { sum, least };

struct Column {
  const double* field;
  const int* index;
  const double* weight;
  double factor;
};

template <Combination combination, int Count, bool AlongRows>
struct AxisKernel {
  Column columns[Count];
  Index stride[2];  ///< zero for the mapped axis
  Index axis_stride;
  int on_planes;
  bool adds;
  double* out;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Point& p) const {
    const int row = AlongRows ? p.k : on_planes * p.i + (1 - on_planes) * p.j;
    const Index start = p.i * stride[0] + p.j * stride[1];
    double result = combination == Combination::sum ? 0 : -detail::neutral(Reduction::maximum);
    TERRACE_UNROLL
    for (const Column& column : columns) {
      const double* line = column.field + start;
      const double entry =
          AlongRows ? line[column.index[row]] : line[column.index[row] * axis_stride + p.k];
      result = combination == Combination::sum ? result + column.factor * column.weight[row] * entry
                                               : math::min(result, math::abs(entry));
    }
    const double before = out[p.index];
    p.store(out, result + (adds ? before : 0.0));
  }
};

template <Combination combination, int Count, bool AlongRows>
void launch_kernel(int axis, const Column* columns, int count, const Layout& in, bool adds,
                   Vector<double>& out) {
  AxisKernel<combination, Count, AlongRows> kernel{
      {},
      {axis == 0 ? 0 : in.stride[0], axis == 1 ? 0 : in.stride[1]},
      AlongRows ? 1 : in.stride[axis],
      axis == 0 ? 1 : 0,
      adds,
      out.data()};
  for (int n = 0; n < Count; ++n) {
    kernel.columns[n] = columns[n < count ? n : 0];
    if (n >= count) kernel.columns[n].factor = 0;
  }
  detail::for_each_point<detail::Tail::padded>(out.context(), "terrace::transfer::along_axis",
                                               out.layout(), kernel);
}

template <Combination combination, int Count, class... Arguments>
void launch(int axis, Arguments&&... arguments) {
  axis == 2 ? launch_kernel<combination, Count, true>(axis, arguments...)
            : launch_kernel<combination, Count, false>(axis, arguments...);
}

std::vector<Column> columns_of(const std::vector<AxisTerm>& terms) {
  std::vector<Column> columns;
  for (const AxisTerm& term : terms) {
    for (int tap = 0; tap < term.map->taps(); ++tap) {
      columns.push_back({term.field, term.map->columns(tap), term.map->weights(tap), term.factor});
    }
  }
  return columns;
}

}  // namespace

AxisMap::AxisMap(const Context& context, int rows, const RowFunction& row_taps)
    : pitch_(round_up(rows, kLanes)) {
  std::vector<int> columns;
  std::vector<double> weights;
  std::vector<Tap> taps;
  for (int row = 0; row < rows; ++row) {
    taps.clear();
    row_taps(row, taps);
    for (; taps_ < static_cast<int>(taps.size()); ++taps_) {
      columns.resize((taps_ + 1) * pitch_);
      weights.resize(columns.size());
      if (taps_ > 0) std::copy_n(columns.begin(), pitch_, columns.end() - pitch_);
    }
    for (int tap = 0; tap < taps_ && !taps.empty(); ++tap) {
      const bool is_own = tap < static_cast<int>(taps.size());
      columns[tap * pitch_ + row] = taps[is_own ? tap : 0].column;
      weights[tap * pitch_ + row] = is_own ? taps[tap].weight : 0;
    }
  }
  columns_ = upload(context, "terrace::axis_map::columns", columns);
  weights_ = upload(context, "terrace::axis_map::weights", weights);
}

void sum_along_axis(int axis, const std::vector<AxisTerm>& terms, const Layout& in,
                    Vector<double>& out) {
  constexpr int kMostAtOnce = 7;
  const std::vector<Column> columns = columns_of(terms);
  const int total = static_cast<int>(columns.size());
  if (total == 0) fill(out, 0);
  for (int first = 0; first < total; first += kMostAtOnce) {
    const int count = std::min(kMostAtOnce, total - first);
    const Column* group = &columns[first];
    if (count <= 2) {
      launch<Combination::sum, 2>(axis, group, count, in, first > 0, out);
    } else if (count <= 4) {
      launch<Combination::sum, 4>(axis, group, count, in, first > 0, out);
    } else {
      launch<Combination::sum, kMostAtOnce>(axis, group, count, in, first > 0, out);
    }
  }
}

void least_along_axis(int axis, const AxisMap& map, const Vector<double>& in, Vector<double>& out) {
  constexpr int kMostTaps = 4;
  if (out.size() == 0) return;
  require(map.taps() >= 1 && map.taps() <= kMostTaps, "a minimum takes 1 to ", kMostTaps, " taps");
  const std::vector<Column> columns = columns_of({{&map, in.data()}});
  launch<Combination::least, kMostTaps>(axis, columns.data(), map.taps(), in.layout(), false, out);
}

}  // namespace terrace
