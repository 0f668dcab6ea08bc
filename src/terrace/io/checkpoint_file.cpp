#include <numeric>
#include <terrace/io/atomic_file.hpp>
#include <terrace/io/checkpoint_file.hpp>
#include <terrace/io/checkpoint_format.hpp>
#include <terrace/kernels/grid/pack.hpp>
#include <terrace/kernels/vector_ops.hpp>

namespace terrace {
namespace {

using HostValues = Kokkos::View<double*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;

detail::CheckpointSubject subject_of(const std::string& problem, const std::optional<Grid>& grid,
                                     const Vector<double>& x) {
  const int components = x.layout().components;
  if (grid) {
    require_alike("a checkpoint", *grid, x.component(0));
    const GridPart part = grid->own_part();
    return {problem, grid->points(), components, {part.first, part.points}};
  }
  const Index rows = x.size() / components;
  require(x.layout().with_components(1) == Layout::flat(rows),
          "a CheckpointFile for a field needs its Grid");
  const Communicator& ranks = x.context().ranks();
  const Shape all = ranks.gather_all(Shape{rows});
  const auto rows_before = [&](int rank) {
    return std::accumulate(all.begin(), all.begin() + rank, Index{0});
  };
  return {problem, {rows_before(ranks.size())}, components, {{rows_before(ranks.rank())}, {rows}}};
}

std::vector<double> transposed(std::vector<double> values, Index rows, Index columns) {
  if (rows <= 1 || columns <= 1) return values;
  return reverse_axes(values, {rows, columns}, 2);
}

std::vector<double> flat_to_host(const Vector<double>& x) {
  std::vector<double> values(x.size());
  x.context().fence();
  Kokkos::deep_copy(HostValues(values.data(), values.size()), x.view());
  const int components = x.layout().components;
  return transposed(std::move(values), components, x.size() / components);
}

void flat_from_host(std::vector<double> values, Vector<double>& x) {
  const int components = x.layout().components;
  values = transposed(std::move(values), x.size() / components, components);
  x.context().fence();
  Kokkos::deep_copy(x.view(), HostValues(values.data(), values.size()));
}

}  // namespace

CheckpointFile::CheckpointFile(const Grid& grid, CheckpointOptions options)
    : CheckpointFile(grid.context(), std::move(options)) {
  grid_ = grid;
}

CheckpointFile::CheckpointFile(Context context, CheckpointOptions options)
    : context_(std::move(context)), options_(std::move(options)) {
  const Communicator& ranks = context_.ranks();
  ranks.together([&] {
    require(options_.every_iterations.value_or(1) >= 1 && options_.every_seconds.value_or(0) >= 0,
            "checkpoints need every_iterations of 1 or more, and every_seconds of 0 or more");
    const double uses = (options_.write_to ? 1 : 0) + (options_.resume_from ? 2 : 0);
    require(ranks.maximum(uses) == uses, "write_to and resume_from must be set on all ranks alike");
    if (!options_.write_to) return;
    if (ranks.rank() == 0) remove_stale_temporaries(*options_.write_to);
    require_writable(ranks, *options_.write_to);
  });
}

std::optional<SolveState> CheckpointFile::restore(Vector<double>& x) {
  // A vector that does not fit is refused now, and not at the first checkpoint.
  return context_.ranks().together([&]() -> std::optional<SolveState> {
    require(x.context() == context_, "the CheckpointFile belongs to another Context than x");
    const auto subject = subject_of(options_.problem, grid_, x);
    since_last_ = {};
    if (!options_.resume_from) return std::nullopt;
    auto contents = detail::read_checkpoint(context_.ranks(), *options_.resume_from, subject);
    if (grid_) {
      copy(from_host(*grid_, contents.values, subject.components), x);
      context_.fence();
    } else {
      flat_from_host(std::move(contents.values), x);
    }
    return contents.state;
  });
}

bool CheckpointFile::is_due(int iteration) {
  if (!options_.write_to) return false;
  // The ranks' clocks differ.
  return context_.ranks().any(
      (options_.every_iterations && iteration % *options_.every_iterations == 0) ||
      (options_.every_seconds && since_last_.seconds() >= *options_.every_seconds));
}

void CheckpointFile::save(const Vector<double>& x, const SolveState& state) {
  if (!options_.write_to) return;
  const ProfileRegion region("terrace::checkpoint");
  context_.ranks().together([&] {
    const auto subject = subject_of(options_.problem, grid_, x);
    detail::write_checkpoint(context_.ranks(), *options_.write_to, subject,
                             {state, grid_ ? to_host(*grid_, x) : flat_to_host(x)});
  });
  since_last_ = {};
}

}  // namespace terrace
