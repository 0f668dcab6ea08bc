#include <terrace/kernels/sparse/launch.hpp>
#include <terrace/kernels/sparse/matrix.hpp>
#include <terrace/kernels/upload.hpp>
#include <utility>

namespace terrace {
namespace {

using detail::first_where;

void check_pattern(const SparseMatrix& a) {
  const MatrixRows rows = a.data();
  const auto entries = static_cast<Offset>(a.entries());
  const Index last = a.rows();
  const Index disorder = first_where(
      a.context(), "terrace::sparse::check_offsets", last + 1, KOKKOS_LAMBDA(Index i) {
        return (i == 0 && rows.offsets[0] != 0) ||
               (i < last ? rows.offsets[i] > rows.offsets[i + 1] : rows.offsets[i] != entries);
      });
  require(disorder < 0, "the offsets of a sparse matrix must rise from 0 to its ", entries,
          " entries, but offset ", disorder, " does not fit");
  const auto columns = static_cast<unsigned>(a.columns());
  const Index stray = first_where(
      a.context(), "terrace::sparse::check_indices", a.entries(),
      KOKKOS_LAMBDA(Index n) { return static_cast<unsigned>(rows.indices[n]) >= columns; });
  require(stray < 0, "entry ", stray, " of a sparse matrix lies outside its ", columns,
          " columns, which are counted from 0");
}

}  // namespace

SparseMatrix::SparseMatrix(Unchecked /*unused*/, Context context, int columns, Offsets offsets,
                           Indices indices, Values values)
    : context_(std::move(context)),
      columns_(columns),
      offsets_(std::move(offsets)),
      indices_(std::move(indices)),
      values_(std::move(values)) {
  require(offsets_.extent(0) > 0, "a sparse matrix needs one more offset than it has rows");
  require(offsets_.extent(0) <= Offset{kMaxExtent} + 1 && columns >= 0 && columns <= kMaxExtent,
          "a sparse matrix may have 0 to ", kMaxExtent, " rows and columns, not ",
          offsets_.extent(0) - 1, " and ", columns);
  require(values_.extent(0) == indices_.extent(0), "a sparse matrix with ", indices_.extent(0),
          " indices needs as many values, not ", values_.extent(0));
}

SparseMatrix::SparseMatrix(Context context, int columns, Offsets offsets, Indices indices,
                           Values values)
    : SparseMatrix(Unchecked{}, std::move(context), columns, std::move(offsets), std::move(indices),
                   std::move(values)) {
  check_pattern(*this);
}

SparseMatrix SparseMatrix::from_host(const Context& context, int columns,
                                     const std::vector<Offset>& offsets,
                                     const std::vector<int>& indices,
                                     const std::vector<double>& values) {
  return {context, columns, upload(context, "terrace::sparse::offsets", offsets),
          upload(context, "terrace::sparse::indices", indices),
          upload(context, "terrace::sparse::values", values)};
}

SparseMatrix SparseMatrix::with_values(Values values) const {
  return {Unchecked{}, context_, columns_, offsets_, indices_, std::move(values)};
}

template <class Integer>
SparseMatrix::Offsets SparseMatrix::widened(const Context& context,
                                            const DeviceArray<const Integer>& offsets) {
  const auto wide = allocate<Offset>(context, offsets.extent(0), "the offsets of a matrix");
  Kokkos::deep_copy(context.space(), wide, offsets);
  return wide;
}

template SparseMatrix::Offsets SparseMatrix::widened(const Context&, const DeviceArray<const int>&);
template SparseMatrix::Offsets SparseMatrix::widened(const Context&,
                                                     const DeviceArray<const unsigned>&);
template SparseMatrix::Offsets SparseMatrix::widened(const Context&,
                                                     const DeviceArray<const long>&);
template SparseMatrix::Offsets SparseMatrix::widened(const Context&,
                                                     const DeviceArray<const long long>&);

}  // namespace terrace
