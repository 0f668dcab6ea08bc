#pragma once

namespace terrace {

/// What one rank has spent on communication.
struct Traffic {
  long exchanges = 0;  ///< rounds of messages between neighbours
  long messages = 0;   ///< sent in those rounds
  long bytes = 0;
  long reductions = 0;
  double halo_seconds = 0;  ///< packing, waiting and unpacking
  double reduction_seconds = 0;

  void add(const Traffic& other, int sign = 1) {
    exchanges += sign * other.exchanges;
    messages += sign * other.messages;
    bytes += sign * other.bytes;
    reductions += sign * other.reductions;
    halo_seconds += sign * other.halo_seconds;
    reduction_seconds += sign * other.reduction_seconds;
  }
};

}  // namespace terrace
