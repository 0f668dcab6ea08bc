#pragma once

// The steps that every solving command takes.

#include <functional>

#include "commands.hpp"
#include "display.hpp"

namespace terrace::app {

/// The setup is all the time between having the data and having the answer that was not the solve.
Report timed(const RunArguments& arguments, const std::function<Report(const Stopping&)>& solve);

/// Prints the report.
ExitStatus conclude(const RunArguments& arguments, const Report& report, const Extras& extras);

}  // namespace terrace::app
