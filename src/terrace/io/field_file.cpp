#include <terrace/io/atomic_file.hpp>
#include <terrace/io/field_file.hpp>
#include <terrace/io/npy.hpp>
#include <terrace/io/vti.hpp>
#include <terrace/kernels/grid/pack.hpp>

namespace terrace {
namespace {

enum class Format { npy, vti };

Format format_of(const std::filesystem::path& path) {
  if (has_extension(path, ".vti")) return Format::vti;
  require(has_extension(path, ".npy"), "cannot tell the format of '", path.string(),
          "': the name must end in .npy or .vti");
  return Format::npy;
}

Shape shape_of(const Grid& grid, int components) {
  Shape shape = grid.points();
  if (components > 1) shape.push_back(components);
  return shape;
}

}  // namespace

void require_field_file(const std::filesystem::path& path) {
  format_of(path);
  require_writable(path);
}

void write_field(const std::filesystem::path& path, const Grid& grid, const Vector<double>& field) {
  const Format format = format_of(path);
  const std::vector<double> values = to_host(grid, field);
  const int components = field.layout().components;
  const Lattice lattice{grid.points(), grid.origin(), grid.spacings()};
  replace_file(path, format == Format::vti ? encode_vti(values, lattice, components)
                                           : encode_npy(values, shape_of(grid, components)));
}

std::vector<Index> read_points(const std::filesystem::path& path) {
  Shape shape = NpyReader(path).shape();
  require(!shape.empty() && shape.size() <= 3, path.string(), " has shape ", shape_text(shape),
          ", but a grid has 1, 2 or 3 dimensions");
  return shape;
}

Vector<double> read_field(const std::filesystem::path& path, const Grid& grid, int components,
                          Infinities infinities) {
  NpyReader reader(path);
  const Shape shape = shape_of(grid, components);
  require(reader.shape() == shape, path.string(), " has shape ", shape_text(reader.shape()),
          ", but the grid needs ", shape_text(shape));
  const std::vector<double> values = reader.values();
  require_numbers(path.string(), values, shape, infinities);
  return from_host(grid, values, components);
}

}  // namespace terrace
