#include <_hypre_parcsr_ls.h>  // The public headers do not give the levels.
#include <mpi.h>

#include <array>
#include <limits>
#include <terrace/hypre/objects.hpp>
#include <terrace/kernels/sparse/apply.hpp>
#include <terrace/kernels/sparse/structure.hpp>
#include <terrace/kernels/sparse/survey.hpp>

#ifdef TERRACE_HAS_MPI
#include <terrace/kernels/ranks/mpi.hpp>
#endif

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
          std::numeric_limits<HYPRE_Int>::max(), " entries on a rank, but the matrix has ",
          a.entries());
  const Index row = first_non_finite_row(a);
  require(row < 0, "row ", row, " of a matrix, counted from ", a.row_ownership().base(),
          ", holds NaN or infinity");
  return sorted_and_merged(a);
}

// This rank's numbers as hypre takes them: counted from 0, with the last in place of the end.
std::pair<HYPRE_BigInt, HYPRE_BigInt> range_of(const Ownership& numbers) {
  constexpr Index kMost = std::numeric_limits<HYPRE_BigInt>::max();
  require(numbers.total() <= kMost, "this hypre counts at most ", kMost, " rows or columns, not ",
          numbers.total(), "; build it with --enable-mixedint");
  const auto first = static_cast<HYPRE_BigInt>(numbers.first() - numbers.base());
  return {first, first + numbers.size() - 1};
}

// hypre keeps the columns of this rank and those of the others in two blocks.
SparseMatrix copy_of(const Context& context, const hypre_ParCSRMatrix* source) {
  const hypre_CSRMatrix* own = hypre_ParCSRMatrixDiag(source);
  const hypre_CSRMatrix* others = hypre_ParCSRMatrixOffd(source);
  const HYPRE_BigInt* ghosts = hypre_ParCSRMatrixColMapOffd(source);
  const Index first = hypre_ParCSRMatrixFirstColDiag(source);
  std::vector<Offset> offsets{0};
  std::vector<Index> indices;
  std::vector<double> values;
  const auto append = [&](const hypre_CSRMatrix* block, HYPRE_Int row, const auto& number) {
    if (hypre_CSRMatrixNumCols(block) == 0) return;
    for (HYPRE_Int n = hypre_CSRMatrixI(block)[row]; n < hypre_CSRMatrixI(block)[row + 1]; ++n) {
      indices.push_back(number(hypre_CSRMatrixJ(block)[n]));
      values.push_back(hypre_CSRMatrixData(block)[n]);
    }
  };
  for (HYPRE_Int row = 0; row < hypre_CSRMatrixNumRows(own); ++row) {
    append(own, row, [&](HYPRE_Int column) { return first + column; });
    append(others, row, [&](HYPRE_Int column) { return ghosts[column]; });
    offsets.push_back(indices.size());
  }
  return SparseMatrix::from_global_host(context, static_cast<int>(hypre_CSRMatrixNumCols(own)),
                                        offsets, indices, values);
}

const hypre_ParAMGData* levels_of(HYPRE_Solver boomeramg) {
  return reinterpret_cast<const hypre_ParAMGData*>(boomeramg);
}

}  // namespace

MPI_Comm communicator_of([[maybe_unused]] const Context& context) {
#ifdef TERRACE_HAS_MPI
  return to_mpi(context.ranks());
#else
  return MPI_COMM_SELF;
#endif
}

void check(const char* task) {
  const HYPRE_Int flag = HYPRE_GetError() & ~HYPRE_ERROR_CONV;
  HYPRE_ClearAllErrors();
  if (flag == 0) return;
  std::array<char, 256> description{};
  HYPRE_DescribeError(flag, description.data());
  throw Error(join_text("hypre failed in ", task, ": ", description.data()));
}

IjMatrix::IjMatrix(const SparseMatrix& source, double factor) {
  start_hypre();
  // The flag is global, and may be left from the application's own solves.
  HYPRE_ClearAllErrors();
  const Context& context = source.context();
  const auto rows = range_of(source.row_ownership());
  const auto columns = range_of(source.halo().ownership());
  const SparseMatrix a = checked_and_merged(source);
  const auto offsets = on_host(a.context(), a.offsets());
  const auto indices = on_host(a.context(), a.indices());
  const auto values = on_host(a.context(), a.values());
  std::vector<HYPRE_Int> sizes(a.rows());
  for (int i = 0; i < a.rows(); ++i) sizes[i] = static_cast<HYPRE_Int>(offsets(i + 1) - offsets(i));
  call_together(context, "making a matrix", [&] {
    matrix_ = make(HYPRE_IJMatrixDestroy, HYPRE_IJMatrixCreate, communicator_of(context),
                   rows.first, rows.second, columns.first, columns.second);
  });
  HYPRE_IJMatrixSetObjectType(matrix_.get(), HYPRE_PARCSR);
  HYPRE_IJMatrixSetRowSizes(matrix_.get(), sizes.data());
  HYPRE_IJMatrixInitialize(matrix_.get());

  std::vector<HYPRE_BigInt> row_indices;
  std::vector<double> row_values;
  const Index base = a.halo().ownership().base();
  for (int row = 0; row < a.rows(); ++row) {
    row_indices.clear();
    row_values.clear();
    for (Offset n = offsets(row); n < offsets(row + 1); ++n) {
      row_indices.push_back(static_cast<HYPRE_BigInt>(a.halo().global(indices(n)) - base));
      row_values.push_back(factor * values(n));
    }
    const HYPRE_BigInt number = rows.first + row;
    HYPRE_IJMatrixSetValues(matrix_.get(), 1, &sizes[row], &number, row_indices.data(),
                            row_values.data());
  }
  check("copying a matrix");
  call_together(context, "assembling a matrix", [&] { HYPRE_IJMatrixAssemble(matrix_.get()); });
}

HYPRE_ParCSRMatrix IjMatrix::get() const {
  void* object = nullptr;
  HYPRE_IJMatrixGetObject(matrix_.get(), &object);
  return static_cast<HYPRE_ParCSRMatrix>(object);
}

IjVector::IjVector(const Context& context, const Ownership& entries) {
  const auto range = range_of(entries);
  call_together(context, "making a vector", [&] {
    vector_ = make(HYPRE_IJVectorDestroy, HYPRE_IJVectorCreate, communicator_of(context),
                   range.first, range.second);
    HYPRE_IJVectorSetObjectType(vector_.get(), HYPRE_PARCSR);
    HYPRE_IJVectorInitialize(vector_.get());
    HYPRE_IJVectorAssemble(vector_.get());
  });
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
  require(a.global_rows() == a.global_columns() && a.global_rows() > 0,
          "hypre needs a square matrix with at least one row, not ", a.global_rows(), " by ",
          a.global_columns());
  require_square(a);
  range_of(a.row_ownership());
  const SparseMatrix merged = checked_and_merged(a);
  const bool is_symmetric = survey(merged).is_symmetric && is_symmetric_in_detail(merged);
  const auto entries = on_host(a.context(), diagonal(a).view());
  double negative = 0;
  for (int row = 0; row < a.rows(); ++row) {
    require(entries(row) != 0, "hypre's smoothers divide by the diagonal, which is zero in row ",
            a.row_ownership().first() + row, ", counted from ", a.row_ownership().base());
    if (entries(row) < 0) ++negative;
  }
  negative = a.context().ranks().sum(negative);
  const bool is_negative = static_cast<Index>(negative) == a.global_rows();
  return {is_negative ? -1.0 : 1.0, is_symmetric && (is_negative || negative == 0)};
}

Owned<HYPRE_Solver> make_boomeramg(const SparseMatrix& a, const AlgebraicOptions& options) {
  require(options.coarsening != AlgebraicCoarsening::aggregation,
          "hypre's BoomerAMG has classical coarsening only, not aggregation");
  const int block_size = options.block_size.value_or(1);
  require(a.rows() % block_size == 0, "a block size of ", block_size, " does not divide ", a.rows(),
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

std::vector<Index> own_level_sizes(HYPRE_Solver boomeramg) {
  const hypre_ParAMGData* levels = levels_of(boomeramg);
  std::vector<Index> sizes(hypre_ParAMGDataNumLevels(levels));
  for (std::size_t level = 0; level < sizes.size(); ++level) {
    sizes[level] = hypre_ParCSRMatrixNumRows(hypre_ParAMGDataAArray(levels)[level]);
  }
  return sizes;
}

std::vector<SparseMatrix> copy_prolongations(const Context& context, HYPRE_Solver boomeramg) {
  const hypre_ParAMGData* levels = levels_of(boomeramg);
  std::vector<SparseMatrix> prolongations;
  for (int level = 0; level + 1 < hypre_ParAMGDataNumLevels(levels); ++level) {
    prolongations.push_back(copy_of(context, hypre_ParAMGDataPArray(levels)[level]));
  }
  return prolongations;
}

}  // namespace terrace::hypre
