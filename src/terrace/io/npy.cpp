#include <terrace/io/npy.hpp>
#include <xtensor/xadapt.hpp>
#include <xtensor/xnpy.hpp>

namespace terrace {

std::string encode_npy(const std::vector<double>& values, const std::vector<std::size_t>& shape) {
  return xt::dump_npy(xt::adapt(values, shape));
}

}  // namespace terrace
