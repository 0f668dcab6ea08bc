#include <cmath>
#include <terrace/io/matrix_file.hpp>

#include "support/files.hpp"

namespace terrace::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

template <class View>
auto on_host(const View& view) {
  using T = typename View::non_const_value_type;
  std::vector<T> values(view.extent(0));
  Kokkos::deep_copy(
      Kokkos::View<T*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>(values.data(), values.size()),
      view);
  return values;
}

TEST(MatrixFile, ReadsASparseMatrix) {
  const ScratchFolder folder;
  write_file(folder / "a.mtx",
             "%%MatrixMarket matrix coordinate real general\n2 3 4\n2 3 1\n2 1 2\n1 2 3\n2 3 4\n");
  const SparseMatrix a = read_matrix(Context(), folder / "a.mtx");
  EXPECT_EQ(a.columns(), 3);
  EXPECT_THAT(on_host(a.offsets()), ElementsAre(0, 1, 3));
  EXPECT_THAT(on_host(a.indices()), ElementsAre(1, 0, 2));
  EXPECT_THAT(on_host(a.values()), ElementsAre(3, 2, 5));
}

TEST(MatrixFile, ReadsAndWritesAComponentPerColumn) {
  const ScratchFolder folder;
  const std::string text = "%%MatrixMarket matrix array real general\n3 2\n1\n3\n5\n2\n4\n6\n";
  write_file(folder / "in.mtx", text);
  write_npy(folder / "in.npy", "(3, 2)", {1, 2, 3, 4, 5, 6});
  for (const char* name : {"in.mtx", "in.npy"}) {
    const Vector<double> columns = ColumnsReader(Context(), folder / name).read();
    EXPECT_THAT(on_host(columns.component(1).view()), ElementsAre(2, 4, 6));
    write_columns(folder / "out.MTX", columns);
    write_columns(folder / "out.npy", columns);
    write_columns(folder / "one.npy", columns.component(0));
    EXPECT_EQ(read_file(folder / "out.MTX"), text);
    EXPECT_THAT(read_npy(folder / "out.npy", "(3, 2)"), ElementsAre(1, 2, 3, 4, 5, 6));
    EXPECT_THAT(read_npy(folder / "one.npy", "(3,)"), ElementsAre(1, 3, 5));
  }
}

TEST(MatrixFile, RefusesArraysThatAreNoColumnsOfNumbers) {
  const ScratchFolder folder;
  const auto read = [&] { ColumnsReader(Context(), folder / "a.npy").read(); };
  write_npy(folder / "a.npy", "(1, 1, 2)", {1, 2});
  EXPECT_THAT(read, ThrowsMessage<Error>(HasSubstr("a.npy has shape (1, 1, 2)")));
  write_npy(folder / "a.npy", "(2, 2)", {1, 2, std::nan(""), 4});
  EXPECT_THAT(read, ThrowsMessage<Error>(HasSubstr("a.npy holds NaN at index (1, 0)")));
}

}  // namespace
}  // namespace terrace::test
