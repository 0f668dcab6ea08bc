// -Lap u + e^u = g on the unit square with PETSc, at the settings that measured fastest.

#include <cstddef>
#include <string>
#include <vector>

#include "common/box.hpp"
#include "common/program.hpp"
#include "petsc/problem.hpp"
#include "petsc/snes.hpp"

namespace peers {
namespace {

// The coarsest level is factorized. Beyond this size that is all one would be timing.
constexpr std::size_t max_coarsest_unknowns = 100'000;

SnesOptions full_fas(int sweeps) {
  return {
      "-snes_type fas -snes_fas_type full -snes_fas_full_total"
      " -fas_coarse_snes_type newtonls -fas_coarse_snes_linesearch_type basic"
      " -fas_coarse_snes_max_it 1"
      " -fas_coarse_snes_lag_jacobian -2 -fas_coarse_snes_lag_jacobian_persists"  // Factorize once.
      " -fas_coarse_ksp_type preonly -fas_coarse_pc_type redundant"
      " -fas_levels_snes_type ngs -fas_levels_snes_max_it " +
      std::to_string(sweeps)};
}

// From the interpolated start, one accurately solved Newton step is cheaper than two loose ones.
// The spectrum of the Jacobi-scaled operator ends at 2, so Chebyshev needs no estimate.
SnesOptions sequenced_newton() {
  return {
      "-snes_type newtonls -snes_linesearch_type basic"
      " -snes_lag_jacobian 100"  // One Jacobian per grid.
      " -ksp_type cg -ksp_norm_type unpreconditioned -ksp_rtol 1e-8"
      " -pc_type mg -mg_levels_pc_type jacobi -mg_levels_ksp_chebyshev_eigenvalues 0.5,2",
      true};
}

std::vector<Setting> settings(Box const& box) {
  bool const listed = coarsest_box(box).size() <= max_coarsest_unknowns;
  auto const setting = [&](char const* name, SnesOptions const& options) {
    return Setting{name, listed, [box, options] { return measure_snes(box, options); }};
  };
  return {setting("fas-v22", full_fas(2)), setting("fas-v33", full_fas(3)),
          setting("newton-cg-mg", sequenced_newton())};
}

}  // namespace
}  // namespace peers

int main(int argc, char** argv) {
  return peers::run({"Times PETSc on -Lap u + e^u = g", 2, {{"semilinear", peers::settings}}}, argc,
                    argv);
}
