#define SUFFIX avx512_f32
#define REAL_BITS 32

#include "avx512/vector.h"

#include "real_body.h"
