// Any bytes give an Error or a sound matrix, which is the same when read densely in small pieces.

#include <cmath>
#include <terrace/io/matrix_market.hpp>
#include <terrace/kernels/error.hpp>

#include "input_file.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace terrace;
  using fuzz::expect;
  const std::string path = fuzz::input_file(data, size);
  try {
    const HostMatrix a = MatrixMarketReader(path, 4096).read_sparse();
    expect(a.offsets[0] == 0 && static_cast<Index>(a.offsets[a.rows]) == a.values.size());
    const auto for_each_entry = [&](const auto& visit) {
      for (Index row = 0, n = 0; row < a.rows; ++row) {
        expect(a.offsets[row] <= a.offsets[row + 1]);
        for (int last = -1; n < static_cast<Index>(a.offsets[row + 1]); last = a.indices[n++]) {
          expect(last < a.indices[n] && a.indices[n] < a.columns);
          visit(row + Index{a.rows} * a.indices[n], a.values[n]);
        }
      }
    };
    for_each_entry([](Index, double value) { expect(std::isfinite(value)); });
    const std::vector<double> dense = MatrixMarketReader(path, 64 + size % 16).read_dense();
    std::vector<double> expected(dense.size());
    for_each_entry([&](Index place, double value) { expected.at(place) = value; });
    expect(dense == expected);
  } catch (const Error& error) {
    expect(std::string_view(error.what()).find(path) != std::string_view::npos);
  }
  return 0;
}
