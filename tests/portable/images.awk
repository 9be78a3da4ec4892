# Writes seeded 23x28 test images as FOLDER/pCLASS_N.pgm. A class is a sum of waves, and each of its
# images is shifted and noisy. Variables: folder, first and last class, from and to (the range of N),
# and optionally zoom and margin, which give the same scene as a larger frame.

function uniform() {
    state = state * 16807 % 2147483647
    return state / 2147483647
}

function seed(value,    i) {
    state = value
    for (i = 0; i < 4; i++)
        uniform()
}

function write_image(class, n,    path, wave, across, down, phase, dx, dy, x, y, value) {
    seed(class * class * 7919 + 1)
    for (wave = 0; wave < 6; wave++) {
        across[wave] = 1.2 * uniform() - 0.6
        down[wave] = 1.2 * uniform() - 0.6
        phase[wave] = 6.3 * uniform()
    }
    seed(class * 104729 + n * n * 613)
    dx = uniform() - (margin + (zoom - 1) / 2) / zoom
    dy = uniform() - (margin + (zoom - 1) / 2) / zoom
    path = sprintf("%s/p%02d_%02d.pgm", folder, class, n)
    print "P2", 23 * zoom + 2 * margin, 28 * zoom + 2 * margin, 255 > path
    for (y = 0; y < 28 * zoom + 2 * margin; y++)
        for (x = 0; x < 23 * zoom + 2 * margin; x++) {
            value = 118 + 20 * uniform()
            for (wave = 0; wave < 6; wave++)
                value += 19 * cos(across[wave] * (x / zoom + dx) + down[wave] * (y / zoom + dy) \
                                  + phase[wave])
            print int(value) > path
        }
    close(path)
}

BEGIN {
    zoom = zoom ? zoom : 1
    for (class = first; class <= last; class++)
        for (n = from; n <= to; n++)
            write_image(class, n)
}
