#pragma once

// The steps that every solving command takes. All ranks take them together.

#include <functional>

#include "commands.hpp"
#include "display.hpp"

namespace terrace::app {

/// Throws unless there is room for `bytes` more on this rank, beside the others of its node.
void require_memory_on_ranks(const Context& context, double bytes, const std::string& purpose);

/// The setup is all the time between having the data and having the answer that was not the solve.
Report timed(const Context& context, const RunArguments& arguments,
             const std::function<Report(const Stopping&)>& solve);

/// Prints the report.
ExitStatus conclude(const Context& context, const RunArguments& arguments, const Report& report,
                    Extras extras);

}  // namespace terrace::app
