#include "process.hpp"

#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <system_error>

namespace terrace::bench {

ProcessResult run_process(std::vector<std::string> words) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  // A child's peak memory starts from its parent's, which this resets.
  std::ofstream("/proc/self/clear_refs") << "5";

  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);

  ProcessResult result;
  std::array<char, 4096> buffer{};
  for (ssize_t count = 0; (count = read(ends[0], buffer.data(), buffer.size())) > 0;) {
    result.output.append(buffer.data(), count);
  }
  close(ends[0]);
  if (error != 0) throw std::system_error(error, std::generic_category(), words[0]);
  rusage usage{};
  int status = 0;
  wait4(child, &status, 0, &usage);
  if (WIFEXITED(status)) result.status = WEXITSTATUS(status);
  result.peak_bytes = 1024 * static_cast<double>(usage.ru_maxrss);
  return result;
}

}  // namespace terrace::bench
