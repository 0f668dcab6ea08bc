#pragma once

namespace terrace {

/// Starts MPI and hypre unless they run already, and then ends MPI at exit. The first use of hypre
/// does this too; call it earlier to keep it out of a timing.
void start_hypre();

}  // namespace terrace
