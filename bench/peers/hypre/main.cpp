// -Lap u = 1 on the unit box with hypre's PFMG, at the settings that measured fastest.

#include <algorithm>
#include <vector>

#include "common/box.hpp"
#include "common/program.hpp"
#include "hypre/pfmg.hpp"
#include "hypre/poisson_system.hpp"

namespace peers {
namespace {

// Constant coarse stencils are exact only where every level keeps the boundary in place. At other
// sizes PFMG alone can diverge with them, and needs CG.
bool coarsens_evenly(Box const& box) {
  return std::all_of(box.points.begin(), box.points.end(),
                     [](int points) { return (points & (points + 1)) == 0; });
}

std::vector<Setting> settings(Box const& box) {
  auto const setting = [&](char const* name, bool listed, PfmgOptions options) {
    return Setting{name, listed, [box, options] { return measure_pfmg(box, options); }};
  };
  bool const even = coarsens_evenly(box);
  return {
      setting("constant-v12", even, {Constant::all, Method::red_black, 1, 2}),
      setting("constant-v11-no-skip", even, {Constant::all, Method::red_black, 1, 1, false}),
      setting("constant-cg-v11", !even, {Constant::all, Method::cg_red_black, 1, 1}),
      setting("constant-cg-v22", true, {Constant::all, Method::cg_red_black, 2, 2}),
      setting("diagonal-cg-v11", !even, {Constant::off_diagonal, Method::cg_red_black, 1, 1}),
      setting("diagonal-cg-v22", !even, {Constant::off_diagonal, Method::cg_red_black, 2, 2}),
      // For reference: what hypre does with the stored matrix that varying coefficients need.
      setting("stored-v11", false, {Constant::none, Method::red_black, 1, 1}),
      setting("stored-cg-jacobi-v11", false, {Constant::none, Method::cg_jacobi, 1, 1}),
  };
}

}  // namespace
}  // namespace peers

int main(int argc, char** argv) {
  return peers::run({"Times hypre's PFMG on -Lap u = 1", 3, peers::settings}, argc, argv);
}
