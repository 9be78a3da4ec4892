/* The floating-point register tiles. The engine's checks cover those for bytes, exactly. */
#include "simd/checks.h"

static void check_tile(const mercer_tiles *tiles, const mercer_tile_shape *shape, mercer_type type,
                       size_t rows, size_t vectors, size_t depth) {
    uint64_t seed = rows + depth;
    const size_t cols = vectors * tiles->lanes;
    const bool add = depth % 2;
    const mercer_matrix x = guarded_matrix(rows, depth, 3, type),
                        y = guarded_matrix(depth, cols, 1, type);
    const mercer_matrix sums = guarded_matrix(shape->rows, cols, 5, type);
    fill_uniform(x, &seed, -1, 1);
    fill_uniform(y, &seed, -1, 1);
    fill_uniform(sums, &seed, 2, 2);
    shape->multiply[vectors - 1](&(mercer_tile_work){
        depth, x.data, x.stride, rows, y.data, y.stride, sums.data, sums.stride, add, NULL, NULL});
    for (size_t i = 0; i < rows; i++) {
        for (size_t j = 0; j < cols; j++) {
            long double exact = add ? 2 : 0;
            for (size_t k = 0; k < depth; k++)
                exact += entry_at(x, i, k) * entry_at(y, k, j);
            CHECK(fabsl(entry_at(sums, i, j) - exact) <=
                      (depth + 2) * (long double)mercer_epsilon(type),
                  "tile %zu x %zu, depth %zu, entry %zu, %zu", rows, cols, depth, i, j);
        }
    }
    guarded_matrix_free(x);
    guarded_matrix_free(y);
    guarded_matrix_free(sums);
}

void check_tiles(const mercer_variant *variant, mercer_type precision) {
    static const size_t depths[] = {1, 2, 3, 4, 5, 8, 19};
    const mercer_tiles *const tiles = mercer_reals_of(variant, precision)->tiles;
    for (const mercer_tile_shape *shape = tiles->shapes; shape < tiles->shapes + tiles->shape_count;
         shape++)
        for (size_t rows = 1; rows <= shape->rows; rows++)
            for (size_t vectors = 1; vectors <= shape->vectors; vectors++)
                for (size_t i = 0; i < MERCER_COUNT(depths); i++)
                    check_tile(tiles, shape, precision, rows, vectors, depths[i]);
}
