/* Each object is a seeded cluster of banded spheres, lit by one lamp and seen from the side. */
#include "cli/demo_images.h"

#include "core/numbers.h"

enum { SPHERES = 7 };

typedef struct {
    double x, y, z, radius; /* the picture spans -1 to 1, and z points at the camera */
    double albedo, bands;
} sphere;

static double between(uint64_t *state, double low, double high) {
    return low + (high - low) * (double)mercer_random_unit(state);
}

/* The first sphere is a body on the axis, and the others are knobs on it. */
static void place_spheres(size_t object, double turn, sphere *spheres) {
    uint64_t state = object;
    for (size_t i = 0; i < SPHERES; i++) {
        const double reach = i ? between(&state, 0.35, 0.62) : 0;
        const double bearing = turn + between(&state, 0, 2 * M_PI);
        const double elevation = between(&state, -1.2, 1.2);
        spheres[i].x = reach * cos(elevation) * cos(bearing);
        spheres[i].y = reach * sin(elevation);
        spheres[i].z = reach * cos(elevation) * sin(bearing);
        spheres[i].radius = i ? between(&state, 0.18, 0.32) : between(&state, 0.42, 0.5);
        spheres[i].albedo = between(&state, 0.55, 1);
        spheres[i].bands = between(&state, 0, 9);
    }
}

/* Lambert's law at the front of the nearest sphere over (x, y), or 0 for the background. */
static double brightness(const sphere *spheres, double lamp, double x, double y) {
    double nearest = -1, result = 0;
    for (const sphere *s = spheres; s < spheres + SPHERES; s++) {
        const double normal_x = (x - s->x) / s->radius, normal_y = (y - s->y) / s->radius;
        const double inside = 1 - normal_x * normal_x - normal_y * normal_y;
        if (inside <= 0)
            continue;
        const double normal_z = sqrt(inside), depth = s->z + s->radius * normal_z;
        if (depth < nearest)
            continue;
        nearest = depth;
        const double facing = 0.87 * (sin(lamp) * normal_x + cos(lamp) * normal_z) - 0.5 * normal_y;
        result =
            s->albedo * (0.85 + 0.15 * cos(s->bands * normal_y)) * (0.15 + 0.8 * fmax(facing, 0));
    }
    return result;
}

void demo_draw(size_t object, size_t view, uint8_t *pixels) {
    const double golden_angle = M_PI * (3 - sqrt(5));
    sphere spheres[SPHERES];
    place_spheres(object, golden_angle * (double)view, spheres);

    uint64_t state = DEMO_OBJECTS + object * DEMO_VIEWS + view;
    const double lamp = between(&state, -0.6, 0.6);
    for (size_t row = 0; row < DEMO_SIDE; row++)
        for (size_t col = 0; col < DEMO_SIDE; col++) {
            const double x = (double)(2 * col + 1) / DEMO_SIDE - 1;
            const double y = (double)(2 * row + 1) / DEMO_SIDE - 1;
            const double noise = between(&state, 0, 8);
            *pixels++ = (uint8_t)(245 * brightness(spheres, lamp, x, y) + noise);
        }
}
