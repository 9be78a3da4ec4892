/* The coefficients of q in exp_body.h, constant term first. */
#ifndef MERCER_SIMD_EXP_CONSTANTS_H
#define MERCER_SIMD_EXP_CONSTANTS_H

#define MERCER_EXP_SERIES_F32                                                                      \
    0x1p-1F, 0x1.5554dcp-3F, 0x1.5554eap-5F, 0x1.120b7p-7F, 0x1.6d4326p-10F

#define MERCER_EXP_SERIES_F64                                                                      \
    0x1.0000000000001p-1, 0x1.5555555555557p-3, 0x1.5555555553d63p-5, 0x1.11111111100dcp-7,        \
        0x1.6c16c1788b9a4p-10, 0x1.a01a01abe7b65p-13, 0x1.a019b90e3c799p-16,                       \
        0x1.71de023288d0bp-19, 0x1.289184013c6bbp-22, 0x1.af4de76a90952p-26

#endif
