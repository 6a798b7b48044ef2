// Thirteen Gaussian peaks on a level, for Ceres' TinySolver, which is its path for small dense
// problems. The Jacobian is worked by hand, and Eigen vectorises the exponentials.

#include <ceres/tiny_solver.h>

constexpr int kParameters = 40;
using Column = Eigen::Map<Eigen::ArrayXd>;

struct Peaks {
  using Scalar = double;
  enum { NUM_RESIDUALS = Eigen::Dynamic, NUM_PARAMETERS = kParameters };

  Column x, y;
  mutable Eigen::ArrayXd z, bell;

  int NumResiduals() const { return x.size(); }

  bool operator()(const double* p, double* residuals, double* jacobian) const {
    auto slope = [&](int k) { return Column(jacobian + k * x.size(), x.size()); };
    Column miss(residuals, x.size());
    miss = p[kParameters - 1] - y;
    for (int k = 0; k + 1 < kParameters; k += 3) {
      z = (x - p[k + 1]) * (1 / p[k + 2]);
      // The floor keeps slow subnormal numbers out of the normal matrix.
      bell = (-z.square()).max(-300.0).exp();
      miss += p[k] * bell;
      if (jacobian) {
        slope(k) = bell;
        slope(k + 1) = bell * z * (2 * p[k] / p[k + 2]);
        slope(k + 2) = slope(k + 1) * z;
      }
    }
    if (jacobian) slope(kParameters - 1) = 1;
    return true;
  }
};

extern "C" void fit_peaks(double* p, double* x, double* y, int rows) {
  using Point = Eigen::Matrix<double, kParameters, 1>;
  Point point = Point::Map(p);
  ceres::TinySolver<Peaks>().Solve(Peaks{Column(x, rows), Column(y, rows)}, &point);
  Point::Map(p) = point;
}
