#include "checkpointing.hpp"

#include <fmt/core.h>

#include <atomic>
#include <csignal>

namespace terrace::app {
namespace {

std::atomic<bool> is_asked_to_stop{false};

void set_interval(const std::string& text, CheckpointOptions& options) {
  const bool in_seconds = !text.empty() && text.back() == 's';
  options.every_seconds =
      in_seconds ? Range<double>{0}.parse(text.substr(0, text.size() - 1)) : std::nullopt;
  options.every_iterations = in_seconds ? std::nullopt : Range<int>{1}.parse(text);
  require(options.every_seconds >= 0 || options.every_iterations >= 1,
          "--checkpoint-every takes iterations, such as 10, or seconds, such as 600s, not '", text,
          "'");
}

// A file may have moved between two runs.
std::string describe_bound(const char* side, const std::optional<std::string>& text) {
  if (!text) return {};
  const std::optional<double> number = Range<double>{0}.parse(*text);
  return number ? fmt::format(" --{} {}", side, *number) : fmt::format(" --{} FILE", side);
}

bool is_same_file(const std::filesystem::path& a, const std::filesystem::path& b) {
  const auto whole = [](const std::filesystem::path& path) {
    return weakly_canonical(std::filesystem::current_path() / path);
  };
  return whole(a) == whole(b);
}

}  // namespace

CheckpointOptions checkpoint_options(const GridArguments& common,
                                     const MinimizeArguments& arguments) {
  CheckpointOptions options;
  options.write_to = arguments.checkpoint;
  options.resume_from = arguments.resume;
  if (arguments.checkpoint_every) set_interval(*arguments.checkpoint_every, options);
  options.problem = arguments.problem + describe_bound("lower", arguments.lower) +
                    describe_bound("upper", arguments.upper);
  for (const auto& other : {common.out, arguments.start, arguments.lower, arguments.upper}) {
    require(!other || !arguments.checkpoint || !is_same_file(*other, *arguments.checkpoint),
            "--checkpoint needs a file of its own, not ", other.value_or(""));
  }
  return options;
}

void stop_on_signals(Stopping& stopping) {
  for (const int signal : {SIGTERM, SIGUSR1}) {
    std::signal(signal, [](int /*signal*/) { is_asked_to_stop = true; });
  }
  stopping.monitor = [show = stopping.monitor](const Iterate& iterate) {
    return (!show || show(iterate)) && !is_asked_to_stop;
  };
}

}  // namespace terrace::app
