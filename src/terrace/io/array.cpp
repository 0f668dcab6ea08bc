#include <algorithm>
#include <numeric>
#include <terrace/io/array.hpp>
#include <xtensor/xadapt.hpp>
#include <xtensor/xmanipulation.hpp>

namespace terrace {

std::string shape_text(const Shape& shape) {
  std::string text;
  for (const Index extent : shape) text += (text.empty() ? "" : ", ") + std::to_string(extent);
  return '(' + text + (shape.size() == 1 ? ",)" : ")");
}

std::vector<double> reverse_axes(const std::vector<double>& values, const Shape& shape,
                                 std::size_t count) {
  std::vector<std::size_t> order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::reverse(order.begin(), order.begin() + static_cast<Index>(count));
  const auto array = xt::adapt(values, std::vector<std::size_t>(shape.begin(), shape.end()));
  const auto reversed = xt::transpose(array, order);
  return {reversed.begin(), reversed.end()};
}

}  // namespace terrace
