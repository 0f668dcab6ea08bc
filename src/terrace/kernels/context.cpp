#include <algorithm>
#include <exception>
#include <terrace/kernels/context.hpp>
#include <terrace/kernels/error.hpp>
#include <terrace/kernels/traversal/pipeline.hpp>

namespace terrace {
namespace {

ExecutionSpace default_space() {
  require(Kokkos::is_initialized(), "initialize Kokkos before creating a terrace::Context");
  return {};
}

}  // namespace

struct Context::State {
  struct Partial {
    Reduction reduction;
    double* values;
    int count;
  };

  Communicator ranks;
  ExecutionSpace space;
  Traversal traversal;
  /// Shared with the local Context, so that their kernels stay in order.
  std::shared_ptr<detail::Pipeline> pipeline;
  std::shared_ptr<State> local{};
  std::vector<Partial> partials{};
  std::vector<double> joined{};
  int partial_sum_scopes = 0;

  void combine(Reduction reduction) {
    joined.clear();
    for (const Partial& partial : partials) {
      if (partial.reduction != reduction) continue;
      joined.insert(joined.end(), partial.values, partial.values + partial.count);
    }
    if (joined.empty()) return;
    ranks.reduce(reduction, joined.data(), static_cast<int>(joined.size()));
    const double* next = joined.data();
    for (const Partial& partial : partials) {
      if (partial.reduction != reduction) continue;
      std::copy_n(next, partial.count, partial.values);
      next += partial.count;
    }
  }
};

Context::Context() : Context(default_space()) {}

Context::Context(const ExecutionSpace& space, Traversal traversal)
    : Context(Communicator(), space, traversal) {}

Context::Context(const Communicator& ranks) : Context(ranks, default_space()) {}

Context::Context(const Communicator& ranks, const ExecutionSpace& space, Traversal traversal)
    : state_(std::make_shared<State>(
          State{ranks, space, traversal,
                std::make_shared<detail::Pipeline>(kRunsOnHost ? space.concurrency() : 1)})) {
  require(kRunsOnHost || traversal == Traversal::points, "the row traversal needs a CPU back end");
  if (ranks.is_alone()) return;
  state_->local =
      std::make_shared<State>(State{Communicator(), space, traversal, state_->pipeline});
}

const ExecutionSpace& Context::space() const { return state_->space; }
Traversal Context::traversal() const { return state_->traversal; }
const Communicator& Context::ranks() const { return state_->ranks; }
detail::Pipeline& Context::pipeline() const { return *state_->pipeline; }

Context Context::local() const {
  Context local = *this;
  if (state_->local) local.state_ = state_->local;
  return local;
}

void Context::flush() const { pipeline().flush(*this); }

void Context::fence() const {
  flush();
  state_->space.fence();
}

void Context::combine_later(Reduction reduction, double* values, int count) const {
  if (reduction == Reduction::sum && state_->partial_sum_scopes > 0) return;
  state_->partials.push_back({reduction, values, count});
}

void Context::settle() const {
  try {
    flush();
    state_->combine(Reduction::sum);
    state_->combine(Reduction::maximum);
  } catch (...) {
    state_->partials.clear();
    throw;
  }
  state_->partials.clear();
}

Context::PartialSums::PartialSums(const Context& context) : context_(context) {
  ++context_.state_->partial_sum_scopes;
}

Context::PartialSums::~PartialSums() { --context_.state_->partial_sum_scopes; }

Batch::Batch(const Context& context, bool is_wanted)
    : context_(context),
      is_open_(is_wanted),
      exceptions_at_start_(std::uncaught_exceptions()),
      kernels_at_start_(context.pipeline().submitted()) {
  if (is_open_) context_.pipeline().open_batch();
}

Batch::~Batch() noexcept(false) {
  if (!is_open_) return;
  detail::Pipeline& pipeline = context_.pipeline();
  // Unwinding may already have destroyed what the held kernels point to, and the other ranks may
  // have left the exchanges that they wait for.
  if (std::uncaught_exceptions() > exceptions_at_start_) {
    context_.ranks().is_alone() ? pipeline.discard_since(kernels_at_start_) : pipeline.discard();
    context_.state_->partials.clear();
  }
  if (pipeline.close_batch()) context_.settle();
}

}  // namespace terrace
