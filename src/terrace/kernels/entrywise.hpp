#pragma once

// Operations on Vectors that treat each entry on its own. An output may be one of the inputs.

#include <terrace/kernels/vector.hpp>

namespace terrace {

/// 1 or -1 for each entry, the same for a seed on any number of threads.
void fill_signs(Vector<double>& x, unsigned seed);

/// z = x y
void multiply(const Vector<double>& x, const Vector<double>& y, Vector<double>& z);

/// z = x / y
void divide(const Vector<double>& x, const Vector<double>& y, Vector<double>& z);

/// y = max(|x|, y)
void raise_to_magnitude(const Vector<double>& x, Vector<double>& y);

/// Entries below `least` become `replacement`.
void replace_below(Vector<double>& x, double least, double replacement);

double min_entry(const Vector<double>& x);

/// The sum of weights * x^2.
double weighted_square(const Vector<double>& weights, const Vector<double>& x);

/// Offsets from the first owned entry of a Vector.
using Offsets = Kokkos::View<Index*, MemorySpace>;

/// Between a flat vector and the entries of `whole` at distinct offsets.
void gather(const Vector<double>& whole, const Offsets& offsets, Vector<double>& part);
void scatter(const Vector<double>& part, const Offsets& offsets, Vector<double>& whole);

}  // namespace terrace
