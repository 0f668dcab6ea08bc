#include <terrace/hierarchy/clean_matrix.hpp>
#include <terrace/kernels/sparse/structure.hpp>

namespace terrace {

CleanMatrix::CleanMatrix(const SparseMatrix& a) : matrix(a), survey() {
  require_square(a);
  a.context().ranks().together([&] {
    survey = terrace::survey(a);
    if (!survey.is_sorted) {
      matrix = sorted_and_merged(a);
      survey = terrace::survey(matrix);
    }
    if (!survey.is_finite) {
      throw Error(join_text("row ", first_non_finite_row(matrix), " of the matrix, counted from ",
                            a.row_ownership().base(), ", holds NaN or infinity"));
    }
    if (!survey.has_symmetric_pattern) matrix = with_symmetric_pattern(matrix);
    const bool needs_detail =
        survey.is_symmetric ? survey.has_uneven_rows : survey.lone_diagonals > 0;
    is_symmetric = needs_detail ? is_symmetric_in_detail(matrix) : survey.is_symmetric;
  });
}

void CleanMatrix::require_pattern_of(const SparseMatrix& first) const {
  require(
      matrix.context() == first.context() && have_same_pattern(matrix, first),
      "an update needs the Context and the pattern of the first matrix; set up anew for another");
}

}  // namespace terrace
