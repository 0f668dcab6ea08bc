#include <terrace/hypre/objects.hpp>
#include <terrace/hypre/prolongations.hpp>

namespace terrace {

std::vector<SparseMatrix> hypre_prolongations(const SparseMatrix& a, const SparseOptions& options) {
  const Context& context = a.context();
  return context.ranks().together([&] {
    validate(options);
    const hypre::IjMatrix matrix(a, hypre::checked_kind(a).orientation);
    const hypre::IjVector b(context, a.row_ownership());
    const hypre::IjVector x(context, a.row_ownership());
    const auto amg = hypre::make_boomeramg(a, options.levels);
    hypre::call_together(context, "its setup",
                         [&] { HYPRE_BoomerAMGSetup(amg.get(), matrix.get(), b.get(), x.get()); });
    return hypre::copy_prolongations(context, amg.get());
  });
}

}  // namespace terrace
