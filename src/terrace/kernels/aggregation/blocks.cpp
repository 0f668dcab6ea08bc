#include <terrace/kernels/aggregation/block_point.hpp>
#include <terrace/kernels/traversal/launch.hpp>

namespace terrace {
namespace {

using detail::Block;
using detail::BlockedLattice;
using detail::Group;
using detail::Point;
using detail::Sums;
using detail::Tail;

// Merges pairs in one direction after the other.
template <class Operator>
KOKKOS_FORCEINLINE_FUNCTION float block_cohesion(const Block<Operator>& block) {
  constexpr int kMembers = Block<Operator>::kMembers;
  Group groups[kMembers] = {};
  TERRACE_UNROLL
  for (int member = 0; member < kMembers; ++member) {
    if (block.holds(member)) groups[member] = block.group(member);
  }
  float weakest = 1;
  TERRACE_UNROLL
  for (int m = 0; m < Operator::kDimension; ++m) {
    const int bit = 1 << m;
    TERRACE_UNROLL
    for (int first = 0; first < kMembers; first += 2 * bit) {
      if (!block.holds(first + bit)) continue;
      float link = 0;
      TERRACE_UNROLL
      for (int member = first; member < first + bit; ++member) {
        if (block.holds(member)) link += block.lattice.a.ahead(m, block.index(member));
      }
      weakest = detail::smaller(weakest, cohesion(groups[first], groups[first + bit], link));
      groups[first] = groups[first] + groups[first + bit];
    }
  }
  return weakest;
}

// The coarse link through the block's far face in direction m, or its near one to the boundary.
template <bool Ahead, class Operator>
KOKKOS_FORCEINLINE_FUNCTION float face_link(const Block<Operator>& block, int m) {
  const Operator& a = block.lattice.a;
  const bool is_pair = block.holds(1 << m);
  const bool next_is_pair = Ahead && block.has_pair(m, block.first[m] + 2);
  float sum = 0;
  TERRACE_UNROLL
  for (int member = 0; member < Block<Operator>::kMembers; ++member) {
    if ((member >> m & 1) != 0 || !block.holds(member)) continue;
    const Index near = block.index(member);
    const Index far = is_pair ? near + a.step(m) : near;
    sum += detail::coarse_link(Ahead ? a.ahead(m, far) : a.behind(m, near),
                               is_pair ? a.ahead(m, near) : 0,
                               next_is_pair ? a.ahead(m, far + a.step(m)) : 0);
  }
  return sum;
}

template <class Operator>
struct FormBlocks {
  BlockedLattice<Operator> fine;
  float* links[3];
  float* shifts;
  Index step[3];
  bool* is_split;

  KOKKOS_FORCEINLINE_FUNCTION Sums<2> operator()(int number) const {
    const detail::Place place = fine.place(number);
    const Block<Operator> block(fine, place);
    const Index p = place.at[0] + place.at[1] * step[1] + place.at[2] * step[2];
    TERRACE_UNROLL
    for (int m = 0; m < Operator::kDimension; ++m) {
      links[m][p] = face_link<true>(block, m);
      if (place.at[m] == 0) links[m][p - step[m]] = face_link<false>(block, m);
    }
    for (int member = 0; shifts != nullptr && member < Block<Operator>::kMembers; ++member) {
      if (block.holds(member)) shifts[p] += fine.a.shift(block.index(member));
    }
    const float found = block_cohesion(block);
    const bool split = found < detail::kLeastCohesion;
    is_split[number] = split;
    return {{split ? 1.0 : 0.0, found < detail::kBrokenCohesion ? 1.0 : 0.0}};
  }
};

// Transfers are launched on the first fine row of each block and a column per block, so that they
// can share a pass with the fine level's other kernels.
struct BlockRows {
  int halving[2];
  Index coarse_stride[2];

  BlockRows(const Pairing& pairing, const Layout& coarse)
      : halving{pairing[1] ? 1 : 0, pairing[2] ? 1 : 0},
        coarse_stride{coarse.stride[0], coarse.stride[1]} {}

  KOKKOS_FORCEINLINE_FUNCTION Index coarse_index(const Point& p) const {
    return (p.i >> halving[0]) * coarse_stride[0] + (p.j >> halving[1]) * coarse_stride[1] + p.k;
  }
};

template <int Width, class T>
void launch_restriction(const Pairing& pairing, const Vector<T>& fine, Vector<T>& coarse) {
  const BlockRows rows(pairing, coarse.layout());
  detail::Sites sites(fine.layout());
  sites.width = coarse.layout().extent[2];
  for (int axis = 0; axis < 2; ++axis) sites.step[axis] = 1 + rows.halving[axis];
  // A direction that is not paired counts its one row twice, at half the weight.
  const Index plane = rows.halving[0] * fine.layout().stride[0];
  const Index row = rows.halving[1] * fine.layout().stride[1];
  const T weight = T(0.25) * sites.step[0] * sites.step[1];
  const T* in = fine.data();
  T* out = coarse.data();
  detail::for_each_point<Tail::padded>(
      fine.context(), "terrace::blocks::restrict", sites, KOKKOS_LAMBDA(Point p) {
        const T* first = in + p.index + (Width - 1) * Index{p.k};
        const auto column = [&](int k) {
          return (first[k] + first[row + k]) + (first[plane + k] + first[plane + row + k]);
        };
        const T sum = weight * (Width == 2 ? column(0) + column(1) : column(0));
        out[rows.coarse_index(p)] = p.inside ? sum : T(0);
      });
}

template <int Width, class T>
void launch_prolongation(const Pairing& pairing, const Vector<T>& coarse, Vector<T>& fine) {
  const BlockRows rows(pairing, coarse.layout());
  detail::Sites sites(fine.layout());
  sites.width = coarse.layout().extent[2];
  const int whole_pairs = fine.layout().extent[2] / 2;
  const T* in = coarse.data();
  T* out = fine.data();
  detail::for_each_point<Tail::padded>(
      fine.context(), "terrace::blocks::prolong", sites, KOKKOS_LAMBDA(Point p) {
        T* first = out + p.index + (Width - 1) * Index{p.k};
        const T value = in[rows.coarse_index(p)];
        first[0] += value;
        if (Width == 2) first[1] += p.k < whole_pairs ? value : T(0);
      });
  detail::note_streams(fine.context(), out);
}

}  // namespace

Blocks form_blocks(const Lattice& fine, const Pairing& pairing) {
  return detail::visit_lattice(fine, [&](const auto& point) {
    using Operator = std::decay_t<decltype(point)>;
    FormBlocks<Operator> kernel{{point, fine, pairing}, {}, nullptr, {}, nullptr};
    const int* count = kernel.fine.blocks;
    const Layout layout =
        Layout::ghosted(fine.dimension(), {count[1], count[2], count[0]}, fine.layout().user_axis);
    require(layout.size() <= kMaxExtent, "a coarse level would have ", layout.size(),
            " unknowns, which is more than one process can index");
    Blocks blocks{pairing,
                  {fine.context(), layout, fine.dimension(), fine.shifts.has_value()},
                  {fine.context(), layout.size()}};
    for (int m = 0; m < 3; ++m) {
      if (m < fine.dimension()) kernel.links[m] = blocks.coarse.links[m].data();
      kernel.step[m] = detail::step_of(layout, m);
    }
    if (fine.shifts) kernel.shifts = blocks.coarse.shifts->data();
    kernel.is_split = blocks.is_split.data();
    const detail::Items items{static_cast<int>(layout.size()), fine.link_count()};
    const auto counts =
        detail::sum_over_items<2>(fine.context(), "terrace::blocks::form", items, kernel);
    blocks.split_count = static_cast<Index>(counts[0]);
    blocks.broken_count = static_cast<Index>(counts[1]);
    return blocks;
  });
}

template <class T>
void restrict_sum(const Pairing& pairing, const Vector<T>& fine, Vector<T>& coarse) {
  pairing[0] ? launch_restriction<2>(pairing, fine, coarse)
             : launch_restriction<1>(pairing, fine, coarse);
}

template <class T>
void prolong_add(const Pairing& pairing, const Vector<T>& coarse, Vector<T>& fine) {
  pairing[0] ? launch_prolongation<2>(pairing, coarse, fine)
             : launch_prolongation<1>(pairing, coarse, fine);
}

#define TERRACE_INSTANTIATE(T)                                              \
  template void restrict_sum(const Pairing&, const Vector<T>&, Vector<T>&); \
  template void prolong_add(const Pairing&, const Vector<T>&, Vector<T>&);
TERRACE_INSTANTIATE(float)
TERRACE_INSTANTIATE(double)

}  // namespace terrace
