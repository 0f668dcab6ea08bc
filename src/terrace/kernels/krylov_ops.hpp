#pragma once

// The vector work of Krylov methods, fused so that each vector passes through memory once.

#include <terrace/kernels/vector.hpp>
#include <vector>

namespace terrace {

/// x += length p, and then p = z + beta p.
void step_and_turn(double length, Vector<double>& x, const Vector<double>& z, double beta,
                   Vector<double>& p);

/// w = a u + b v + c w, and then x += length w.
void turn_and_step(double a, const Vector<double>& u, double b, const Vector<double>& v, double c,
                   Vector<double>& w, double length, Vector<double>& x);

/// y = a x + b y; returns y·y.
double blend_and_square(double a, const Vector<double>& x, double b, Vector<double>& y);

/// products[n] = basis[n]·w for n below `count`.
void dot_with_each(const std::vector<Vector<double>>& basis, int count, const Vector<double>& w,
                   double* products);

/// w += factor * (the sum of weights[n] basis[n] for n below `count`); returns w·w, or 0 if
/// `count` is 0.
double add_combination(double factor, const std::vector<Vector<double>>& basis, int count,
                       const double* weights, Vector<double>& w);

}  // namespace terrace
