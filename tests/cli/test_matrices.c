/* mercer gram and mercer eigen, and plain kernel PCA. */
#include "cli/program.h"

#include <string.h>

PROGRAM_SUITE(matrices);

#define VALUES(...) ((const double[]){__VA_ARGS__})

Test(matrices, polynomial_gram_and_its_centred_eigenvalues) {
    write_text("x.csv", "1,0\n0,1\n1,1\n");
    succeeds("mercer gram x.csv -o k.npy --kernel poly --degree 2 --coef0 1 --json");
    assert_json();
    assert_matrix("k.npy", 3, 3, VALUES(4, 1, 4, 1, 4, 4, 4, 4, 9), 0);
    succeeds("mercer fit x.csv -o m --kernel poly --degree 2 --coef0 1 --normalize none --json");
    assert_json();
    assert_json_list("values", 2, VALUES(3, 7.0 / 3), 1e-12);
}

Test(matrices, bytes_count_at_face_value_against_a_second_matrix) {
    write_npy("x.npy", "|u1", "2, 2", (const uint8_t[]){200, 1, 0, 3}, 4);
    write_text("y.csv", "1,0.5\n");
    succeeds("mercer gram x.npy y.csv -o k.csv --kernel linear --precision f32; cat k.csv");
    cr_assert_str_eq(printed, "200.5\n1.5\n");
    write_text("y.csv", "1,2,3\n");
    refused(1, "y.csv have 3", "mercer gram x.npy y.csv -o k.npy");
}

Test(matrices, gaussian_of_far_points_in_f32) {
    write_npy("x.npy", "<f4", "3, 1", (const float[]){30000, 30002, -60002}, 12);
    succeeds("mercer gram x.npy -o k.npy --kernel rbf --gamma 0.25 --precision f32");
    assert_matrix("k.npy", 3, 3, VALUES(1, exp(-1), 0, exp(-1), 1, 0, 0, 0, 1), 1e-5);
    cr_assert_null(strstr(complained, "warning"));
}

Test(matrices, the_printed_sigma_repeats_the_matrix) {
    write_text("x.csv", "0\n128\n255\n");
    succeeds("mercer gram x.csv -o k.npy --json");
    succeeds("mercer gram x.csv -o again.npy --sigma %.17g; cmp k.npy again.npy",
             json_number("sigma", 0));
}

Test(matrices, a_kernel_that_gives_the_identity_gets_a_warning) {
    write_text("x.csv", "0\n128\n255\n");
    succeeds("mercer gram x.csv -o k.npy --gamma 1");
    assert_holds(complained, "identity");
    succeeds("mercer fit x.csv -o m --gamma 1");
    assert_holds(complained, "identity");
}

Test(matrices, failures_name_their_cause_and_keep_the_old_output) {
    write_text("x.csv", "200,200,200\n250,250,250\n");
    write_text("k.npy", "precious");
    refused(1, "f64", "mercer gram x.csv -o k.npy --kernel poly --degree 10 --precision f32");
    refused(1, "absent.csv", "mercer gram absent.csv -o k.npy");
    write_npy("nan.npy", "<f8", "2, 1", VALUES(1, NAN), 16);
    refused(1, "NaN", "mercer gram nan.npy -o k.npy");
    succeeds("cat k.npy");
    cr_assert_str_eq(printed, "precious");
}

Test(matrices, a_result_past_the_budget_is_refused_with_its_size) {
    static const uint8_t zeros[60000];
    write_npy("x.npy", "|u1", "60000, 1", zeros, sizeof zeros);
    refused(1, "26.8 GiB", "mercer gram x.npy -o k.npy --memory 1G");
    assert_holds(complained, "--precision f32");
}

Test(matrices, every_solver_gives_the_same_pairs) {
    static const char *const solvers[] = {"auto", "lanczos", "jacobi", "dense"};
    const double unit = 1 / sqrt(5);
    write_text("a.txt", "5 2\n2 2\n");
    for (size_t i = 0; i < MERCER_COUNT(solvers); i++) {
        succeeds("mercer eigen a.txt --solver %s --vectors v.npy --residuals --json", solvers[i]);
        assert_json();
        assert_json_list("values", 2, VALUES(6, 1), 1e-12);
        assert_json_list("residuals", 2, VALUES(0, 0), 1e-12);
        assert_matrix("v.npy", 2, 2, VALUES(2 * unit, -unit, unit, 2 * unit), 1e-12);
    }
}

Test(matrices, eigen_follows_the_precision_of_the_file) {
    write_npy("a.npy", "<f4", "2, 2", (const float[]){3, 0, 0, -10}, 16);
    succeeds("mercer eigen a.npy -k 1 --vectors v.npy; grep -aq '<f4' v.npy");
    cr_assert_str_eq(printed, "3\n");
    write_npy("a.npy", "|u1", "2, 2", (const uint8_t[]){2, 0, 0, 200}, 4);
    succeeds("mercer eigen a.npy --vectors v.npy; grep -aq '<f8' v.npy");
    cr_assert_str_eq(printed, "200\n2\n");
}

Test(matrices, eigen_refuses_what_is_not_symmetric) {
    write_text("a.csv", "1,2,3\n4,5,6\n");
    refused(1, "not square", "mercer eigen a.csv");
    write_text("a.csv", "1,2\n3,4\n");
    refused(1, "symmetric", "mercer eigen a.csv");
}

Test(matrices, lanczos_cut_short_fails_with_its_residuals) {
    enum { N = 200 };
    static double a[N][N];
    for (size_t i = 0; i < N; i++) {
        a[i][i] = 2;
        if (i)
            a[i][i - 1] = a[i - 1][i] = -1;
    }
    write_npy("a.npy", "<f8", "200, 200", a, sizeof a);
    exits(1, "mercer eigen a.npy -k 2 --solver lanczos --block 4 --max-passes 5 --json");
    assert_json();
    assert_holds(complained, "not converged");
    assert_holds(printed, "\"residuals\": [0.");
    succeeds("mercer eigen a.npy -k 2 --solver lanczos --json");
    assert_json_list("values", 2, VALUES(2 + 2 * cos(M_PI / 201), 2 + 2 * cos(2 * M_PI / 201)),
                     1e-9);
}

Test(matrices, a_dimension_above_the_rank_is_lowered_and_reported) {
    write_text("x.csv", "0,0\n3,4\n9,12\n");
    succeeds("mercer fit x.csv -o m --kernel linear --dim 3 --json");
    assert_holds(complained, "lowered to 1");
    assert_json_list("values", 1, VALUES(350.0 / 3), 1e-10);
    succeeds("mercer transform m x.csv -o f.npy --json");
    assert_json();
    assert_matrix("f.npy", 3, 1, VALUES(-20.0 / 3, -5.0 / 3, 25.0 / 3), 1e-10);
    refused(1, "label", "mercer predict m x.csv");
}

Test(matrices, reconstruction_restores_the_mean) {
    write_text("x.csv", "100,7\n104,7\n");
    succeeds("mercer fit x.csv -o m --method pca --dim 1; mercer reconstruct m x.csv -o r.npy");
    assert_matrix("r.npy", 2, 2, VALUES(100, 7, 104, 7), 1e-10);
    refused(2, ".npy", "mercer reconstruct m x.csv -o r.png");
    refused(1, "plain rows", "mercer show m -o s.png");
}

Test(matrices, data_that_supports_no_component_is_an_error) {
    write_text("x.csv", "0\n1\n");
    refused(1, "positive",
            "mercer fit x.csv -o m --kernel poly --degree 2 --coef0 -1 --normalize none");
    write_text("x.csv", "0.1,0.7\n0.1,0.7\n0.1,0.7\n");
    refused(1, "vary", "mercer fit x.csv -o m");
}
