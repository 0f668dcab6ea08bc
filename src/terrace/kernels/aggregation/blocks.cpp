#include <algorithm>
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
      if (block.first[m] == fine.begin[m]) links[m][p - step[m]] = face_link<false>(block, m);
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
  int lead[2];
  Index coarse_stride[2];

  explicit BlockRows(const WholeBlocks& blocks)
      : halving{blocks.pairing[1] ? 1 : 0, blocks.pairing[2] ? 1 : 0},
        lead{blocks.lead(0), blocks.lead(1)},
        coarse_stride{blocks.coarse->layout().stride[0], blocks.coarse->layout().stride[1]} {}

  KOKKOS_FORCEINLINE_FUNCTION Index coarse_index(const Point& p) const {
    return ((p.i - lead[0]) >> halving[0]) * coarse_stride[0] +
           ((p.j - lead[1]) >> halving[1]) * coarse_stride[1] + p.k;
  }
};

template <int Width, class T>
void launch_restriction(const WholeBlocks& blocks, const Vector<T>& fine, Vector<T>& coarse) {
  const BlockRows rows(blocks);
  const detail::Sites sites = detail::first_points(blocks);
  // A direction that is not paired counts its one row twice, at half the weight.
  const Index plane = rows.halving[0] * fine.layout().stride[0];
  const Index row = rows.halving[1] * fine.layout().stride[1];
  const T weight = T(0.25) * sites.step[0] * sites.step[1];
  const T* in = fine.data() + blocks.lead(2);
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
void launch_prolongation(const WholeBlocks& blocks, const Vector<T>& coarse, Vector<T>& fine) {
  const BlockRows rows(blocks);
  detail::Sites sites(fine.layout());
  // A row that begins within a block is walked from the ghost before it.
  const int lead = blocks.lead(2);
  const int columns = fine.layout().extent[2] + lead;
  sites.width = (columns + Width - 1) / Width;
  sites.column_step = Width;
  const int whole_pairs = columns / 2;
  const T* in = coarse.data() - lead;
  T* out = fine.data() - lead;
  detail::for_each_point<Tail::padded>(
      fine.context(), "terrace::blocks::prolong", sites, KOKKOS_LAMBDA(Point p) {
        T* first = out + p.index + (Width - 1) * Index{p.k};
        const T value = in[rows.coarse_index(p)];
        first[0] += p.inside ? value : T(0);
        if (Width == 2) first[1] += p.k < whole_pairs ? value : T(0);
      });
  detail::note_streams(fine.context(), out);
}

}  // namespace

Partition partition_of_blocks(const Partition& points, const Pairing& pairing) {
  const auto blocks_before = [&](int axis, int point) {
    return pairing[(axis + 1) % 3] ? (point + 1) / 2 : point;
  };
  GridShape shape = points.shape();
  for (int axis = 0; axis < 3; ++axis) shape.extent[axis] = blocks_before(axis, shape.extent[axis]);
  return points.mapped(shape, blocks_before);
}

bool cuts_blocks(const Partition& points, const Pairing& pairing) {
  return std::any_of(points.pieces().begin(), points.pieces().end(), [&](const Piece& piece) {
    for (int m = 0; m < 3; ++m) {
      if (pairing[m] && piece.region.begin[detail::axis_of_link(m)] % 2 == 1) return true;
    }
    return false;
  });
}

Blocks form_blocks(const Lattice& fine, const Pairing& pairing) {
  const Partition& points = fine.distribution->partition();
  const WholeBlocks whole{
      pairing, fine.distribution,
      std::make_shared<const Distribution>(fine.context(), partition_of_blocks(points, pairing),
                                           fine.layout().user_axis),
      cuts_blocks(points, pairing)};
  const Layout& layout = whole.coarse->layout();
  require(layout.size() <= kMaxExtent, "a coarse level would have ", layout.size(),
          " unknowns, which is more than one process can index");
  return detail::visit_lattice(fine, [&](const auto& point) {
    using Operator = std::decay_t<decltype(point)>;
    FormBlocks<Operator> kernel{{point, whole}, {}, nullptr, {}, nullptr};
    Blocks blocks{whole, {whole.coarse, fine.shifts.has_value()}, {fine.context(), layout.size()}};
    for (int m = 0; m < 3; ++m) {
      if (m < fine.dimension()) kernel.links[m] = blocks.coarse.links[m].data();
      kernel.step[m] = detail::step_of(layout, m);
    }
    if (fine.shifts) kernel.shifts = blocks.coarse.shifts->data();
    kernel.is_split = blocks.is_split.data();
    const detail::Items items{static_cast<int>(layout.size()), fine.own_link_count()};
    const auto counts =
        detail::sum_over_items<2>(fine.context(), "terrace::blocks::form", items, kernel);
    blocks.split_count = static_cast<Index>(counts[0]);
    blocks.broken_count = static_cast<Index>(counts[1]);
    blocks.coarse.share_fields();
    return blocks;
  });
}

template <class T>
void restrict_sum(const WholeBlocks& blocks, const Vector<T>& fine, Vector<T>& coarse) {
  if (blocks.are_cut) blocks.fine->request_ghosts(fine, kAllGhosts);
  blocks.pairing[0] ? launch_restriction<2>(blocks, fine, coarse)
                    : launch_restriction<1>(blocks, fine, coarse);
}

template <class T>
void prolong_add(const WholeBlocks& blocks, const Vector<T>& coarse, Vector<T>& fine) {
  if (blocks.are_cut) blocks.coarse->request_ghosts(coarse, kAllGhosts);
  blocks.pairing[0] ? launch_prolongation<2>(blocks, coarse, fine)
                    : launch_prolongation<1>(blocks, coarse, fine);
}

#define TERRACE_INSTANTIATE(T)                                                  \
  template void restrict_sum(const WholeBlocks&, const Vector<T>&, Vector<T>&); \
  template void prolong_add(const WholeBlocks&, const Vector<T>&, Vector<T>&);
TERRACE_INSTANTIATE(float)
TERRACE_INSTANTIATE(double)

}  // namespace terrace
