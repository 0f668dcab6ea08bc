#include <terrace/kernels/allocate.hpp>
#include <terrace/kernels/traversal/launch.hpp>
#include <terrace/kernels/vector.hpp>
#include <utility>

namespace terrace {
namespace {

// Each thread touches first the pages it will work on, which places them on its NUMA node.
template <class T>
void zero_rows(const Context& context, T* data, Index rows, Index row_length) {
  const Layout block{{static_cast<int>(rows), 1, static_cast<int>(row_length)}, {row_length, 0}};
  detail::for_each_point<detail::Tail::exact>(
      context, "terrace::vector::first_touch", block,
      KOKKOS_LAMBDA(detail::Point p) { data[p.index] = 0; });
}

}  // namespace

template <class T>
Vector<T>::Vector(Context context, const Layout& layout)
    : context_(std::move(context)), layout_(layout) {
  require(layout.components >= 1, "a vector needs at least one component, not ", layout.components);
  const Index count = layout.storage * layout.components;
  view_ = allocate<T>(context_, count, "a vector");
  constexpr Index kRow = 4096;
  zero_rows(context_, view_.data(), count / kRow, kRow);
  zero_rows(context_, view_.data() + count / kRow * kRow, 1, count % kRow);
  context_.flush();
}

template <class T>
Vector<T>::Vector(Context context, View view)
    : context_(std::move(context)),
      layout_(Layout::flat(static_cast<Index>(view.extent(0)))),
      view_(std::move(view)) {}

template <class T>
Vector<T> Vector<T>::component(int number) const {
  if (number < 0 || number >= layout_.components) {
    throw Error(join_text("a vector of ", layout_, " has no component ", number));
  }
  Vector part = *this;
  part.layout_.components = 1;
  part.view_ = Kokkos::subview(
      view_, std::make_pair(number * layout_.storage, (number + 1) * layout_.storage));
  return part;
}

Index global_size(const Context& context, const Layout& layout) {
  const Index points = Index{layout.whole[0]} * layout.whole[1] * layout.whole[2];
  if (points > 0) return points * layout.components;
  return static_cast<Index>(context.ranks().sum(static_cast<double>(layout.size())));
}

template class Vector<float>;
template class Vector<double>;

}  // namespace terrace
