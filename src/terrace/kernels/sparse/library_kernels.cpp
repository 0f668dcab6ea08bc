#include <KokkosKernels_Handle.hpp>
#include <KokkosSparse_CrsMatrix.hpp>
#include <KokkosSparse_spgemm.hpp>
#include <KokkosSparse_spmv.hpp>
#include <optional>
#include <terrace/kernels/sparse/grouping.hpp>
#include <terrace/kernels/sparse/library_kernels.hpp>

namespace terrace::detail {
namespace {

using Device = Kokkos::Device<ExecutionSpace, MemorySpace>;
using Crs = KokkosSparse::CrsMatrix<double, int, Device, void, Offset>;
template <class Size, class Ordinal, class Scalar>
using HandleOf =
    KokkosKernels::Experimental::KokkosKernelsHandle<Size, Ordinal, Scalar, ExecutionSpace,
                                                     MemorySpace, MemorySpace>;

// The library only reads its operands, but names one type for them and for the result.
Crs as_crs(const SparseMatrix& a) {
  const MatrixRows rows = a.data();
  const Crs::StaticCrsGraphType graph(Crs::index_type(const_cast<int*>(rows.indices), a.entries()),
                                      Crs::row_map_type(rows.offsets, a.rows() + 1));
  return {"operand", a.halo().size(),
          Crs::values_type(const_cast<double*>(rows.values), a.entries()), graph};
}

// Kernels on the host have ended when their launch returns.
template <class Space>
bool keeps_order_with_default([[maybe_unused]] const Space& space) {
  if constexpr (kRunsOnHost) {
    return true;
  } else {
    return space.impl_internal_space_instance() == Space().impl_internal_space_instance();
  }
}

// The library runs on Kokkos's default instance, which need not be the Context's.
template <class Call>
void run_in_turn(const Context& context, const Call& call) {
  const bool keeps_order = keeps_order_with_default(context.space());
  keeps_order ? context.flush() : context.fence();
  call();
  if (!keeps_order) ExecutionSpace().fence();
}

SparseMatrix without_entries(const Context& context, int rows, int columns) {
  return SparseMatrix::from_host(context, columns, std::vector<Offset>(Offset{1} + rows), {}, {});
}

// Before version 4 the library leaves rows in an order that may change from call to call.
void sort_rows(const Context& context, const Crs& c) {
  const Offset* offsets = c.graph.row_map.data();
  int* indices = c.graph.entries.data();
  double* values = c.values.data();
  for_each_item(
      context, "terrace::sparse::sort_product", {c.numRows(), static_cast<Index>(c.nnz())},
      KOKKOS_LAMBDA(int i) {
        sort_pairs(indices + offsets[i], values + offsets[i], offsets[i + 1] - offsets[i]);
      });
}

}  // namespace

void library_apply(const SparseMatrix& a, const double* x, double keep, double* y) {
  const Kokkos::View<const double*, Device> in(x, a.halo().size());
  const Kokkos::View<double*, Device> out(y, a.rows());
  run_in_turn(a.context(), [&] { KokkosSparse::spmv("N", 1.0, as_crs(a), in, keep, out); });
}

struct LibraryProduct::State {
  HandleOf<Offset, int, double> handle;
  Crs product;
  std::optional<SparseMatrix> result;
};

LibraryProduct::LibraryProduct(const SparseMatrix& a, const SparseMatrix& b)
    : state_(std::make_shared<State>()) {
  // Version 3.4 sizes its work by averages over the rows.
  if (a.entries() == 0 || b.entries() == 0) {
    state_->result = without_entries(a.context(), a.rows(), b.columns());
    return;
  }
  // The default of version 3.4 is serial on CPUs, and on CUDA needs cuSPARSE and int offsets.
  state_->handle.create_spgemm_handle(KokkosSparse::SPGEMM_KK);
  Crs& c = state_->product;
  run_in_turn(a.context(), [&] {
    KokkosSparse::spgemm_symbolic(state_->handle, as_crs(a), false, as_crs(b), false, c);
  });
  state_->result.emplace(SparseMatrix::Unchecked{}, a.context(), b.columns(), c.graph.row_map,
                         c.graph.entries, c.values);
  update(a, b);
}

void LibraryProduct::update(const SparseMatrix& a, const SparseMatrix& b) {
  if (result().entries() == 0) return;
  // Version 3.4 destroys the symbolic work, unless the handle has only borrowed it.
  HandleOf<const Offset, const int, const double> borrower(state_->handle);
  run_in_turn(a.context(), [&] {
    KokkosSparse::spgemm_numeric(borrower, as_crs(a), false, as_crs(b), false, state_->product);
  });
  sort_rows(a.context(), state_->product);
  a.context().fence();
}

const SparseMatrix& LibraryProduct::result() const { return *state_->result; }

}  // namespace terrace::detail
