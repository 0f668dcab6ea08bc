#include <terrace/kernels/aggregation/list_copy.hpp>
#include <terrace/kernels/upload.hpp>
#include <utility>

namespace terrace::detail {
namespace {

void measure_ranges(const Context& context, const List<int>& chosen, const int* starts,
                    int* lengths) {
  const int* indices = chosen.data();
  for_each_item(
      context, "terrace::list_copy::lengths", {static_cast<int>(chosen.size()), chosen.size()},
      KOKKOS_LAMBDA(int n) { lengths[n] = starts[indices[n] + 1] - starts[indices[n]]; });
}

ListCopy::End ranges_of(const Context& context, const ListCopy::End& end, const int* starts) {
  const Index count = end.indices.size();
  const List<int> place_list(context, count + 1);
  measure_ranges(context, end.indices, starts, place_list.data());
  const int total = counts_to_starts(context, place_list);
  ListCopy::End ranges{{context, total}, {}};
  const int* indices = end.indices.data();
  const int* places = place_list.data();
  int* entries = ranges.indices.data();
  for_each_item(
      context, "terrace::list_copy::ranges", {static_cast<int>(count), total},
      KOKKOS_LAMBDA(int n) {
        int entry = starts[indices[n]];
        for (int place = places[n]; place < places[n + 1]; ++place) entries[place] = entry++;
      });
  const std::vector<int> on_host = download(context, place_list.array());
  Index first = 0;
  for (const Peer& peer : end.peers) {
    ranges.peers.push_back({peer.rank, on_host[first + peer.count] - on_host[first]});
    first += peer.count;
  }
  return ranges;
}

}  // namespace

ListCopy::ListCopy(const Context& context, End out, End in)
    : context_(context),
      out_(std::move(out)),
      in_(std::move(in)),
      exchange_(context, out_.peers, in_.peers) {
  exchange_.reserve(sizeof(double));
}

ListCopy ListCopy::of_ranges(const List<int>& from_starts, const List<int>& to_starts) const {
  return {context_, ranges_of(context_, out_, from_starts.data()),
          ranges_of(context_, in_, to_starts.data())};
}

void ListCopy::run_lengths(const List<int>& from_starts, int* to_lengths) {
  context_.flush();
  exchange_.start(sizeof(int), [&](void* buffer) {
    measure_ranges(context_, out_.indices, from_starts.data(), static_cast<int*>(buffer));
  });
  finish(to_lengths);
}

}  // namespace terrace::detail
