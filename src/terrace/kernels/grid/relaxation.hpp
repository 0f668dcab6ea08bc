#pragma once

// The two kernels that all smoothers for A x = b are made of.

#include <terrace/kernels/grid/stencil.hpp>
#include <terrace/kernels/modes.hpp>
#include <terrace/kernels/room.hpp>

namespace terrace {

/// One multicolour SOR sweep in place: two colours for a star, 2^dimension for a box. The colour
/// that holds the next coarser grid's points is last in a forward sweep.
template <class T>
void colour_sweep(const Stencil<T>& a, const Vector<T>& b, Vector<T>& x, double weight,
                  SweepOrder order);

/// A forward sweep that confines each new entry of the direction x to the room.
void colour_sweep(const Stencil<double>& a, const Vector<double>& b, Vector<double>& x,
                  double weight, const Room& room);

/// next = x + momentum (x - next) + (plain + over_diagonal / D) (b - A x)
struct SimultaneousStep {
  double plain = 0;
  double over_diagonal = 0;
  double momentum = 0;
};

/// `next` holds the iterate before `x`, and is not read without momentum.
template <class T>
void simultaneous_sweep(const Stencil<T>& a, const Vector<T>& b, const Vector<T>& x,
                        const SimultaneousStep& step, Vector<T>& next);

}  // namespace terrace
