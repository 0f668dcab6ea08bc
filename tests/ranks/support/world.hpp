#pragma once

// Every rank runs every test. Use EXPECT rather than ASSERT: a rank that returns early leaves the
// others waiting.

#include <terrace/kernels/ranks/mpi.hpp>

namespace terrace::test {

/// All ranks, in reverse, so that code which assumes MPI_COMM_WORLD fails. Small levels stay
/// spread, as large ones would by default.
Communicator world(const RankOptions& options = {std::nullopt, 8});

}  // namespace terrace::test
