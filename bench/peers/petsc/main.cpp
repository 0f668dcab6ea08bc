// Three problems on the unit square with PETSc, at the settings that measured fastest.

#include <cstddef>
#include <string>
#include <vector>

#include "common/box.hpp"
#include "common/program.hpp"
#include "petsc/grid.hpp"
#include "petsc/membrane_snes.hpp"
#include "petsc/semilinear_snes.hpp"

namespace peers {
namespace {

// The coarsest level is factorized. Beyond this size that is all one would be timing.
constexpr std::size_t max_coarsest_unknowns = 100'000;

// Smoothers. The spectrum of a Jacobi-scaled Laplacian ends at 2, so Chebyshev needs no estimate.
constexpr char const* chebyshev =
    " -mg_levels_pc_type jacobi -mg_levels_ksp_chebyshev_eigenvalues 0.5,2";
constexpr char const* sor =
    " -mg_levels_ksp_type richardson -mg_levels_ksp_max_it 1 -mg_levels_pc_type sor";
constexpr char const* icc =
    " -mg_levels_ksp_type richardson -mg_levels_ksp_max_it 1"
    " -mg_levels_pc_type bjacobi -mg_levels_sub_pc_type icc";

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
SnesOptions sequenced_newton() {
  return {
      "-snes_type newtonls -snes_linesearch_type basic"
      " -snes_lag_jacobian 100"  // One Jacobian per grid.
      " -ksp_type cg -ksp_norm_type unpreconditioned -ksp_rtol 1e-8"
      " -pc_type mg" +
          std::string(chebyshev),
      true};
}

bool coarsens_far(Box const& box) {
  return nested_boxes(box).back().size() <= max_coarsest_unknowns;
}

std::vector<Setting> semilinear_settings(Box const& box) {
  bool const listed = coarsens_far(box);
  auto const setting = [&](char const* name, SnesOptions const& options) {
    return Setting{name, listed, [box, options] { return measure_semilinear(box, options); }};
  };
  return {setting("fas-v22", full_fas(2)), setting("fas-v33", full_fas(3)),
          setting("newton-cg-mg", sequenced_newton())};
}

Setting membrane_setting(char const* name, Membrane const& problem, Box const& box,
                         std::string const& options) {
  std::string const newton_cg_mg =
      "-snes_linesearch_type basic -ksp_type cg -ksp_norm_type unpreconditioned -pc_type mg ";
  return {name, coarsens_far(box),
          [=] { return measure_membrane(problem, box, newton_cg_mg + options); }};
}

// Each step builds new Galerkin levels for the free points, so few and accurate steps are best.
std::vector<Setting> obstacle_settings(Box const& box) {
  std::string const reduced_space =
      "-snes_type vinewtonrsls -snes_vi_zero_tolerance 0 -ksp_rtol 1e-5";
  return {membrane_setting("rsls-mg-chebyshev", obstacle_problem(), box, reduced_space + chebyshev),
          membrane_setting("rsls-mg-sor", obstacle_problem(), box, reduced_space + sor)};
}

// Full steps with one Hessian per grid are cheapest, but diverge unless the first grid is tiny.
std::vector<Setting> minimal_surface_settings(Box const& box) {
  std::string const newton = "-snes_type newtonls -ksp_rtol 1e-3" + std::string(icc);
  Membrane const problem = minimal_surface_problem();
  return {
      membrane_setting("lagged-newton-mg-icc", problem, box, newton + " -snes_lag_jacobian 100"),
      membrane_setting("newton-mg-icc", problem, box, newton + " -snes_linesearch_type cp")};
}

std::string petsc_version() {
  return std::to_string(PETSC_VERSION_MAJOR) + '.' + std::to_string(PETSC_VERSION_MINOR) + '.' +
         std::to_string(PETSC_VERSION_SUBMINOR);
}

}  // namespace
}  // namespace peers

int main(int argc, char** argv) {
  return peers::run(peers::BoxProgram{"Times PETSc on nonlinear problems",
                                      2,
                                      {{"semilinear", peers::semilinear_settings},
                                       {"obstacle", peers::obstacle_settings},
                                       {"minimal-surface", peers::minimal_surface_settings}},
                                      peers::petsc_version()},
                    argc, argv);
}
