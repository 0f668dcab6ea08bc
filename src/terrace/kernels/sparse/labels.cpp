#include <algorithm>
#include <terrace/kernels/sparse/labels.hpp>
#include <utility>

namespace terrace::detail {
namespace {

constexpr const char* kLabel = "terrace::sparse::labels";

// out = table[in - first] from `first` on, and else in.
void look_up(const Context& context, const std::vector<int>& table, int first, const int* in,
             int* out, Index count) {
  const auto all_entries = upload(context, kLabel, table);
  const int* entries = all_entries.data();
  context.flush();
  Kokkos::parallel_for(
      "terrace::sparse::relabel", ThreadPolicy(context.space(), 0, count),
      KOKKOS_LAMBDA(std::int64_t n) { out[n] = in[n] < first ? in[n] : entries[in[n] - first]; });
  context.fence();
}

std::vector<int> mark_ghosts(const Labels& known, const int* labels, Index count) {
  const Context& context = known.context();
  const int own = known.own();
  const auto all_marks = upload(context, kLabel, std::vector<int>(known.size() - own));
  int* marks = all_marks.data();
  context.flush();
  Kokkos::parallel_for(
      "terrace::sparse::mark_ghosts", ThreadPolicy(context.space(), 0, count),
      KOKKOS_LAMBDA(std::int64_t n) {
        if (labels[n] >= own) marks[labels[n] - own] = 1;
      });
  return download(context, all_marks);
}

}  // namespace

Labels::Labels(Context context, Ownership ownership)
    : context_(std::move(context)), ownership_(std::move(ownership)) {}

Labels::Labels(const Halo& halo)
    : context_(halo.context()),
      ownership_(halo.ownership()),
      ghosts_(halo.ghosts()),
      rising_(halo.ghost_count()) {}

int Labels::of(Index number) {
  if (ownership_.holds(number)) return static_cast<int>(number - ownership_.first());
  const auto end = ghosts_.begin() + rising_;
  const auto found = std::lower_bound(ghosts_.begin(), end, number);
  if (found != end && *found == number) return own() + static_cast<int>(found - ghosts_.begin());
  const auto [entry, is_new] = later_.try_emplace(number, size());
  if (is_new) ghosts_.push_back(number);
  return entry->second;
}

Labels Labels::scaled(int width) const {
  if (width == 1) return *this;
  Labels wide(context_, ownership_.scaled(width));
  wide.rising_ = rising_ * width;
  for (const Index ghost : ghosts_) {
    for (Index number = ghost * width; number < (ghost + 1) * width; ++number) {
      if (wide.size() - wide.own() >= wide.rising_) wide.later_[number] = wide.size();
      wide.ghosts_.push_back(number);
    }
  }
  return wide;
}

DeviceArray<int> Labels::translate(const Halo& from, const DeviceArray<const int>& numbers) {
  const int first = from.ownership() == ownership_ ? own() : 0;
  std::vector<int> table;
  for (int j = first; j < from.size(); ++j) table.push_back(of(from.global(j)));
  const auto count = static_cast<Index>(numbers.extent(0));
  auto labels = allocate<int>(context_, count, "column numbers");
  look_up(context_, table, first, numbers.data(), labels.data(), count);
  return labels;
}

DeviceArray<int> Labels::take_arrivals(const Halo& halo) {
  const DeviceArray<const Index> arrived(finish_sharing<Index>(halo), halo.ghost_count());
  std::vector<int> labels;
  for (const Index number : download(context_, arrived)) {
    labels.push_back(number < 0 ? -1 : of(number));
  }
  return upload(context_, kLabel, labels);
}

Halo Labels::settle(int* labels, Index count) const {
  std::vector<Index> ghosts;
  if (!ghosts_.empty()) {
    std::vector<int> table = mark_ghosts(*this, labels, count);
    std::vector<std::pair<Index, std::size_t>> used;
    for (std::size_t n = 0; n < table.size(); ++n) {
      if (table[n] != 0) used.emplace_back(ghosts_[n], n);
    }
    std::sort(used.begin(), used.end());
    for (const auto& [number, n] : used) {
      table[n] = own() + static_cast<int>(ghosts.size());
      ghosts.push_back(number);
    }
    if (ghosts != ghosts_) look_up(context_, table, own(), labels, labels, count);
  }
  return {context_, ownership_, std::move(ghosts)};
}

void fill_ghost_labels(const Halo& halo, Labels& labels, int* values) {
  if (halo.is_empty()) return;
  const auto arrived = labels.of_ghosts(
      halo, KOKKOS_LAMBDA(int item) { return values[item]; });
  collect(halo.context(), halo.ghost_count(), nullptr, 1, ArrayValues<int>{arrived.data(), 1},
          values + halo.own());
  halo.context().fence();
}

}  // namespace terrace::detail
