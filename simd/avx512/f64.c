#define SUFFIX avx512_f64
#define REAL_BITS 64

#include "avx512/vector.h"

#include "real_body.h"
