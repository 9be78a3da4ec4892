#define SUFFIX avx2_u8
#define DOT_PRODUCT 0

#include "avx2/byte_vector.h"

#include "byte_body.h"
