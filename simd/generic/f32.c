#define SUFFIX generic_f32
#define REAL_BITS 32

#include "generic/vector.h"

#include "real_body.h"
