#pragma once

#include <terrace/io/checkpoint_file.hpp>

#include "commands.hpp"

namespace terrace::app {

/// What --checkpoint, --checkpoint-every and --resume ask for.
CheckpointOptions checkpoint_options(const GridArguments& common,
                                     const MinimizeArguments& arguments);

/// From now on, SIGTERM and SIGUSR1 end a solve after its iteration. Batch systems send them ahead
/// of a time limit.
void stop_on_signals(Stopping& stopping);

}  // namespace terrace::app
