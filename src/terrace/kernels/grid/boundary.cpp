#include <terrace/kernels/error.hpp>
#include <terrace/kernels/grid/boundary.hpp>

namespace terrace {

const Face& Boundary::face(int user_axis, int side) const {
  const Face* faces[3][2] = {{&x_low, &x_high}, {&y_low, &y_high}, {&z_low, &z_high}};
  return *faces[user_axis][side];
}

std::string Boundary::face_name(int user_axis, int side) {
  return join_text("xyz"[user_axis], side == 0 ? "_low" : "_high");
}

void Boundary::require_valid(int dimension) const {
  for (int axis = 0; axis < dimension; ++axis) {
    require((face(axis, 0).condition == Condition::periodic) ==
                (face(axis, 1).condition == Condition::periodic),
            "the faces ", face_name(axis, 0), " and ", face_name(axis, 1),
            " must both be periodic, or neither");
  }
}

}  // namespace terrace
