/* The operations of the vocabulary that follow from the others. */

INLINE vec vzero(void) {
    return vsplat(0);
}

INLINE vec vbroadcast(const void *from) {
    real value;
    memcpy(&value, from, sizeof value);
    return vsplat(value);
}

INLINE vec vindices(void) {
    static const real indices[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return vload(indices);
}

INLINE vec vload_part(const void *from, mercer_type type, size_t count) {
    if (count == LANES)
        return vload_as(from, type);
    if (type == REAL_TYPE)
        return vload_first(from, count);
    vec held[2] = {vzero(), vzero()};
    TYPED(copy_short)(held, from, count * mercer_source_size(type));
    return vload_as(held, type);
}
