#include <algorithm>
#include <numeric>
#include <terrace/kernels/error.hpp>
#include <terrace/kernels/ranks/exchange.hpp>
#include <terrace/kernels/sparse/halo.hpp>
#include <terrace/kernels/upload.hpp>
#include <utility>

namespace terrace {
namespace {

constexpr const char* kLabel = "terrace::sparse::halo";

std::vector<detail::Peer> peers_of(const Parcels<Index>& parcels) {
  std::vector<detail::Peer> peers;
  for (const auto& [rank, parcel] : parcels) {
    peers.push_back({rank, static_cast<Index>(parcel.size())});
  }
  return peers;
}

}  // namespace

struct Halo::State {
  Context context;
  Ownership ownership;
  detail::Exchange to_ghosts, to_owners;
  std::vector<Index> ghosts{};
  int below = 0;
  Copies copies{};
  DeviceArray<Index> ghost_numbers{};
  DeviceArray<int> originals{}, items{}, starts{}, by_item{};
  DeviceArray<char> scratch{};

  void list_copies(const Parcels<Index>& asked) {
    std::vector<int> wanted;
    for (const auto& [rank, parcel] : asked) {
      for (const Index number : parcel) {
        wanted.push_back(static_cast<int>(number - ownership.first()));
      }
    }
    std::vector<int> order(wanted.size()), distinct, firsts;
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](int a, int b) { return wanted[a] < wanted[b]; });
    const auto total = static_cast<int>(order.size());
    for (int n = 0; n < total; ++n) {
      if (n > 0 && wanted[order[n]] == distinct.back()) continue;
      distinct.push_back(wanted[order[n]]);
      firsts.push_back(n);
    }
    firsts.push_back(total);
    originals = upload(context, kLabel, wanted);
    items = upload(context, kLabel, distinct);
    starts = upload(context, kLabel, firsts);
    by_item = upload(context, kLabel, order);
    copies = {total,        originals.data(), static_cast<int>(distinct.size()),
              items.data(), starts.data(),    by_item.data()};
  }
};

Halo::Halo(const Context& context, Ownership ownership)
    : state_(std::make_shared<State>(
          State{context, std::move(ownership), {context, {}, {}}, {context, {}, {}}})) {}

Halo::Halo(const Context& context, Ownership ownership, std::vector<Index> ghosts)
    : Halo(context, std::move(ownership)) {
  if (context.ranks().is_alone()) return;
  State& state = *state_;
  require(static_cast<Index>(ghosts.size()) < kMaxExtent, "a rank may read ", kMaxExtent - 1,
          " columns of other ranks at most, not ", ghosts.size());
  Parcels<Index> wanted;
  for (auto next = ghosts.begin(); next != ghosts.end();) {
    const int owner = state.ownership.owner(*next);
    const auto end = std::lower_bound(next, ghosts.end(), state.ownership.start(owner + 1));
    wanted[owner].assign(next, end);
    if (owner < context.ranks().rank()) state.below += static_cast<int>(end - next);
    next = end;
  }
  const Parcels<Index> asked = context.ranks().deliver(wanted);
  state.to_ghosts = {context, peers_of(asked), peers_of(wanted)};
  state.to_owners = {context, peers_of(wanted), peers_of(asked)};
  state.to_ghosts.reserve(sizeof(double));
  state.list_copies(asked);
  state.ghost_numbers = upload(context, kLabel, ghosts);
  state.ghosts = std::move(ghosts);
}

const Context& Halo::context() const { return state_->context; }
const Ownership& Halo::ownership() const { return state_->ownership; }
const std::vector<Index>& Halo::ghosts() const { return state_->ghosts; }
const Halo::Copies& Halo::copies() const { return state_->copies; }
detail::Exchange& Halo::to_ghosts() const { return state_->to_ghosts; }
detail::Exchange& Halo::to_owners() const { return state_->to_owners; }

GlobalNumbers Halo::numbers() const {
  return {ownership().first(), own(), state_->below, state_->ghost_numbers.data()};
}

void* Halo::scratch(std::size_t item_bytes) const {
  const std::size_t bytes = item_bytes * size();
  if (state_->scratch.extent(0) < bytes) {
    context().fence();
    state_->scratch = allocate<char>(context(), static_cast<Index>(bytes), "ghost values");
  }
  return state_->scratch.data();
}

}  // namespace terrace
