#include <terrace/io/atomic_file.hpp>
#include <terrace/io/field_file.hpp>
#include <terrace/io/field_part.hpp>
#include <terrace/io/npy_parts.hpp>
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

}  // namespace

void require_field_file(const std::filesystem::path& path, const Communicator& ranks) {
  ranks.together([&] {
    format_of(path);
    require_writable(ranks, path);
  });
}

void write_field(const std::filesystem::path& path, const Grid& grid, const Vector<double>& field) {
  const Communicator& ranks = grid.context().ranks();
  ranks.together([&] {
    const Format format = format_of(path);
    const int components = field.layout().components;
    const detail::FieldPart part(grid, components);
    std::vector<double> values = to_host(grid, field);
    if (format == Format::npy) return write_npy(ranks, path, part.shape, part.box, values);
    write_vti(ranks, path, {grid.points(), grid.origin(), grid.spacings()}, components, part.box,
              std::move(values));
  });
}

std::vector<Index> read_points(const std::filesystem::path& path) {
  Shape shape = NpyReader(path).shape();
  require(!shape.empty() && shape.size() <= 3, path.string(), " has shape ", shape_text(shape),
          ", but a grid has 1, 2 or 3 dimensions");
  return shape;
}

Vector<double> read_field(const std::filesystem::path& path, const Grid& grid, int components,
                          Infinities infinities) {
  const Communicator& ranks = grid.context().ranks();
  return ranks.together([&] {
    const NpyReader reader(path);
    const detail::FieldPart part(grid, components);
    require(reader.shape() == part.shape, path.string(), " has shape ", shape_text(reader.shape()),
            ", but the grid needs ", shape_text(part.shape));
    const std::vector<double> values = read_npy(ranks, reader, part.box);
    require_numbers(ranks, path.string(), values, part.box, infinities);
    return from_host(grid, values, components);
  });
}

}  // namespace terrace
