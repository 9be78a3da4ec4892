#define SUFFIX avx2_f32
#define REAL_BITS 32

#include "avx2/vector.h"

#include "real_body.h"
