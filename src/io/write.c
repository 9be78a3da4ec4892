/* Writers of matrices as NPY, PGM and PNG. */
#include "io/files.h"
#include "io/inflate.h"

typedef void write_format(FILE *stream, mercer_array values);

typedef struct {
    const char *path;
    mercer_view view;
    write_format *format;
} write_call;

static void write_body(mercer_job *job, void *argument) {
    const write_call *call = argument;
    const mercer_array values = mercer_input(job, call->view, "the matrix to write");
    if (!mercer_live(job))
        return;
    mercer_context log = {0};
    mercer_output_file file;
    mercer_status status = mercer_file_create(&log, call->path, &file);
    if (status == MERCER_OK) {
        call->format(file.stream, values);
        status = mercer_file_commit(&log, &file);
    }
    if (status != MERCER_OK)
        mercer_fail(job, status, "%s", log.message);
}

static mercer_status write_as(mercer_context *context, const char *path, mercer_view view,
                              write_format *format) {
    write_call call = {path, view, format};
    return mercer_run(context, write_body, &call);
}

static void write_npy(FILE *stream, mercer_array values) {
    enum { PREFIX = 10, HEADER = 128 - PREFIX }; /* the values start on a multiple of 64 */
    static const char prefix[PREFIX] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, HEADER, 0};
    const size_t size = mercer_type_size(values.type);
    char header[HEADER];
    (void)snprintf(header, sizeof header,
                   "{'descr': '%s%zu', 'fortran_order': False, 'shape': (%zu, %zu), }",
                   values.type == MERCER_U8 ? "|u" : "<f", size, values.rows, values.cols);
    (void)fwrite(prefix, 1, PREFIX, stream);
    (void)fprintf(stream, "%-*s\n", HEADER - 1, header);
    if (values.row_step == values.cols)
        values = mercer_dense(values.data, 1, values.rows * values.cols, values.type);
    for (size_t row = 0; row < values.rows; row++)
        (void)fwrite(mercer_at(values, row, 0), size, values.cols, stream);
}

mercer_status mercer_matrix_write(mercer_context *context, const char *path, mercer_view matrix) {
    return write_as(context, path, matrix, write_npy);
}

static size_t write_row_bytes(mercer_array image) {
    return image.type == MERCER_U8 ? image.cols : 2 * image.cols;
}

/* One byte of a row as PGM and PNG store it. Floats take 16 bits, the high byte first. */
static uint8_t write_row_byte(mercer_array image, size_t row, size_t index) {
    if (image.type == MERCER_U8)
        return *(const uint8_t *)mercer_at(image, row, index);
    const mercer_real value = mercer_get(image, row, index / 2);
    const mercer_real clamped = REAL_MATH(fmin)(REAL_MATH(fmax)(value, 0), 1);
    const long level = REAL_MATH(lround)(clamped * UINT16_MAX);
    return (uint8_t)(index % 2 ? level : level >> 8);
}

static void write_pgm(FILE *stream, mercer_array image) {
    (void)fprintf(stream, "P5\n%zu %zu\n%d\n", image.cols, image.rows,
                  image.type == MERCER_U8 ? UINT8_MAX : UINT16_MAX);
    for (size_t row = 0; row < image.rows; row++)
        for (size_t i = 0; i < write_row_bytes(image); i++)
            (void)putc_unlocked(write_row_byte(image, row, i), stream);
}

mercer_status mercer_pgm_write(mercer_context *context, const char *path, mercer_view image) {
    return write_as(context, path, image, write_pgm);
}

static void write_png_chunk(FILE *stream, const char *type, const uint8_t *data, size_t size) {
    uint8_t head[8], check[4];
    mercer_put_be32(head, (uint32_t)size);
    memcpy(head + 4, type, 4);
    mercer_put_be32(check, mercer_crc32(mercer_crc32(0, head + 4, 4), data, size));
    (void)fwrite(head, 1, sizeof head, stream);
    (void)fwrite(data, 1, size, stream);
    (void)fwrite(check, 1, sizeof check, stream);
}

/* The zlib stream is made of stored blocks, one to a chunk: these images are small. */
static void write_png_pixels(FILE *stream, mercer_array image) {
    enum { HEAD = 5, BLOCK = 2048, ADLER_MODULUS = 65521 };
    uint8_t block[HEAD + BLOCK] = {0x78, 0x01};
    write_png_chunk(stream, "IDAT", block, 2);
    uint32_t low = 1, high = 0;
    const size_t line = 1 + write_row_bytes(image), total = image.rows * line;
    for (size_t done = 0, row = 0, index = 0; done < total;) {
        const size_t size = mercer_min(BLOCK, total - done);
        for (size_t i = 0; i < size; i++) {
            block[HEAD + i] = index ? write_row_byte(image, row, index - 1) : 0; /* no filter */
            low += block[HEAD + i];
            high += low;
            if (++index == line) {
                index = 0;
                row++;
            }
        }
        low %= ADLER_MODULUS;
        high %= ADLER_MODULUS;
        done += size;
        const uint8_t head[HEAD] = {done == total, (uint8_t)size, (uint8_t)(size >> 8),
                                    (uint8_t)~size, (uint8_t)(~size >> 8)};
        memcpy(block, head, HEAD);
        write_png_chunk(stream, "IDAT", block, HEAD + size);
    }
    mercer_put_be32(block, high << 16 | low);
    write_png_chunk(stream, "IDAT", block, 4);
}

static void write_png(FILE *stream, mercer_array image) {
    uint8_t header[13] = {[8] = image.type == MERCER_U8 ? 8 : 16};
    mercer_put_be32(header, (uint32_t)image.cols);
    mercer_put_be32(header + 4, (uint32_t)image.rows);
    (void)fputs("\x89PNG\r\n\x1a\n", stream);
    write_png_chunk(stream, "IHDR", header, sizeof header);
    write_png_pixels(stream, image);
    write_png_chunk(stream, "IEND", header, 0);
}

mercer_status mercer_png_write(mercer_context *context, const char *path, mercer_view image) {
    return write_as(context, path, image, write_png);
}
