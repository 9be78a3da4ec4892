#define SUFFIX avx512_dot
#define DOT_PRODUCT 1

#include "avx512/byte_vector.h"

#include "byte_body.h"
