#include <terrace/hypre/objects.hpp>
#include <terrace/hypre/prolongations.hpp>

namespace terrace {

std::vector<SparseMatrix> hypre_prolongations(const SparseMatrix& a, const SparseOptions& options) {
  validate(options);
  const hypre::IjMatrix matrix(a, hypre::checked_kind(a).orientation);
  const hypre::IjVector b(a.rows());
  const hypre::IjVector x(a.rows());
  const auto amg = hypre::make_boomeramg(a.rows(), options.levels);
  HYPRE_BoomerAMGSetup(amg.get(), matrix.get(), b.get(), x.get());
  hypre::check("its setup");
  return hypre::copy_prolongations(a.context(), amg.get());
}

}  // namespace terrace
