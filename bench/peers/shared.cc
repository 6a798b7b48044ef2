// Groups that share some parameters, for Ceres with its Schur solver. Each group is one residual
// block with a Jacobian worked by hand, which is the fastest way to give Ceres such a problem.

#include <ceres/ceres.h>

#include <cmath>

// v*x/(k + x), where k is shared.
struct Saturation {
  static constexpr int kOwn = 1, kShared = 1;

  static double Row(double x, const double* own, const double* shared, double* by_own,
                    double* by_shared) {
    const double inverse = 1 / (shared[0] + x);
    by_own[0] = x * inverse;
    by_shared[0] = -own[0] * by_own[0] * inverse;
    return own[0] * by_own[0];
  }
};

// a*exp(-x/t) + c, where c is shared.
struct Decay {
  static constexpr int kOwn = 2, kShared = 1;

  static double Row(double x, const double* own, const double* shared, double* by_own,
                    double* by_shared) {
    by_own[0] = std::exp(-x / own[1]);
    by_own[1] = own[0] * by_own[0] * x / (own[1] * own[1]);
    by_shared[0] = 1;
    return own[0] * by_own[0] + shared[0];
  }
};

template <class Model>
struct Group : ceres::SizedCostFunction<ceres::DYNAMIC, Model::kOwn, Model::kShared> {
  const double *x, *y;

  Group(const double* x, const double* y, int rows) : x(x), y(y) { this->set_num_residuals(rows); }

  bool Evaluate(const double* const* p, double* residuals, double** slopes) const override {
    double unused[Model::kOwn + Model::kShared];
    for (int row = 0; row < this->num_residuals(); row++) {
      double* own = slopes ? slopes[0] + row * Model::kOwn : unused;
      double* shared = slopes ? slopes[1] + row * Model::kShared : unused + Model::kOwn;
      residuals[row] = Model::Row(x[row], p[0], p[1], own, shared) - y[row];
    }
    return true;
  }
};

// `p` has each group's own parameters in turn, and then the shared ones. Returns the sum of squares.
template <class Model>
double Fit(double* p, const double* x, const double* y, int groups, int rows, int threads,
           double tolerance) {
  FLAGS_minloglevel = 2;  // a rejected step would be logged at length
  ceres::Problem::Options checks;
  checks.disable_all_safety_checks = true;
  ceres::Problem problem(checks);
  ceres::Solver::Options options;
  options.linear_solver_ordering = std::make_shared<ceres::ParameterBlockOrdering>();
  double* shared = p + groups * Model::kOwn;
  for (int group = 0; group < groups; group++) {
    double* own = p + group * Model::kOwn;
    auto* block = new Group<Model>(x + group * rows, y + group * rows, rows);
    problem.AddResidualBlock(block, nullptr, own, shared);
    options.linear_solver_ordering->AddElementToGroup(own, 0);
  }
  options.linear_solver_ordering->AddElementToGroup(shared, 1);
  options.linear_solver_type = ceres::DENSE_SCHUR;
  options.logging_type = ceres::SILENT;
  options.function_tolerance = tolerance;
  options.num_threads = threads;
  ceres::Solver::Summary summary;
  ceres::Solve(options, &problem, &summary);
  return 2 * summary.final_cost;
}

extern "C" double fit_shared(int model, double* p, const double* x, const double* y, int groups,
                             int rows, int threads, double tolerance) {
  return (model == 0 ? Fit<Saturation> : Fit<Decay>)(p, x, y, groups, rows, threads, tolerance);
}
