#pragma once

// Seeded sparse matrices on the host, and sequential versions of what the kernels do with them.

#include <gmock/gmock.h>

#include <support/dense.hpp>

namespace terrace {
void PrintTo(Traversal traversal, std::ostream* out);
}

namespace terrace::test {

/// About `length` entries in a row. Some rows are empty, one is long, and one column is a hub.
SparseRows random_rows(int rows, int columns, int length, unsigned seed);

/// The same, symmetric, and with a dominant diagonal in the rows that are not empty.
SparseRows random_definite(int rows, int length, unsigned seed);

/// The Laplacian of a random graph, in which every node is a few links from every other.
SparseRows expander(int rows, double shift);

/// Diffusion on a lattice in which each node is linked to the next along each axis.
struct Lattice {
  int side;
  int dimension = 2;
  bool has_walls = true;  ///< Without them the constants are a null space.
  /// Gives the links random weights, and each square a diagonal that goes either way.
  bool is_irregular = false;
  double jump = 1;  ///< the coefficient in every other block of 8 nodes a side
  double wind = 0;  ///< upwind convection around the centre, relative to diffusion on one link

  SparseRows rows() const;
};

/// Springs between all the corners of each cell of a distorted lattice.
struct Truss {
  Truss(int side, int dimension, bool is_clamped);

  SparseRows rows;
  Dense coordinates;  ///< by axis
};

SparseRows transpose(const SparseRows& a, int columns);
SparseRows operator*(const SparseRows& a, const SparseRows& b);
SparseRows operator*(double factor, SparseRows a);
Column operator*(const SparseRows& a, const Column& x);
SparseRows galerkin(const SparseRows& a, const SparseRows& p, int columns);
/// Interleaves two matrices, and adds `exchange` between them and `shift` to the diagonal.
SparseRows two_fields(const SparseRows& first, const SparseRows& second, double exchange,
                      double shift);
/// Other values on the same pattern, symmetric and definite if `a` is.
SparseRows with_other_values(SparseRows a);

/// Each row in a random order, with some entries split in two.
SparseMatrix to_untidy(const Context& context, const SparseRows& rows, int columns);
/// Repeated entries are added up.
SparseRows to_rows(const SparseMatrix& a);
Vector<double> to_components(const Context& context, const Dense& components);
bool has_rising_rows(const SparseMatrix& a);

/// To a share of the largest expected entry. Matrices must also store the same entries.
testing::AssertionResult agree(const Column& actual, const Column& expected, double share = 1e-13);
testing::AssertionResult agree(const SparseRows& actual, const SparseRows& expected,
                               double share = 1e-13);

/// The text of the Error that the call throws.
std::string refusal(const std::function<void()>& call);

class OnEachTraversal : public testing::TestWithParam<Traversal> {
 protected:
  SparseMatrix matrix(const SparseRows& rows) const {
    return to_sparse(context, rows, static_cast<int>(rows.size()));
  }

  template <class T = double>
  Vector<T> vector(const Column& x) const {
    const Vector<double> wide = to_vector(context, x);
    Vector<T> result = zeros_like<T>(wide);
    copy(wide, result);
    return result;
  }

  /// For outputs, whose earlier entries must not matter.
  template <class T = double>
  Vector<T> nans(int size) const {
    return vector<T>(Column(size, std::nan("")));
  }

  template <class T>
  static Column column(const Vector<T>& x) {
    Vector<double> wide = zeros_like(x);
    copy(x, wide);
    return to_column(wide);
  }

  const Context context{ExecutionSpace(), GetParam()};
};

inline auto each_traversal() {
  std::vector<Traversal> traversals{Traversal::points};
  if (kRunsOnHost) traversals.push_back(Traversal::rows);
  return testing::ValuesIn(traversals);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define TERRACE_SUITE_ON_EACH_TRAVERSAL(Name) \
  using Name = OnEachTraversal;               \
  INSTANTIATE_TEST_SUITE_P(, Name, each_traversal(), testing::PrintToStringParamName())
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace terrace::test
