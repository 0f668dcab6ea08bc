#pragma once

#include <nlohmann/json.hpp>
#include <terrace/solvers/report.hpp>

namespace terrace {

/// A report with its history and levels. The norm's key is `relative_gradient` where there is an
/// objective, and `relative_residual` otherwise. NaN and infinity become null.
nlohmann::ordered_json report_json(const Report& report);

}  // namespace terrace
