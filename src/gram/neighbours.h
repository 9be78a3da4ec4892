/* The best few of a stream of candidates. */
#ifndef MERCER_GRAM_NEIGHBOURS_H
#define MERCER_GRAM_NEIGHBOURS_H

#include "mercer.h"

/* Sorted by distance, then index. An empty place has the index MERCER_NONE. With `groups` (NULL, or
 * one per index) it holds only the nearest of each group. */
typedef struct {
    mercer_neighbour *entries;
    size_t count;
    const uint32_t *groups;
} mercer_neighbour_list;

/* Indices must come in ascending order, so that a tie stays with the earlier one. */
static inline void mercer_offer(mercer_neighbour_list list, size_t index, mercer_real distance) {
    size_t place = list.groups ? 0 : list.count - 1;
    while (place + 1 < list.count && list.entries[place].index != MERCER_NONE &&
           list.groups[list.entries[place].index] != list.groups[index])
        place++;
    if (distance >= list.entries[place].distance)
        return;
    for (; place && distance < list.entries[place - 1].distance; place--)
        list.entries[place] = list.entries[place - 1];
    list.entries[place] = (mercer_neighbour){index, distance};
}

#endif
