#pragma once

// The arithmetic of a Prolongation, for one fine row or one coarse node.

#include <terrace/kernels/math.hpp>
#include <terrace/kernels/sparse/halo_exchange.hpp>
#include <terrace/kernels/sparse/prolongation.hpp>
#include <terrace/kernels/sparse/quad.hpp>

namespace terrace::detail {

template <int Width, class T>
struct Prolong {
  WeightRows::Data p;
  int any_width;
  const T* coarse;
  T* fine;
  bool adds;

  KOKKOS_INLINE_FUNCTION void operator()(int i) const {
    const int width = Width > 0 ? Width : any_width;
    T sum = Width == 1 ? row_times<4>(p.offsets, p.indices, p.weights, p.entries, i, coarse) : 0;
    for (Offset n = p.offsets[i]; Width != 1 && n < p.offsets[i + 1]; ++n) {
      const T* node = coarse + Index{p.indices[n]} * width;
      T part = 0;
      for (int c = 0; c < width; ++c) part += p.weights[n * width + c] * node[c];
      sum += part;
    }
    fine[i] = adds ? fine[i] + sum : sum;
  }
};

template <class T>
struct AddGhostNodes {
  WeightRows::Data p;
  int width, own;
  const int* rows;
  const T* ghosts;
  T* fine;

  KOKKOS_INLINE_FUNCTION void operator()(int m) const {
    const int i = rows[m];
    T sum = 0;
    for (Offset n = p.offsets[i]; n < p.offsets[i + 1]; ++n) {
      const Index ghost = p.indices[n] - own;
      if (ghost < 0) continue;
      for (int c = 0; c < width; ++c) sum += p.weights[n * width + c] * ghosts[ghost * width + c];
    }
    fine[i] += sum;
  }
};

template <int Width, bool Squares, class T>
struct Restrict {
  WeightRows::Data r;
  int any_width;
  const T* fine;
  T* coarse;

  KOKKOS_INLINE_FUNCTION void operator()(int node) const {
    const int width = Width > 0 ? Width : any_width;
    if (Width == 1 && !Squares) {
      coarse[node] = row_times<12>(r.offsets, r.indices, r.weights, r.entries, node, fine);
      return;
    }
    T sums[Width > 0 ? Width : kMaxWidth] = {};
    for (Offset n = r.offsets[node]; n < r.offsets[node + 1]; ++n) {
      const T value = fine[r.indices[n]];
      for (int c = 0; c < width; ++c) {
        const T weight = r.weights[n * width + c];
        sums[c] += Squares ? weight * weight * math::abs(value) : weight * value;
      }
    }
    for (int c = 0; c < width; ++c) coarse[Index{node} * width + c] = sums[c];
  }
};

/// Sends the restriction to the ghost nodes on its way. `add_returns` takes it in.
template <int Width, bool Squares, class T>
void start_restriction(const Prolongation& p, const T* fine) {
  const Halo& halo = p.halo();
  WeightRows::Data ghosts = p.by_node().data();
  ghosts.offsets += halo.own();
  halo.to_owners().start(sizeof(T) * p.width(), [&](void* buffer) {
    for_each_item(p.context(), "terrace::sparse::restrict",
                  {halo.ghost_count(), Index{p.seam().count()} * p.width()},
                  Restrict<Width, Squares, T>{ghosts, p.width(), fine, static_cast<T*>(buffer)});
  });
}

}  // namespace terrace::detail
