#pragma once

#include <terrace/kernels/grid/stencil.hpp>
#include <terrace/kernels/measures.hpp>
#include <terrace/kernels/room.hpp>

namespace terrace {

/// A symmetric operator on fields with several components, as a Stencil for each pair of them.
/// Block (a, b) holds its own forward links and row sums; its backward links are those of (b, a).
class BlockStencil {
 public:
  /// One component, with coefficients held in any way.
  explicit BlockStencil(Stencil<double> scalar);

  /// Stored zeros. For each link, and for the shifts, block (a, b) is component
  /// a * components + b of one Vector.
  BlockStencil(const Grid& grid, StencilShape shape, int components);

  /// Adds zero links until the blocks have this shape.
  void widen(StencilShape shape);

  int components() const { return components_; }
  const Grid& grid() const { return blocks_.front().grid; }
  StencilShape shape() const { return blocks_.front().shape(); }
  bool is_stored() const { return blocks_.front().is_stored(); }

  Stencil<double>& block(int a, int b) { return blocks_[a * components_ + b]; }
  const Stencil<double>& block(int a, int b) const { return blocks_[a * components_ + b]; }
  std::vector<Stencil<double>>& blocks() { return blocks_; }
  const std::vector<Stencil<double>>& blocks() const { return blocks_; }

 private:
  int components_ = 1;
  std::vector<Stencil<double>> blocks_;
};

/// y = A x
void apply(const BlockStencil& a, const Vector<double>& x, Vector<double>& y);

/// Multicolour sweeps on H d = g, a component at a time and within the room if there is one, and
/// the measures of the result. Several components need `work`, a field with one.
DirectionMeasures smooth_direction(const BlockStencil& h, const Vector<double>& g,
                                   Vector<double>& d, int sweeps, const Room* room,
                                   std::optional<Vector<double>>& work);

}  // namespace terrace
