#pragma once

#include <terrace/kernels/ranks/agreement.hpp>
#include <terrace/solvers/options.hpp>

namespace terrace {

template <class Options>
void require_same_options(const Communicator& ranks, Options options) {
  require_same_on_ranks(ranks, "options", [&] {
    std::string text;
    for (const auto& field : option_fields(options)) text += ' ' + field.value;
    return text;
  });
}

}  // namespace terrace
