#define SUFFIX generic_f64
#define REAL_BITS 64

#include "generic/vector.h"

#include "real_body.h"
