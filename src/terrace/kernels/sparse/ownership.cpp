#include <algorithm>
#include <numeric>
#include <terrace/kernels/error.hpp>
#include <terrace/kernels/sparse/ownership.hpp>
#include <utility>

namespace terrace {
namespace {

std::vector<Index> starts_of(const Communicator& ranks, int own, Index base) {
  // The first rank's base leads the table.
  std::vector<Index> starts =
      ranks.gather_all(ranks.rank() == 0 ? std::vector<Index>{base, own} : std::vector<Index>{own});
  require(starts.front() == base, "global numbers must begin at the same base on all ranks");
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

}  // namespace

Ownership::Ownership(const Communicator& ranks, int own, Index base)
    : Ownership(ranks.rank(), starts_of(ranks, own, base)) {}

Ownership::Ownership(int rank, std::vector<Index> starts)
    : rank_(rank), starts_(std::make_shared<const std::vector<Index>>(std::move(starts))) {}

int Ownership::owner(Index number) const {
  return static_cast<int>(std::upper_bound(starts_->begin(), starts_->end(), number) -
                          starts_->begin() - 1);
}

Ownership Ownership::scaled(int width) const {
  if (width == 1) return *this;
  std::vector<Index> starts = *starts_;
  for (Index& start : starts) start *= width;
  return {rank_, std::move(starts)};
}

Ownership Ownership::gathered(Index least) const {
  std::vector<Index> starts = *starts_;
  const Index end = starts.back();
  for (auto leader = starts.begin(); *leader < end;) {
    // The first rank that has any takes the others' ranges.
    leader = std::upper_bound(leader, starts.end(), *leader) - 1;
    auto next = std::lower_bound(leader + 1, starts.end() - 1, *leader + least);
    if (end - *next < least) next = starts.end() - 1;
    std::fill(leader + 1, next, *next);
    leader = next;
  }
  return {rank_, std::move(starts)};
}

}  // namespace terrace
