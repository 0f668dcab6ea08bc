// -div(k grad u) = 1 on the unit box with hypre, at the settings that measured fastest.

#include <algorithm>
#include <functional>
#include <vector>

#include "common/box.hpp"
#include "common/coefficients.hpp"
#include "common/program.hpp"
#include "hypre/boomeramg.hpp"
#include "hypre/pfmg.hpp"
#include "hypre/struct_system.hpp"

namespace peers {
namespace {

// Constant coarse stencils are exact only where every level keeps the boundary in place. At other
// sizes PFMG alone can diverge with them, and needs CG.
bool coarsens_evenly(Box const& box) {
  return std::all_of(box.points.begin(), box.points.end(),
                     [](int points) { return (points & (points + 1)) == 0; });
}

std::vector<Setting> poisson_settings(Box const& box) {
  auto const setting = [&](char const* name, bool listed, PfmgOptions options) {
    return Setting{name, listed, [box, options] { return measure_pfmg({box}, options); }};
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

std::vector<Setting> diffusion_settings(Box const& box,
                                        std::function<Coefficients(Box const&)> const& generate) {
  auto const pfmg = [&](char const* name, bool listed, Method method, int sweeps, bool skip_relax,
                        bool galerkin) {
    PfmgOptions const options{Constant::none, method, sweeps, sweeps, skip_relax, galerkin};
    return Setting{name, listed, [=] { return measure_pfmg({box, generate(box)}, options); }};
  };
  auto const boomeramg = [&](char const* name, bool listed, BoomerAmgOptions options) {
    return Setting{name, listed, [=] { return measure_boomeramg({box, generate(box)}, options); }};
  };
  return {
      pfmg("pfmg-cg-v11", true, Method::cg_red_black, 1, true, false),
      pfmg("pfmg-cg-v22", true, Method::cg_red_black, 2, true, false),
      pfmg("pfmg-cg-v11-no-skip", true, Method::cg_red_black, 1, false, false),
      pfmg("pfmg-v11", false, Method::red_black, 1, true, false),
      pfmg("pfmg-cg-jacobi-v11", false, Method::cg_jacobi, 1, true, false),
      pfmg("pfmg-cg-galerkin-v11", true, Method::cg_jacobi, 1, true, true),
      pfmg("pfmg-cg-galerkin-v22", false, Method::cg_jacobi, 2, true, true),
      pfmg("pfmg-cg-galerkin-v11-no-skip", false, Method::cg_jacobi, 1, false, true),
      boomeramg("boomeramg-cg-aggressive", true, {1}),
      boomeramg("boomeramg-cg", false, {0}),
  };
}

BoxProgram program() {
  BoxProgram result{"Times hypre on -div(k grad u) = 1",
                    3,
                    {{"poisson", poisson_settings}},
                    HYPRE_RELEASE_VERSION};
  for (auto const& named : coefficient_generators()) {
    result.problems[named.first] = [generate = named.second](Box const& box) {
      return diffusion_settings(box, generate);
    };
  }
  return result;
}

}  // namespace
}  // namespace peers

int main(int argc, char** argv) { return peers::run(peers::program(), argc, argv); }
