#include <algorithm>
#include <terrace/io/npy_parts.hpp>
#include <terrace/kernels/memory.hpp>

namespace terrace {

void write_npy(const Communicator& ranks, const std::filesystem::path& path, const Shape& shape,
               const ArrayBox& box, const std::vector<double>& values) {
  const std::string header = encode_npy_header(shape);
  replace_file(ranks, path, [&](OpenFile& file) {
    if (ranks.rank() == 0) file.write(0, header);
    detail::write_box(ranks, file, {shape, static_cast<Index>(header.size())}, box, values.data());
  });
}

std::vector<double> read_npy(const Communicator& ranks, const NpyReader& reader,
                             const ArrayBox& box) {
  return ranks.together([&] {
    const bool is_reversed = reader.has_fortran_order() && box.extent.size() > 1;
    const ArrayBox stored = box.reversed(is_reversed ? box.extent.size() : 0);
    detail::StoredArray array{reader.shape(), reader.data_start(), reader.item_bytes()};
    if (is_reversed) std::reverse(array.shape.begin(), array.shape.end());
    require_memory((is_reversed ? 2.0 : 1.0) * sizeof(double) * static_cast<double>(box.size()),
                   reader.name());
    std::vector<double> values(box.size());
    detail::read_box(ranks, *open_file(ranks, reader.name()), array, stored,
                     [&](Index place, char* items, Index count) {
                       reader.convert(items, count, values.data() + place);
                     });
    if (!is_reversed || values.empty()) return values;
    return reverse_axes(values, stored.extent, stored.extent.size());
  });
}

}  // namespace terrace
