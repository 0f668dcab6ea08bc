#include <terrace/io/matrix_file.hpp>
#include <terrace/kernels/vector_ops.hpp>
#include <terrace/solvers/progress.hpp>

#include "matrix_solvers.hpp"

namespace terrace::app {
namespace {

template <class Reader>
std::string shaped(const std::string& path, const Reader& reader) {
  return join_text(path, " is ", reader.rows(), " x ", reader.columns());
}

// The files of a system. All their shapes are checked before the first is read.
class SystemFiles {
 public:
  SystemFiles(const Context& context, const MatrixArguments& arguments)
      : context_(context),
        block_size_(arguments.options.levels.block_size.value_or(1)),
        matrix_(context, arguments.matrix) {
    const Index n = matrix_.rows();
    const std::string matrix = shaped(arguments.matrix, matrix_);
    require(n == matrix_.columns(), matrix, ", but the matrix of a system must be square");
    require(n > 0, matrix, ", so there is nothing to solve");
    // The offsets, b, x, and the least that a Krylov method and its preconditioner keep.
    constexpr double kBytesPerRow = 80;
    require_memory_on_ranks(context, kBytesPerRow * static_cast<double>(n) / context.ranks().size(),
                            join_text("the ", n, " unknowns of ", arguments.matrix));

    if (arguments.rhs) {
      const ColumnsReader& rhs = rhs_.emplace(context, *arguments.rhs);
      require(rhs.rows() * rhs.columns() == n && (rhs.rows() == 1 || rhs.columns() == 1),
              shaped(*arguments.rhs, rhs), ", but ", matrix, ": --rhs must be ", n, " x 1 or 1 x ",
              n);
    }
    if (arguments.near_null_space) {
      const ColumnsReader& modes = near_null_space_.emplace(context, *arguments.near_null_space);
      require(modes.rows() == n, shaped(*arguments.near_null_space, modes), ", but ", matrix,
              ": --near-null-space needs ", n, " rows, and a column per vector");
    }
    if (arguments.gradient) {
      const MatrixReader& gradient = gradient_.emplace(context, *arguments.gradient);
      require(gradient.rows() == n, shaped(*arguments.gradient, gradient), ", but ", matrix,
              ": --gradient needs a row for each of the ", n, " edges, and a column per node");
    }
    if (arguments.coordinates) open_coordinates(arguments, matrix);
  }

  MatrixSystem read() {
    const Communicator& ranks = context_.ranks();
    const Ownership rows = even_rows(ranks, matrix_.rows(), block_size_);
    MatrixSystem system{matrix_.read(rows, rows), right_hand_side(rows), {}};
    if (near_null_space_) system.hints.near_null_space = near_null_space_->read(rows);
    if (!coordinates_) return system;
    const Ownership nodes =
        gradient_
            ? even_rows(ranks, gradient_->columns())
            : Ownership(ranks, rows.size() / static_cast<int>(rows.total() / coordinates_->rows()));
    if (gradient_) system.hints.gradient = gradient_->read(rows, nodes);
    system.hints.coordinates = coordinates_->read(nodes);
    return system;
  }

 private:
  void open_coordinates(const MatrixArguments& arguments, const std::string& matrix) {
    const ColumnsReader& nodes = coordinates_.emplace(context_, *arguments.coordinates);
    const std::string coordinates = shaped(*arguments.coordinates, nodes);
    require(nodes.columns() <= 3, coordinates,
            ", but --coordinates needs a row per node, and 1, 2 or 3 columns");
    if (gradient_) {
      require(nodes.rows() == gradient_->columns(), coordinates, ", but ",
              shaped(*arguments.gradient, *gradient_),
              ": --coordinates needs a row for each column of the gradient");
      return;
    }
    const Index n = matrix_.rows();
    require(nodes.rows() == n || nodes.rows() * nodes.columns() == n, coordinates, ", but ", matrix,
            ": --coordinates needs a row per node, with one unknown or one per axis at each; "
            "leave out nodes that have none");
  }

  Vector<double> right_hand_side(const Ownership& rows) {
    if (rhs_) return rhs_->read_vector(rows);
    Vector<double> ones(context_, Layout::flat(rows.size()));
    fill(ones, 1);
    return ones;
  }

  Context context_;
  int block_size_;
  MatrixReader matrix_;
  std::optional<MatrixReader> gradient_;
  std::optional<ColumnsReader> rhs_, near_null_space_, coordinates_;
};

}  // namespace

ExitStatus solve_matrix(const Context& context, const MatrixArguments& arguments) {
  require_solver(arguments);
  if (arguments.out) require_columns_file(context.ranks(), *arguments.out);
  const Stopwatch reading;
  const MatrixSystem system = SystemFiles(context, arguments).read();
  Extras extras;
  extras.read_seconds = reading.seconds();
  const MatrixSolution solution = solve_system(arguments, system);
  extras.method = solution.method;
  if (arguments.out) write_columns(*arguments.out, solution.x);
  return conclude(context, arguments, solution.report, extras);
}

}  // namespace terrace::app
