#define SUFFIX avx512_u8
#define DOT_PRODUCT 0

#include "avx512/byte_vector.h"

#include "byte_body.h"
