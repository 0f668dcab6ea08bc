#include <algorithm>
#include <cmath>
#include <terrace/hierarchy/index_transfer.hpp>
#include <terrace/kernels/vector_ops.hpp>
#include <terrace/solvers/nonlinear/secant_objective.hpp>
#include <terrace/solvers/nonlinear/subspace_correction.hpp>
#include <terrace/solvers/nonlinear/subspace_objective.hpp>
#include <terrace/solvers/progress.hpp>
#include <utility>

namespace terrace {
namespace {

struct Part {
  std::string name;
  Index size;
  std::unique_ptr<Transfer> transfer;
};

// The numbers of the subspaces of each colour, in the order in which the colours first appear.
std::vector<std::vector<std::size_t>> by_colour(const std::vector<Subspace>& subspaces) {
  std::vector<std::vector<std::size_t>> colours;
  for (std::size_t n = 0; n < subspaces.size(); ++n) {
    const auto same = std::find_if(colours.begin(), colours.end(), [&](const auto& members) {
      return subspaces[n].colour && subspaces[n].colour == subspaces[members.front()].colour;
    });
    (same == colours.end() ? colours.emplace_back() : *same).push_back(n);
  }
  return colours;
}

void require_the_same_on_all(const Communicator& ranks, const std::vector<Subspace>& subspaces) {
  const auto count = static_cast<double>(subspaces.size());
  require(ranks.maximum(count) == count,
          "all ranks must list the same number of subspaces, though their parts may be empty");
  require(count > 0, "subspace correction needs at least one subspace");
  // A rank that differs falls short of the maximum, or makes the others do so.
  std::vector<double> own;
  for (const Subspace& subspace : subspaces) {
    own.push_back(subspace.colour ? *subspace.colour : 0.5);
    own.push_back(subspace.basis ? 1 : 0);
  }
  std::vector<double> largest = own;
  ranks.reduce(Reduction::maximum, largest.data(), static_cast<int>(largest.size()));
  const auto other = std::mismatch(own.begin(), own.end(), largest.begin()).first;
  require(other == own.end(), "the ranks differ in the colour or the kind of subspace ",
          (other - own.begin()) / 2);
}

void require_indices(const Communicator& ranks, const std::vector<Subspace>& subspaces) {
  std::vector<double> sizes;
  sizes.reserve(subspaces.size());
  for (const Subspace& subspace : subspaces) {
    sizes.push_back(subspace.basis ? 1 : static_cast<double>(subspace.indices.size()));
  }
  ranks.reduce(Reduction::sum, sizes.data(), static_cast<int>(sizes.size()));
  const auto empty = std::find(sizes.begin(), sizes.end(), 0);
  require(empty == sizes.end(), "subspace ", empty - sizes.begin(), " has no indices");
}

// A local evaluation costs a whole one, so the index blocks of a colour become one local problem.
std::vector<Part> parts_of(const Objective& whole, const std::vector<Subspace>& subspaces) {
  std::vector<Part> parts;
  for (const auto& members : by_colour(subspaces)) {
    std::vector<Index> indices;
    bool has_indices = false;
    std::string name;
    for (const std::size_t n : members) {
      const Subspace& subspace = subspaces[n];
      name = join_text("subspace ", n);
      if (!subspace.basis) {
        has_indices = true;
        indices.insert(indices.end(), subspace.indices.begin(), subspace.indices.end());
        continue;
      }
      const TransferCallbacks& callbacks = *subspace.basis;
      require(whole.layout() == Layout::flat(callbacks.fine_size), name, " prolongs to ",
              Layout::flat(callbacks.fine_size), ", but the objective has ", whole.layout());
      parts.push_back({name, callbacks.coarse_size,
                       std::make_unique<CallbackTransfer>(whole.context(), callbacks, name)});
    }
    if (!has_indices) continue;
    if (const auto colour = subspaces[members.front()].colour) name = join_text("colour ", *colour);
    parts.push_back(
        {name, static_cast<Index>(indices.size()),
         std::make_unique<IndexTransfer>(whole.context(), whole.layout(), indices, name)});
  }
  return parts;
}

struct LocalProblem {
  LocalProblem(Objective& whole, Part from, const SubspaceObjective::Workspace& work,
               const MinimizeOptions& options)
      : part(std::move(from)),
        objective(whole, *part.transfer, Layout::flat(part.size), false, work),
        minimizer(objective, options),
        correction(zeros_like(objective)) {}

  Part part;
  SubspaceObjective objective;
  Minimizer minimizer;
  Vector<double> correction;
};

class SubspaceCorrection {
 public:
  SubspaceCorrection(Objective& objective, const std::vector<Subspace>& subspaces,
                     const SubspaceOptions& options)
      : objective_(objective),
        options_(options),
        damping_(options.damping.value_or(1.0 / static_cast<double>(by_colour(subspaces).size()))),
        work_(objective),
        gradient_(zeros_like(objective)),
        sum_(zeros_like(objective)) {
    // Differences are taken in the whole space, where the size of x is known.
    MinimizeOptions local = resolved(options.local, objective.has_hessian());
    if (local.hessian != HessianKind::exact && local.method != Method::mlgd) {
      local.hessian = HessianKind::differences;
      with_secants_.emplace(objective, local);
    }
    local.hessian.reset();
    for (Part& part : parts_of(objective, subspaces)) {
      locals_.push_back(std::make_unique<LocalProblem>(with_secants_ ? *with_secants_ : objective,
                                                       std::move(part), work_, local));
    }
  }

  std::vector<LevelReport> describe() const {
    const Context& context = objective_.context();
    std::vector levels{describe_level(objective_.name(), context, objective_.layout())};
    for (const auto& local : locals_) {
      levels.push_back(describe_level(local->part.name, context, local->objective.layout()));
    }
    return levels;
  }

  void solve(Vector<double>& x, Progress& progress) {
    constexpr int kPatience = 30;
    current_ = objective_.evaluate(x, x, gradient_);
    progress.set_reference(current_.gradient_norm);
    Evaluation best = current_;
    for (int idle = 0; progress.record(current_.gradient_norm, current_.value);) {
      if (!sweep(x, progress)) return;
      const bool helped = current_.gradient_norm < 0.99 * best.gradient_norm ||
                          current_.value < best.value - 1e-12 * best.magnitude;
      if (helped) best = current_;
      idle = helped ? 0 : idle + 1;
      if (idle == kPatience) {
        progress.stop(Status::stalled,
                      "corrections no longer help: the subspaces do not span the whole space, or "
                      "the tolerance is below rounding");
        return;
      }
    }
  }

 private:
  // Returns whether the solve goes on.
  bool sweep(Vector<double>& x, Progress& progress) {
    const bool is_parallel = options_.order == CorrectionOrder::parallel;
    Vector<double>& target = is_parallel ? sum_ : x;
    fill(sum_, 0);
    for (std::size_t n = 0; n < locals_.size(); ++n) {
      LocalProblem& local = *locals_[n];
      const Report report = minimize_locally(local, x, progress.tolerance());
      book(report, progress.level(static_cast<int>(n) + 1), progress.level(0));
      if (report.status == Status::unbounded || report.status == Status::non_finite) {
        return progress.stop(report.status, join_text("in ", local.part.name, ", ", report.reason));
      }
      local.part.transfer->prolong(local.correction, work_.in);
      objective_.remove_null_space(work_.in);
      add(1.0, work_.in, 1.0, target, target);
    }
    if (is_parallel) {
      add_damped_sum(x, progress.level(0));
    } else {
      current_ = objective_.evaluate(x, x, gradient_);
    }
    return true;
  }

  Report minimize_locally(LocalProblem& local, const Vector<double>& x, double tolerance) const {
    constexpr int kMaxIterations = 100;
    const double share = 0.01 * local.part.transfer->norm() / static_cast<double>(locals_.size());
    local.objective.centre_on(x);
    fill(local.correction, 0);
    return local.minimizer.minimize(local.correction,
                                    {options_.local_rtol, share * tolerance, kMaxIterations});
  }

  static void book(const Report& local, LevelReport& level, LevelReport& whole) {
    const LevelReport& counts = local.levels.front();
    ++level.visits;
    level.taylor_steps += counts.taylor_steps;
    level.rejected_steps += counts.rejected_steps;
    level.hessian_products += counts.hessian_products;
    level.double_evaluations += counts.double_evaluations;
    level.seconds += local.solve_seconds;
    whole.seconds -= local.solve_seconds;
  }

  // Convexity makes the default damping safe. Halving covers the rest: a larger one, colours that
  // do interact, and objectives that are not convex.
  void add_damped_sum(Vector<double>& x, LevelReport& counts) {
    constexpr int kMaxHalvings = 30;
    const double slope = dot(gradient_, sum_);
    double damping = damping_;
    for (int halvings = 0; halvings < kMaxHalvings; ++halvings, damping /= 2) {
      add(1.0, x, damping, sum_, work_.point);
      const Evaluation trial = objective_.evaluate(work_.point, x, gradient_);
      const double linear_change = damping * slope;
      if (is_finite(trial) && value_change(current_, trial, linear_change, linear_change / 2) <=
                                  0.01 * std::min(linear_change, 0.0)) {
        copy(work_.point, x);
        current_ = trial;
        return;
      }
      ++counts.rejected_steps;
    }
    current_ = objective_.evaluate(x, x, gradient_);
  }

  Objective& objective_;
  SubspaceOptions options_;
  double damping_;
  SubspaceObjective::Workspace work_;
  Vector<double> gradient_, sum_;
  Evaluation current_;
  std::optional<SecantObjective> with_secants_;
  std::vector<std::unique_ptr<LocalProblem>> locals_;
};

}  // namespace

Report minimize_by_subspaces(Objective& objective, const std::vector<Subspace>& subspaces,
                             Vector<double>& x, const SubspaceOptions& options,
                             const Stopping& stopping) {
  const Stopwatch watch;
  const Communicator& ranks = objective.context().ranks();
  return ranks.together([&] {
    validate(options);
    require_the_same_on_all(ranks, subspaces);
    require_indices(ranks, subspaces);
    require(!options.damping || options.order == CorrectionOrder::parallel,
            "damping applies to the parallel order only");
    require_alike("minimize_by_subspaces", objective, x);
    objective.begin_solve(x, false);
    SubspaceCorrection correction(objective, subspaces, options);
    const double setup_seconds = watch.seconds();
    Progress progress(x.context(), stopping, "gradient", correction.describe());
    correction.solve(x, progress);
    x.context().fence();
    return progress.finish(setup_seconds, objective.remark());
  });
}

}  // namespace terrace
