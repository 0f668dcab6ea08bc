#include <cstdint>
#include <limits>
#include <locale>
#include <sstream>
#include <terrace/io/vti.hpp>
#include <xtl/xplatform.hpp>

namespace terrace {
namespace {

// VTK's images always have three axes.
std::string triple(std::vector<double> numbers, double missing) {
  numbers.resize(3, missing);
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text.precision(std::numeric_limits<double>::max_digits10);
  text << numbers[0] << ' ' << numbers[1] << ' ' << numbers[2];
  return text.str();
}

std::string extent(Shape points) {
  points.resize(3, 1);
  std::string text;
  for (const Index count : points)
    text += (text.empty() ? "0 " : " 0 ") + std::to_string(count - 1);
  return text;
}

std::string encode_header(const Lattice& lattice, int components, std::uint64_t bytes) {
  const bool little_endian = xtl::endianness() == xtl::endian::little_endian;
  std::string file = "<?xml version=\"1.0\"?>\n";
  file += R"(<VTKFile type="ImageData" version="1.0" header_type="UInt64" byte_order=")";
  file += little_endian ? "LittleEndian\">\n" : "BigEndian\">\n";
  file += "<ImageData WholeExtent=\"" + extent(lattice.points) + "\" Origin=\"" +
          triple(lattice.origin, 0) + "\" Spacing=\"" + triple(lattice.spacing, 1) + "\">\n";
  file += "<Piece Extent=\"" + extent(lattice.points) + "\">\n";
  // VTK's vectors have exactly three components.
  file += components == 3 ? "<PointData Vectors=\"u\">\n" : "<PointData Scalars=\"u\">\n";
  file +=
      R"(<DataArray Name="u" type="Float64" format="appended" offset="0" NumberOfComponents=")" +
      std::to_string(components) + "\"/>\n";
  file += "</PointData>\n</Piece>\n</ImageData>\n<AppendedData encoding=\"raw\">\n_";
  file.append(reinterpret_cast<const char*>(&bytes), sizeof(bytes));
  return file;
}

}  // namespace

void write_vti(const Communicator& ranks, const std::filesystem::path& path, const Lattice& lattice,
               int components, const ArrayBox& box, std::vector<double> values) {
  const std::size_t axes = lattice.points.size();
  if (axes > 1 && !values.empty()) values = reverse_axes(values, box.extent, axes);
  Shape shape(lattice.points.rbegin(), lattice.points.rend());
  if (components > 1) shape.push_back(components);
  const Index bytes = item_count(shape) * Index{sizeof(double)};
  const std::string header = encode_header(lattice, components, bytes);
  const auto start = static_cast<Index>(header.size());
  replace_file(ranks, path, [&](OpenFile& file) {
    detail::write_box(ranks, file, {shape, start}, box.reversed(axes), values.data());
    if (ranks.rank() != 0) return;
    file.write(0, header);
    file.write(start + bytes, "\n</AppendedData>\n</VTKFile>\n");
  });
}

}  // namespace terrace
