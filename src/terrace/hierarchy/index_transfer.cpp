#include <algorithm>
#include <terrace/hierarchy/index_transfer.hpp>
#include <terrace/kernels/vector_ops.hpp>
#include <utility>

namespace terrace {
namespace {

Index offset_of(const Layout& layout, Index index) {
  const Index strides[] = {layout.stride[0], layout.stride[1], 1};
  Index offset = index % layout.components * layout.storage;
  index /= layout.components;
  for (int user_axis = 2; user_axis >= 0; --user_axis) {
    const auto axis =
        std::find(layout.user_axis, layout.user_axis + 3, user_axis) - layout.user_axis;
    offset += index % layout.extent[axis] * strides[axis];
    index /= layout.extent[axis];
  }
  return offset;
}

}  // namespace

std::vector<Index> sorted_index_set(std::vector<Index> indices, Index first, Index end,
                                    const std::string& name) {
  if (indices.empty()) return indices;
  std::sort(indices.begin(), indices.end());
  const Index suspect = indices.front() < first ? indices.front() : indices.back();
  require(suspect >= first && suspect < end, name, " has the index ", suspect, ", outside ", first,
          " to ", end - 1);
  if (const auto twice = std::adjacent_find(indices.begin(), indices.end());
      twice != indices.end()) {
    throw Error(join_text(name, " has the index ", *twice, " twice"));
  }
  return indices;
}

IndexTransfer::IndexTransfer(const Context& context, const Layout& whole,
                             std::vector<Index> indices, const std::string& name)
    : offsets_(Kokkos::view_alloc(context.space(), std::string("terrace::offsets")),
               indices.size()) {
  indices = sorted_index_set(std::move(indices), 0, whole.size(), name);
  for (Index& index : indices) index = offset_of(whole, index);
  const Kokkos::View<const Index*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged> host(indices.data(),
                                                                                    indices.size());
  Kokkos::deep_copy(context.space(), offsets_, host);
  context.fence();
}

void IndexTransfer::prolong(const Vector<double>& coarse, Vector<double>& fine) const {
  fill(fine, 0);
  scatter(coarse, offsets_, fine);
}

}  // namespace terrace
