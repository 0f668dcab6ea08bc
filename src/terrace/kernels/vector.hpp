#pragma once

#include <terrace/kernels/context.hpp>
#include <terrace/kernels/error.hpp>
#include <terrace/kernels/layout.hpp>

namespace terrace {

/// A flat Kokkos View and the Layout of its owned entries, for `float` or `double`. As with a View,
/// copies share the data.
template <class T>
class Vector {
 public:
  using View = Kokkos::View<T*, MemorySpace>;

  /// Allocates zeros.
  Vector(Context context, const Layout& layout);

  /// Wraps an application's View as a flat vector, without copying it. On several ranks it is
  /// this rank's part.
  Vector(Context context, View view);

  const Context& context() const { return context_; }
  const Layout& layout() const { return layout_; }
  /// On this rank.
  Index size() const { return layout_.size(); }

  /// One component, sharing this vector's data.
  Vector component(int number) const;

  /// The whole storage, for use on the Context's execution space. Ghosts must stay zero.
  const View& view() const {
    context_.flush();
    return view_;
  }

  /// The first owned entry, for Terrace's kernels.
  T* data() { return view_.data() + layout_.origin; }
  const T* data() const { return view_.data() + layout_.origin; }

 private:
  Context context_;
  Layout layout_;
  View view_;
};

/// New zeros shaped like `model`.
template <class T = double, class Model>
Vector<T> zeros_like(const Model& model) {
  return Vector<T>(model.context(), model.layout());
}

/// New zeros with `components` values at each point of `model`.
template <class T = double, class Model>
Vector<T> zeros_like(const Model& model, int components) {
  return Vector<T>(model.context(), model.layout().with_components(components));
}

/// The entries on all ranks together. For a flat layout that takes a reduction.
Index global_size(const Context& context, const Layout& layout);

template <class Model>
Index global_size(const Model& model) {
  return global_size(model.context(), model.layout());
}

/// Throws unless all the operands have the Context and the Layout of the first.
template <class First, class... Others>
void require_alike(const char* operation, const First& first, const Others&... others) {
  (require(others.layout() == first.layout(), operation, ": expected ", first.layout(), ", got ",
           others.layout()),
   ...);
  (require(others.context() == first.context(), operation,
           ": the operands belong to different Contexts"),
   ...);
}

/// Throws if an operation that reads neighbours is asked to overwrite its input.
template <class A, class B>
void require_distinct(const char* operation, const Vector<A>& a, const Vector<B>& b) {
  require(a.size() == 0 || static_cast<const void*>(a.data()) != b.data(), operation,
          ": input and output must be different vectors");
}

}  // namespace terrace
