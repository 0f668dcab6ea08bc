#include <_hypre_parcsr_ls.h>  // The public headers do not give the levels.
#include <mpi.h>

#include <array>
#include <limits>
#include <terrace/hypre/objects.hpp>
#include <terrace/kernels/sparse/apply.hpp>
#include <terrace/kernels/sparse/structure.hpp>
#include <terrace/kernels/sparse/survey.hpp>

namespace terrace::hypre {
namespace {

template <class View>
auto on_host(const Context& context, const View& view) {
  context.fence();
  return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
}

// hypre does not add up an entry that is repeated within one call.
SparseMatrix checked_and_merged(const SparseMatrix& a) {
  require(a.entries() <= std::numeric_limits<HYPRE_Int>::max(), "this hypre counts at most ",
          std::numeric_limits<HYPRE_Int>::max(), " entries, but the matrix has ", a.entries());
  const Index row = first_non_finite_row(a);
  require(row < 0, "row ", row, " of a matrix, counted from 0, holds NaN or infinity");
  return sorted_and_merged(a);
}

const hypre_ParAMGData* levels_of(HYPRE_Solver boomeramg) {
  return reinterpret_cast<const hypre_ParAMGData*>(boomeramg);
}

}  // namespace

void check(const char* task) {
  const HYPRE_Int flag = HYPRE_GetError() & ~HYPRE_ERROR_CONV;
  HYPRE_ClearAllErrors();
  if (flag == 0) return;
  std::array<char, 256> description{};
  HYPRE_DescribeError(flag, description.data());
  throw Error(join_text("hypre failed in ", task, ": ", description.data()));
}

IjMatrix::IjMatrix(const SparseMatrix& source, double factor)
    : matrix_(make(HYPRE_IJMatrixDestroy, HYPRE_IJMatrixCreate, MPI_COMM_SELF, 0, source.rows() - 1,
                   0, source.columns() - 1)) {
  // The flag is global, and may be left from the application's own solves.
  HYPRE_ClearAllErrors();
  const SparseMatrix a = checked_and_merged(source);
  const auto offsets = on_host(a.context(), a.offsets());
  const auto indices = on_host(a.context(), a.indices());
  const auto values = on_host(a.context(), a.values());
  std::vector<HYPRE_Int> sizes(a.rows());
  for (int i = 0; i < a.rows(); ++i) sizes[i] = static_cast<HYPRE_Int>(offsets(i + 1) - offsets(i));
  HYPRE_IJMatrixSetObjectType(matrix_.get(), HYPRE_PARCSR);
  HYPRE_IJMatrixSetRowSizes(matrix_.get(), sizes.data());
  HYPRE_IJMatrixInitialize(matrix_.get());

  std::vector<HYPRE_BigInt> row_indices;
  std::vector<double> row_values;
  for (HYPRE_BigInt row = 0; row < a.rows(); ++row) {
    row_indices.clear();
    row_values.clear();
    for (Offset n = offsets(row); n < offsets(row + 1); ++n) {
      row_indices.push_back(indices(n));
      row_values.push_back(factor * values(n));
    }
    HYPRE_IJMatrixSetValues(matrix_.get(), 1, &sizes[row], &row, row_indices.data(),
                            row_values.data());
  }
  HYPRE_IJMatrixAssemble(matrix_.get());
  check("copying a matrix");
}

HYPRE_ParCSRMatrix IjMatrix::get() const {
  void* object = nullptr;
  HYPRE_IJMatrixGetObject(matrix_.get(), &object);
  return static_cast<HYPRE_ParCSRMatrix>(object);
}

IjVector::IjVector(int size)
    : vector_(make(HYPRE_IJVectorDestroy, HYPRE_IJVectorCreate, MPI_COMM_SELF, 0, size - 1)) {
  HYPRE_IJVectorSetObjectType(vector_.get(), HYPRE_PARCSR);
  HYPRE_IJVectorInitialize(vector_.get());
  HYPRE_IJVectorAssemble(vector_.get());
}

void IjVector::copy_from(const Vector<double>& source) {
  const auto values = on_host(source.context(), source.view());
  HYPRE_IJVectorSetValues(vector_.get(), static_cast<HYPRE_Int>(source.size()), nullptr,
                          values.data());
}

void IjVector::copy_to(Vector<double>& target) const {
  const auto values = on_host(target.context(), target.view());
  HYPRE_IJVectorGetValues(vector_.get(), static_cast<HYPRE_Int>(target.size()), nullptr,
                          values.data());
  Kokkos::deep_copy(target.view(), values);
}

HYPRE_ParVector IjVector::get() const {
  void* object = nullptr;
  HYPRE_IJVectorGetObject(vector_.get(), &object);
  return static_cast<HYPRE_ParVector>(object);
}

SystemKind checked_kind(const SparseMatrix& a) {
  require(a.rows() == a.columns() && a.rows() > 0,
          "hypre needs a square matrix with at least one row, not ", a.rows(), " by ", a.columns());
  const SparseMatrix merged = checked_and_merged(a);
  const bool is_symmetric = survey(merged).is_symmetric && is_symmetric_in_detail(merged);
  const auto entries = on_host(a.context(), diagonal(a).view());
  int negative = 0;
  for (int row = 0; row < a.rows(); ++row) {
    require(entries(row) != 0, "hypre's smoothers divide by the diagonal, which is zero in row ",
            row, ", counted from 0");
    if (entries(row) < 0) ++negative;
  }
  const bool is_negative = negative == a.rows();
  return {is_negative ? -1.0 : 1.0, is_symmetric && (is_negative || negative == 0)};
}

Owned<HYPRE_Solver> make_boomeramg(int rows, const AlgebraicOptions& options) {
  require(options.coarsening != AlgebraicCoarsening::aggregation,
          "hypre's BoomerAMG has classical coarsening only, not aggregation");
  const int block_size = options.block_size.value_or(1);
  require(rows % block_size == 0, "a block size of ", block_size, " does not divide ", rows,
          " rows");
  Owned<HYPRE_Solver> amg = make(HYPRE_BoomerAMGDestroy, HYPRE_BoomerAMGCreate);
  HYPRE_BoomerAMGSetTol(amg.get(), 0);
  HYPRE_BoomerAMGSetMaxIter(amg.get(), 1);
  HYPRE_BoomerAMGSetKeepTranspose(amg.get(), 1);
  HYPRE_BoomerAMGSetNumFunctions(amg.get(), block_size);
  HYPRE_BoomerAMGSetMaxLevels(amg.get(), options.max_levels);
  HYPRE_BoomerAMGSetAggNumLevels(amg.get(), options.aggressive_levels.value_or(0));
  if (options.strength) HYPRE_BoomerAMGSetStrongThreshold(amg.get(), *options.strength);
  return amg;
}

std::vector<Index> level_sizes(HYPRE_Solver boomeramg) {
  const hypre_ParAMGData* levels = levels_of(boomeramg);
  std::vector<Index> sizes(hypre_ParAMGDataNumLevels(levels));
  for (std::size_t level = 0; level < sizes.size(); ++level) {
    sizes[level] = hypre_ParCSRMatrixGlobalNumRows(hypre_ParAMGDataAArray(levels)[level]);
  }
  return sizes;
}

std::vector<SparseMatrix> copy_prolongations(const Context& context, HYPRE_Solver boomeramg) {
  const hypre_ParAMGData* levels = levels_of(boomeramg);
  std::vector<SparseMatrix> prolongations;
  for (int level = 0; level + 1 < hypre_ParAMGDataNumLevels(levels); ++level) {
    // On one process, the block on the diagonal is the whole matrix.
    const hypre_CSRMatrix* p = hypre_ParCSRMatrixDiag(hypre_ParAMGDataPArray(levels)[level]);
    const HYPRE_Int* offsets = hypre_CSRMatrixI(p);
    const HYPRE_Int* indices = hypre_CSRMatrixJ(p);
    const double* values = hypre_CSRMatrixData(p);
    const HYPRE_Int rows = hypre_CSRMatrixNumRows(p);
    prolongations.push_back(SparseMatrix::from_host(
        context, static_cast<int>(hypre_CSRMatrixNumCols(p)), {offsets, offsets + rows + 1},
        {indices, indices + offsets[rows]}, {values, values + offsets[rows]}));
  }
  return prolongations;
}

}  // namespace terrace::hypre
