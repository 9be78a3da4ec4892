#define SUFFIX neon_dot
#define DOT_PRODUCT 1

#include "neon/byte_vector.h"

#include "byte_body.h"
