// hypre's structured kernels, under the names that bench_kernels gives to Terrace's and with their
// bytes counted in the same way. Each is reported as a solve with the extra key `bytes`.

#include <_hypre_struct_mv.h>

#include <algorithm>
#include <functional>
#include <limits>

#include "common/program.hpp"
#include "common/world.hpp"
#include "hypre/session.hpp"
#include "hypre/struct_system.hpp"

namespace peers {
namespace {

struct Operands {
  Operands(StructSystem const& system, Constant constant) {
    system.assemble_matrix(constant, a);
    system.assemble_vector(1.0, x);
    system.assemble_vector(1.0, y);
    *product.out() = hypre_StructMatvecCreate();
    hypre_StructMatvecSetup(product.get(), a.get(), x.get());
  }

  /// y = alpha A x + beta y
  void multiply(double alpha, double beta) const {
    hypre_StructMatvecCompute(product.get(), alpha, a.get(), x.get(), beta, y.get());
  }

  StructMatrix a;
  StructVector x, y;
  Owned<void*, hypre_StructMatvecDestroy> product;
};

using Kernel = std::function<void(Operands const&)>;

// `passes` counts the reads and writes of whole fields.
Measurement measure(Box const& box, Constant constant, int passes, Kernel const& kernel) {
  constexpr int repeats = 10;
  HypreSession const session;
  Diffusion const problem{box};
  StructSystem const system(problem);
  Operands const operands(system, constant);
  Measurement best;
  best.solve_seconds = std::numeric_limits<double>::infinity();
  for (int repeat = 0; repeat < repeats; ++repeat) {
    best.solve_seconds = std::min(best.solve_seconds, timed([&] { kernel(operands); }));
  }
  best.extras["bytes"] = static_cast<double>(passes * sizeof(double) * box.size());
  return best;
}

std::vector<Setting> settings(Box const& box) {
  auto const setting = [&](char const* name, int passes, Kernel const& kernel,
                           Constant constant = Constant::all) {
    return Setting{name, true, [=] { return measure(box, constant, passes, kernel); }};
  };
  Kernel const residual = [](Operands const& o) { o.multiply(-1.0, 1.0); };
  return {setting("copy", 2, [](Operands const& o) { hypre_StructCopy(o.x.get(), o.y.get()); }),
          setting("add", 3, [](Operands const& o) { hypre_StructAxpy(0.5, o.x.get(), o.y.get()); }),
          setting("dot", 2, [](Operands const& o) { hypre_StructInnerProd(o.x.get(), o.y.get()); }),
          setting("apply", 2, [](Operands const& o) { o.multiply(1.0, 0.0); }),
          setting("residual", 3, residual),
          setting("residual_stored_star", 4 + box.dimension(), residual, Constant::none)};
}

}  // namespace
}  // namespace peers

int main(int argc, char** argv) {
  return peers::run(
      peers::BoxProgram{
          "Times hypre's kernels", 3, {{"kernels", peers::settings}}, HYPRE_RELEASE_VERSION},
      argc, argv);
}
