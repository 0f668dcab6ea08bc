#pragma once

// hypre's objects, in host memory. Only this library's sources include this. All ranks make these
// calls together, and since hypre blocks, the ranks agree that none has failed before each.

#include <HYPRE.h>
#include <HYPRE_IJ_mv.h>
#include <HYPRE_parcsr_ls.h>

#include <memory>
#include <terrace/hierarchy/algebraic_options.hpp>
#include <terrace/hypre/start.hpp>
#include <terrace/kernels/sparse/matrix.hpp>
#include <type_traits>

#if defined(HYPRE_USING_GPU) || defined(HYPRE_SEQUENTIAL)
#error "Terrace::hypre needs a hypre built for CPUs, with MPI"
#endif
static_assert(std::is_same_v<HYPRE_Complex, double>, "Terrace::hypre needs a hypre for doubles");

namespace terrace::hypre {

MPI_Comm communicator_of(const Context& context);

/// Throws if hypre has flagged anything but a failure to converge. Clears the flag.
void check(const char* task);

/// Makes calls to hypre in which the ranks wait for one another.
template <class Calls>
void call_together(const Context& context, const char* task, const Calls& calls) {
  context.ranks().agree();
  calls();
  check(task);
}

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, HYPRE_Int (*)(Handle)>;

/// Owns the result of `create(arguments..., &handle)`.
template <class Handle, class Create, class... Arguments>
Owned<Handle> make(HYPRE_Int (*destroy)(Handle), Create create, Arguments... arguments) {
  start_hypre();
  Handle handle = nullptr;
  create(arguments..., &handle);
  return {handle, destroy};
}

class IjMatrix {
 public:
  /// A copy of `factor` times `source`.
  explicit IjMatrix(const SparseMatrix& source, double factor = 1);

  HYPRE_ParCSRMatrix get() const;

 private:
  Owned<HYPRE_IJMatrix> matrix_{nullptr, HYPRE_IJMatrixDestroy};
};

class IjVector {
 public:
  /// Zeros.
  IjVector(const Context& context, const Ownership& entries);

  void copy_from(const Vector<double>& source);
  void copy_to(Vector<double>& target) const;
  HYPRE_ParVector get() const;

 private:
  Owned<HYPRE_IJVector> vector_{nullptr, HYPRE_IJVectorDestroy};
};

/// What hypre needs to know of the matrix of a system.
struct SystemKind {
  /// -1 if the whole diagonal is negative, since hypre's CG gives up on such a matrix; else 1.
  double orientation;
  bool suits_cg;
};

/// Throws unless hypre can smooth with `a`.
SystemKind checked_kind(const SparseMatrix& a);

/// One cycle as a preconditioner for `a`, not yet set up.
Owned<HYPRE_Solver> make_boomeramg(const SparseMatrix& a, const AlgebraicOptions& options);

/// Of a BoomerAMG that is set up, finest first.
std::vector<Index> own_level_sizes(HYPRE_Solver boomeramg);
std::vector<SparseMatrix> copy_prolongations(const Context& context, HYPRE_Solver boomeramg);

}  // namespace terrace::hypre
