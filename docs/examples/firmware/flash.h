/* The constant data of the examples. A product would take its probes and frames from a camera. */
#ifndef FLASH_H
#define FLASH_H

#include <stddef.h>
#include <stdint.h>

enum { WIDTH = 23, HEIGHT = 28, PIXELS = WIDTH * HEIGHT, FRAME_WIDTH = 54, FRAME_HEIGHT = 64 };

/* From `mercer export`. */
extern const unsigned char people_model[];
extern const size_t people_model_size;

extern const uint8_t training_images[][PIXELS];
extern const char *const training_labels[];
extern const size_t training_count;

extern const uint8_t probe_images[][PIXELS];
extern const size_t probe_count;

extern const uint8_t frame_images[][FRAME_HEIGHT * FRAME_WIDTH];
extern const size_t frame_count;

#endif
