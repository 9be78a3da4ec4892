#define SUFFIX avx2_f64
#define REAL_BITS 64

#include "avx2/vector.h"

#include "real_body.h"
