#include <algorithm>
#include <cmath>
#include <terrace/kernels/grid/face_terms.hpp>
#include <terrace/kernels/traversal/launch.hpp>
#include <terrace/kernels/upload.hpp>

namespace terrace::detail {
namespace {

struct FaceNode {
  Position position;
  Index index;
  double area;
  bool is_unknown;
  /// Whether it also lies on a Dirichlet face of an earlier axis, in the caller's order.
  bool is_taken;
};

// The trapezoid rule's weight.
double node_length(const Grid& grid, int axis, int node) {
  const int cells = grid.cells(axis);
  const auto cell_length = [&](int cell) {
    if (grid.wraps(axis) && cell < 0) cell += cells;
    if (cell < 0 || cell >= cells) return 0.0;
    return grid.spacing(axis) * (cell == cells - 1 ? grid.last_gap(axis) : 1);
  };
  return grid.is_flat(axis) ? cell_length(0) : (cell_length(node - 1) + cell_length(node)) / 2;
}

int last_node(const Grid& grid, int axis) {
  return grid.first_node(axis) + grid.extent(axis) - (grid.is_fixed(axis, 1) ? 0 : 1);
}

FaceNode face_node(const Grid& grid, int normal, int side, const int (&node)[3]) {
  const Index stride[3] = {grid.layout().stride[0], grid.layout().stride[1], 1};
  double position[3] = {};
  FaceNode result{{}, 0, 1, true, false};
  for (int axis = 0; axis < 3; ++axis) {
    if (!grid.uses(axis)) continue;
    const int point = node[axis] - grid.first_node(axis);
    const bool is_ghost = point < 0 || point == grid.extent(axis);
    position[grid.user_axis(axis)] =
        grid.node_position(axis, axis == normal ? side * grid.cells(axis) : node[axis]);
    result.index += (point - grid.layout().start[axis]) * stride[axis];
    result.area *= axis == normal ? 1 : node_length(grid, axis, node[axis]);
    result.is_unknown &= !is_ghost;
    result.is_taken |= is_ghost && grid.user_axis(axis) < grid.user_axis(normal);
  }
  result.position = {position[0], position[1], position[2]};
  return result;
}

template <class Visit>
void for_each_face_node(const Grid& grid, int normal, int side, const Visit& visit) {
  const int slow = normal == 0 ? 1 : 0;
  const int fast = normal == 2 ? 1 : 2;
  const Layout& layout = grid.layout();
  const bool is_at_face =
      side == 0 ? layout.start[normal] == 0
                : layout.start[normal] + layout.extent[normal] == layout.whole[normal];
  if (layout.size() == 0 || !is_at_face) return;
  // A rank also takes the nodes on Dirichlet faces beside its points.
  const auto first = [&](int axis) {
    return layout.start[axis] == 0 ? 0 : layout.start[axis] + grid.first_node(axis);
  };
  const auto last = [&](int axis) {
    const int end = layout.start[axis] + layout.extent[axis];
    return end == layout.whole[axis] ? last_node(grid, axis) : end - 1 + grid.first_node(axis);
  };
  int node[3] = {};
  node[normal] = side * last_node(grid, normal);
  for (node[slow] = first(slow); node[slow] <= last(slow); ++node[slow]) {
    for (node[fast] = first(fast); node[fast] <= last(fast); ++node[fast]) {
      visit(face_node(grid, normal, side, node));
    }
  }
}

// Faces meet at edges, and a kernel may write each entry only once.
std::vector<FaceTerms::NaturalEntry> merged(std::vector<FaceTerms::NaturalEntry> entries) {
  std::stable_sort(entries.begin(), entries.end(),
                   [](const auto& a, const auto& b) { return a.index < b.index; });
  std::vector<FaceTerms::NaturalEntry> result;
  for (const auto& entry : entries) {
    if (result.empty() || result.back().index != entry.index) {
      result.push_back(entry);
    } else {
      result.back().stiffness += entry.stiffness;
      result.back().load += entry.load;
    }
  }
  return result;
}

void write_ghosts(const FaceTerms::FixedEntry* entries, Index count, bool clears,
                  const Vector<double>& field) {
  if (count == 0) return;
  auto* data = const_cast<double*>(field.data());
  for_each_point<Tail::exact>(
      field.context(), "terrace::energy::dirichlet", Layout::flat(count),
      KOKKOS_LAMBDA(Point p) { data[entries[p.k].index] = clears ? 0 : entries[p.k].value; });
  field.context().flush();
}

}  // namespace

FaceTerms::FaceTerms(const Grid& grid, int components, int first_component) : anchors_(components) {
  const Index stride = grid.layout().storage;
  std::vector<FixedEntry> fixed;
  std::vector<NaturalEntry> natural;
  // Whether each component is anchored, and then whether there are natural terms.
  std::vector<double> found(components + 1);
  for (int number = 0; number < 6; ++number) {
    const int axis = number / 2;
    const int side = number % 2;
    const Face& face = grid.face(axis, side);
    if (!grid.uses(axis) || face.condition == Condition::periodic) continue;
    const std::string name = Boundary::face_name(grid.user_axis(axis), side);
    for_each_face_node(grid, axis, side, [&](const FaceNode& node) {
      if (face.condition == Condition::dirichlet ? node.is_taken : !node.is_unknown) return;
      for (int a = 0; a < components; ++a) {
        const Position x = node.position;
        const double value = face.values(x, first_component + a);
        const double stiffness =
            face.condition == Condition::robin ? face.stiffness(x, first_component + a) : 0;
        require(std::isfinite(value) && std::isfinite(stiffness), "the data of face ", name,
                " is not finite at (", x.x, ", ", x.y, ", ", x.z, ")");
        if (face.condition == Condition::dirichlet || stiffness != 0) found[a] = 1;
        if (face.condition == Condition::dirichlet) {
          fixed.push_back({node.index + a * stride, value});
        } else if (value != 0 || stiffness != 0) {
          natural.push_back({node.index + a * stride, node.index + stride * a * (components + 1),
                             node.area * stiffness, node.area * value});
        }
      }
    });
  }
  found.back() = static_cast<double>(natural.size());
  const Communicator& ranks = grid.context().ranks();
  grid.context().flush();
  if (!ranks.is_alone()) ranks.reduce(Reduction::sum, found.data(), components + 1);
  for (int a = 0; a < components; ++a) anchors_[a] = found[a] > 0;
  has_natural_terms_ = found.back() > 0;
  fixed_ = upload(grid.context(), "terrace::energy::dirichlet", fixed);
  natural_ = upload(grid.context(), "terrace::energy::natural", merged(std::move(natural)));
}

void FaceTerms::set_fixed_ghosts(const Vector<double>& field) const {
  write_ghosts(fixed_.data(), static_cast<Index>(fixed_.size()), false, field);
}

void FaceTerms::clear_fixed_ghosts(const Vector<double>& field) const {
  write_ghosts(fixed_.data(), static_cast<Index>(fixed_.size()), true, field);
}

void FaceTerms::add_natural_terms(const Vector<double>& u, Vector<double>& gradient,
                                  BlockStencil& hessian, Sums<2>& sums) const {
  if (!has_natural_terms_) return;
  const NaturalEntry* entries = natural_.data();
  const double* field = u.data();
  double* g = gradient.data();
  double* shifts = hessian.block(0, 0).shifts->data();
  reduce_into<Tail::exact>(
      sums, u.context(), "terrace::energy::natural",
      Layout::flat(static_cast<Index>(natural_.size())), KOKKOS_LAMBDA(Point p) {
        const NaturalEntry entry = entries[p.k];
        const double here = field[entry.index];
        g[entry.index] += entry.stiffness * here - entry.load;
        shifts[entry.hessian_index] += entry.stiffness;
        const double stored = entry.stiffness * here * here / 2;
        const double work = entry.load * here;
        return Sums<2>{{stored - work, math::abs(stored) + math::abs(work)}};
      });
}

}  // namespace terrace::detail
