#pragma once

#include <sstream>
#include <stdexcept>

namespace terrace {

/// Thrown on misuse and bad input. Failing to converge is a Status, not an Error.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Parts>
std::string join_text(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

template <class... Parts>
void require(bool condition, const Parts&... message) {
  if (!condition) throw Error(join_text(message...));
}

}  // namespace terrace
