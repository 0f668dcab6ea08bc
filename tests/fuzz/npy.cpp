// Any bytes give an Error or as many values as the shape says.

#include <terrace/io/npy.hpp>
#include <terrace/kernels/error.hpp>

#include "input_file.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace terrace;
  const std::string path = fuzz::input_file(data, size);
  try {
    NpyReader reader(path);
    std::size_t count = 1;
    for (const Index extent : reader.shape()) count *= extent;
    fuzz::expect(reader.values().size() == count);
  } catch (const Error& error) {
    fuzz::expect(std::string_view(error.what()).find(path) != std::string_view::npos);
  }
  return 0;
}
