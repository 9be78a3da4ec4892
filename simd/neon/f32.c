#define SUFFIX neon_f32
#define REAL_BITS 32

#include "neon/vector.h"

#include "real_body.h"
