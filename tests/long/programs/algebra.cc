// Eigen's parallel algorithms, each checked against another way to the same result.
#include <cstdio>

#if __has_include(<Eigen/Dense>)
#include <Eigen/Dense>
#include <Eigen/Sparse>

int main() {
    const int size = 160, unknowns = 8000;
    const Eigen::MatrixXd a = Eigen::MatrixXd::Random(size, size);
    const Eigen::MatrixXd b = Eigen::MatrixXd::Random(size, size);
    const Eigen::MatrixXd product = a * b;
    std::printf("product %d\n", product.col(7).isApprox(a * b.col(7)));
    std::printf("solution %d\n", a.partialPivLu().solve(product).isApprox(b, 1e-8));

    Eigen::SparseMatrix<double, Eigen::RowMajor> band(unknowns, unknowns);
    band.reserve(Eigen::VectorXi::Constant(unknowns, 3));
    for (int row = 0; row < unknowns; row++)
        for (int column = std::max(row - 1, 0); column < std::min(row + 2, unknowns); column++)
            band.insert(row, column) = row == column ? 10 : -1;
    const Eigen::VectorXd wanted = Eigen::VectorXd::Random(unknowns), given = band * wanted;
    const Eigen::ConjugateGradient<decltype(band), Eigen::Lower | Eigen::Upper> solver(band);
    const Eigen::VectorXd found = solver.solve(given);
    std::printf("iteration %d\n", found.isApprox(wanted, 1e-8));
}
#endif
