#define SUFFIX neon_f64
#define REAL_BITS 64

#include "neon/vector.h"

#include "real_body.h"
