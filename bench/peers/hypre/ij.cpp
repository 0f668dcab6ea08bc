#include "hypre/ij.hpp"

#include <mpi.h>

#include <numeric>

namespace peers {
namespace {

HYPRE_BigInt first(Share share) { return static_cast<HYPRE_BigInt>(share.first); }
HYPRE_BigInt last(Share share) { return static_cast<HYPRE_BigInt>(share.end) - 1; }

}  // namespace

IjMatrix::IjMatrix(Share rows, Share columns, std::vector<HYPRE_Int> row_sizes,
                   HYPRE_BigInt const* indices, double const* values) {
  HYPRE_IJMatrixCreate(MPI_COMM_WORLD, first(rows), last(rows), first(columns), last(columns),
                       matrix_.out());
  HYPRE_IJMatrixSetObjectType(matrix_.get(), HYPRE_PARCSR);
  HYPRE_IJMatrixSetRowSizes(matrix_.get(), row_sizes.data());
  HYPRE_IJMatrixInitialize(matrix_.get());
  std::vector<HYPRE_BigInt> numbers(rows.size());
  std::iota(numbers.begin(), numbers.end(), first(rows));
  HYPRE_IJMatrixSetValues(matrix_.get(), static_cast<HYPRE_Int>(rows.size()), row_sizes.data(),
                          numbers.data(), indices, values);
  HYPRE_IJMatrixAssemble(matrix_.get());
}

HYPRE_ParCSRMatrix IjMatrix::get() const {
  void* object = nullptr;
  HYPRE_IJMatrixGetObject(matrix_.get(), &object);
  return static_cast<HYPRE_ParCSRMatrix>(object);
}

IjVector::IjVector(Share rows, double value) : size_(static_cast<HYPRE_Int>(rows.size())) {
  HYPRE_IJVectorCreate(MPI_COMM_WORLD, first(rows), last(rows), vector_.out());
  HYPRE_IJVectorSetObjectType(vector_.get(), HYPRE_PARCSR);
  HYPRE_IJVectorInitialize(vector_.get());
  HYPRE_IJVectorAssemble(vector_.get());
  HYPRE_ParVectorSetConstantValues(get(), value);
}

IjVector::IjVector(Share rows, double const* values) : IjVector(rows, 0.0) {
  HYPRE_IJVectorSetValues(vector_.get(), size_, nullptr, values);
}

HYPRE_ParVector IjVector::get() const {
  void* object = nullptr;
  HYPRE_IJVectorGetObject(vector_.get(), &object);
  return static_cast<HYPRE_ParVector>(object);
}

std::vector<double> IjVector::own_values() const {
  std::vector<double> values(size_);
  HYPRE_IJVectorGetValues(vector_.get(), size_, nullptr, values.data());
  return values;
}

}  // namespace peers
