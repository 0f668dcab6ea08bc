#pragma once

// Grids, random data and comparisons for the kernel tests. Data reaches the host by deep_copy,
// without the help of any kernel under test.

#include <gtest/gtest.h>

#include <functional>
#include <kernels/support/reference.hpp>
#include <limits>
#include <random>

namespace terrace::test {

using Precisions = testing::Types<float, double>;
using Shape = std::vector<Index>;

inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// The error of a few dozen operations, relative to their operands.
template <class T>
inline constexpr double kRounding = 50 * double{std::numeric_limits<T>::epsilon()};

/// The same numbers with every standard library, whose distributions differ.
class Random {
 public:
  explicit Random(unsigned seed = 1) : engine_(seed) {}

  int below(int end) { return static_cast<int>(engine_() % end); }
  /// Exact in float, so that a kernel and its reference start from the same data.
  double number(double low = -1, double high = 1);
  Values values(Index count, double low = -1, double high = 1);

 private:
  std::mt19937 engine_;
};

/// One for each traversal that the back end has.
std::vector<Context> contexts();

/// Visits grids of awkward shapes, some of them coarsened, in every Context. Stops at a failure.
void for_each_grid(const std::function<void(const Grid&)>& visit);

/// The same grids, the small ones with every choice of axes to coarsen.
void for_each_grid_pair(const std::function<void(const GridPair&)>& visit);

/// Whether one kernel is shared among threads. Explicit matrices of this size are slow to build.
inline bool is_large(const Grid& grid) { return grid.size() > 40000; }

std::string describe(const Grid& grid);

/// The owned entries. Fails the test unless the ghosts and the padding are zero.
template <class T>
Values read(const Vector<T>& vector);

template <class T>
Vector<T> make_vector(const Context& context, const Layout& layout, const Values& values);

template <class T, class Model>
Vector<T> make_like(const Model& model, const Values& values) {
  return make_vector<T>(model.context(), model.layout(), values);
}

template <class T, class Model>
Vector<T> random_like(const Model& model, Random& random, double low = -1, double high = 1) {
  return make_like<T>(model, random.values(model.layout().size(), low, high));
}

/// An output that shows whether a kernel skips an entry or reads what it should overwrite.
template <class T, class Model>
Vector<T> poisoned_like(const Model& model) {
  return make_like<T>(model, Values(model.layout().size(), kNan));
}

enum class Coefficients { constant, constant_with_shifts, stored_star, stored_box };

/// Positive definite, with coefficients of order one. A few stored links are negative.
template <class T>
Stencil<T> random_stencil(const Grid& grid, Coefficients coefficients, Random& random);

/// Visits a random stencil for each way of holding coefficients.
template <class T>
void for_each_stencil(const Grid& grid, Random& random,
                      const std::function<void(const Stencil<T>&)>& visit);

/// The matrix that the documentation of Stencil defines.
template <class T>
Matrix matrix_of(const Stencil<T>& stencil);

/// Whether no entry differs by more than `tolerance` times the largest expected one, or times one
/// if that is more. NaN is close to nothing.
testing::AssertionResult are_close(const Values& actual, const Values& expected, double tolerance);
testing::AssertionResult are_close(const Matrix& actual, const Matrix& expected, double tolerance);

inline testing::AssertionResult are_equal(const Values& actual, const Values& expected) {
  return are_close(actual, expected, 0);
}

/// Whether `actual` is x·y, up to `tolerance` times the magnitude of the terms.
testing::AssertionResult is_inner_product(double actual, const Values& x, const Values& y,
                                          double tolerance);

}  // namespace terrace::test
