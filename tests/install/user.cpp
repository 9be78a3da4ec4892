// A C++ program that links with the installed library.
#include <mercer.h>

#include <cstdio>
#include <vector>

int main() {
    const std::vector<double> matrix = {8.0 / 3, 1.0 / 3, 1.0 / 3, 8.0 / 3};
    std::vector<double> values(2);
    mercer_eigenpairs pairs = {};
    pairs.k = values.size();
    pairs.values = values.data();
    if (mercer_eigen(nullptr, nullptr, {matrix.data(), 2, 2, 0, MERCER_F64}, &pairs) != MERCER_OK)
        return 1;
    std::printf("eigenvalues %.4f %.4f\n", values[0], values[1]);
}
