#define SUFFIX neon_u8
#define DOT_PRODUCT 0

#include "neon/byte_vector.h"

#include "byte_body.h"
