#pragma once

#include <string>
#include <vector>

namespace terrace::bench {

struct ProcessResult {
  std::string output;
  int status = -1;  ///< unless it exited by itself
  double peak_bytes = 0;
};

/// Runs a program found on PATH to its end, and collects its standard output.
ProcessResult run_process(std::vector<std::string> words);

}  // namespace terrace::bench
