/* Integers as files store them, at any alignment. Each compiles to a load and perhaps a swap. */
#ifndef MERCER_IO_BYTES_H
#define MERCER_IO_BYTES_H

#include <stdint.h>

static inline uint32_t mercer_le16(const uint8_t *at) {
    return (uint32_t)at[0] | (uint32_t)at[1] << 8;
}

static inline uint32_t mercer_be16(const uint8_t *at) {
    return (uint32_t)at[0] << 8 | (uint32_t)at[1];
}

static inline uint32_t mercer_le32(const uint8_t *at) {
    return mercer_le16(at) | mercer_le16(at + 2) << 16;
}

static inline uint32_t mercer_be32(const uint8_t *at) {
    return (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | (uint32_t)at[3];
}

static inline uint64_t mercer_le64(const uint8_t *at) {
    return (uint64_t)mercer_le32(at) | (uint64_t)mercer_le32(at + 4) << 32;
}

static inline uint64_t mercer_be64(const uint8_t *at) {
    return (uint64_t)mercer_be32(at) << 32 | (uint64_t)mercer_be32(at + 4);
}

static inline void mercer_put_be32(uint8_t *at, uint32_t value) {
    for (int i = 0; i < 4; i++)
        at[i] = (uint8_t)(value >> (24 - 8 * i));
}

#endif
