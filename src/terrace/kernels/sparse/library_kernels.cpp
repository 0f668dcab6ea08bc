#include <KokkosKernels_Handle.hpp>
#include <KokkosSparse_CrsMatrix.hpp>
#include <KokkosSparse_spgemm.hpp>
#include <KokkosSparse_spmv.hpp>
#include <optional>
#include <terrace/kernels/sparse/library_kernels.hpp>

namespace terrace::detail {
namespace {

using Device = Kokkos::Device<ExecutionSpace, MemorySpace>;
using Crs = KokkosSparse::CrsMatrix<double, int, Device, void, Offset>;
using Handle = KokkosKernels::Experimental::KokkosKernelsHandle<Offset, int, double, ExecutionSpace,
                                                                MemorySpace, MemorySpace>;

// The library only reads its operands, but names one type for them and for the result.
Crs as_crs(const SparseMatrix& a) {
  const MatrixRows rows = a.data();
  const Crs::StaticCrsGraphType graph(Crs::index_type(const_cast<int*>(rows.indices), a.entries()),
                                      Crs::row_map_type(rows.offsets, a.rows() + 1));
  return {"terrace::sparse::operand", a.columns(),
          Crs::values_type(const_cast<double*>(rows.values), a.entries()), graph};
}

// The library runs on Kokkos's default instance, which need not be the Context's.
template <class Call>
void run_in_turn(const Context& context, const Call& call) {
  context.fence();
  call();
  ExecutionSpace().fence();
}

}  // namespace

void library_apply(const SparseMatrix& a, const double* x, double keep, double* y) {
  const Kokkos::View<const double*, Device> in(x, a.columns());
  const Kokkos::View<double*, Device> out(y, a.rows());
  run_in_turn(a.context(), [&] { KokkosSparse::spmv("N", 1.0, as_crs(a), in, keep, out); });
}

struct LibraryProduct::State {
  Handle handle;
  Crs product;
  std::optional<SparseMatrix> result;
};

LibraryProduct::LibraryProduct(const SparseMatrix& a, const SparseMatrix& b)
    : state_(std::make_shared<State>()) {
  state_->handle.create_spgemm_handle();
  Crs& c = state_->product;
  run_in_turn(a.context(), [&] {
    KokkosSparse::spgemm_symbolic(state_->handle, as_crs(a), false, as_crs(b), false, c);
  });
  state_->result.emplace(SparseMatrix::Unchecked{}, a.context(), b.columns(), c.graph.row_map,
                         c.graph.entries, c.values);
  update(a, b);
}

void LibraryProduct::update(const SparseMatrix& a, const SparseMatrix& b) {
  run_in_turn(a.context(), [&] {
    KokkosSparse::spgemm_numeric(state_->handle, as_crs(a), false, as_crs(b), false,
                                 state_->product);
  });
}

const SparseMatrix& LibraryProduct::result() const { return *state_->result; }

}  // namespace terrace::detail
