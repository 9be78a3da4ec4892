/* A synthetic image set: shaded objects on a turntable. */
#ifndef MERCER_CLI_DEMO_IMAGES_H
#define MERCER_CLI_DEMO_IMAGES_H

#include <stddef.h>
#include <stdint.h>

enum { DEMO_OBJECTS = 12, DEMO_VIEWS = 24, DEMO_SIDE = 48, DEMO_PIXELS = DEMO_SIDE * DEMO_SIDE };

/* Draws one view into DEMO_PIXELS bytes. Any run of consecutive views is spread round the turn. */
void demo_draw(size_t object, size_t view, uint8_t *pixels);

#endif
