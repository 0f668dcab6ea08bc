#include <strings.h>

#include <terrace/io/atomic_file.hpp>
#include <terrace/io/field_file.hpp>
#include <terrace/io/npy.hpp>
#include <terrace/kernels/grid/pack.hpp>

namespace terrace {

namespace {

void require_known_format(const std::filesystem::path& path) {
  require(strcasecmp(path.extension().c_str(), ".npy") == 0, "cannot tell the format of '",
          path.string(), "': the name must end in .npy");
}

}  // namespace

void require_field_file(const std::filesystem::path& path) {
  require_known_format(path);
  require_writable(path);
}

void write_field(const std::filesystem::path& path, const Grid& grid, const Vector<double>& field) {
  require_known_format(path);
  const std::vector<Index> points = grid.points();
  replace_file(path, encode_npy(to_host(grid, field), {points.begin(), points.end()}));
}

}  // namespace terrace
