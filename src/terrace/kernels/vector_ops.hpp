#pragma once

// Operations on the owned entries of Vectors. An output may be one of the inputs. Sums are taken in
// double.

#include <array>
#include <terrace/kernels/measures.hpp>
#include <terrace/kernels/vector.hpp>

namespace terrace {

template <class T>
void fill(Vector<T>& x, double value);

/// y = a x, converting the precision.
template <class In, class Out>
void scale(double a, const Vector<In>& x, Vector<Out>& y);

template <class In, class Out>
void copy(const Vector<In>& x, Vector<Out>& y) {
  scale(1.0, x, y);
}

/// y = a x, converting the precision; returns (a x)·z.
template <class In, class Out>
double scale_and_dot(double a, const Vector<In>& x, Vector<Out>& y, const Vector<double>& z);

/// z = a x + b y
template <class In, class T>
void add(double a, const Vector<In>& x, double b, const Vector<T>& y, Vector<T>& z);

/// z = a x + b y + c z; returns z·z.
template <class T>
double add_and_square(double a, const Vector<T>& x, double b, const Vector<T>& y, double c,
                      Vector<T>& z);

template <class In, class T>
double dot(const Vector<In>& x, const Vector<T>& y);

/// x·z and y·z in one pass.
template <class In, class T>
std::array<double, 2> dots(const Vector<In>& x, const Vector<T>& y, const Vector<T>& z);

/// Adds factor * linear·x to an objective whose gradient at x is `gradient`. Returns that term's
/// value and magnitude, with the norm and slope of the new gradient.
Evaluation add_linear_term(double factor, const Vector<double>& linear, const Vector<double>& x,
                           const Vector<double>& previous, Vector<double>& gradient);

/// Subtracts the mean of the entries from each.
void remove_mean(Vector<double>& x);

template <class T>
double max_norm(const Vector<T>& x);

/// The Euclidean norm, right even where its square would overflow or underflow.
template <class T>
double norm(const Vector<T>& x);

/// The same, from a sum of squares that a fused kernel has taken already.
template <class T>
double norm_from_square(const Vector<T>& x, double square);

}  // namespace terrace
