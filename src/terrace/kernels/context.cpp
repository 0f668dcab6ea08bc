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
  State(const ExecutionSpace& space, Traversal traversal)
      : space(space), traversal(traversal), pipeline(kRunsOnHost ? space.concurrency() : 1) {}

  ExecutionSpace space;
  Traversal traversal;
  detail::Pipeline pipeline;
  long reductions = 0;
};

Context::Context() : Context(default_space()) {}

Context::Context(const ExecutionSpace& space, Traversal traversal)
    : state_(std::make_shared<State>(space, traversal)) {
  require(kRunsOnHost || traversal == Traversal::points, "the row traversal needs a CPU back end");
}

const ExecutionSpace& Context::space() const { return state_->space; }
Traversal Context::traversal() const { return state_->traversal; }
detail::Pipeline& Context::pipeline() const { return state_->pipeline; }
long Context::reductions() const { return state_->reductions; }

void Context::flush() const { state_->pipeline.flush(*this); }

void Context::fence() const {
  flush();
  state_->space.fence();
}

void Context::combine(Reduction /*reduction*/, double* /*values*/, int /*count*/) const {
  ++state_->reductions;
}

Batch::Batch(const Context& context)
    : context_(context),
      exceptions_at_start_(std::uncaught_exceptions()),
      kernels_at_start_(context.pipeline().submitted()) {
  context_.pipeline().open_batch();
}

Batch::~Batch() {
  // Unwinding may already have destroyed what the held kernels point to.
  if (std::uncaught_exceptions() > exceptions_at_start_) {
    context_.pipeline().discard_since(kernels_at_start_);
  }
  context_.pipeline().close_batch(context_);
}

}  // namespace terrace
