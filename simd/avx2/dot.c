#define SUFFIX avx2_dot
#define DOT_PRODUCT 1

#include "avx2/byte_vector.h"

#include "byte_body.h"
