#pragma once

// Matrices and vectors of one process, dealt out to all ranks and collected again.

#include <gmock/gmock.h>

#include <ranks/support/world.hpp>
#include <support/dense.hpp>

namespace terrace::test {

/// Uneven ranges, in multiples of `granule`. From three ranks on, one has nothing: the second, or
/// the first if `variant` is odd.
Ownership uneven(const Communicator& ranks, Index count, int variant = 0, int granule = 1);

SparseMatrix spread(const Context& context, const SparseMatrix& whole, const Ownership& rows,
                    const Ownership& columns);
SparseMatrix spread(const Context& context, const SparseMatrix& whole, const Ownership& rows);
Vector<double> spread(const Context& context, const Vector<double>& whole, const Ownership& rows);

Column own_part(const Column& whole, const Ownership& rows);
/// Component after component.
Column collected(const Vector<double>& x);

/// The largest difference, over the largest expected entry.
double deviation(const Column& found, const Column& expected);

/// Five-point diffusion on a square with Dirichlet faces, and random conductivities.
SparseRows diffusion(int side);

/// The message of the Error that the call throws, or nothing.
std::string refusal(const Communicator& ranks, const std::function<void()>& call);

/// Within 20%, or by one.
MATCHER_P(IsCloseToCount, count, "") { return std::abs(arg - count) <= std::max(1.0, 0.2 * count); }

}  // namespace terrace::test
