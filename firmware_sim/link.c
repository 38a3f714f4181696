#include "link.h"

#include "board.h"

enum { END = 0xC0, ESCAPE = 0xDB, ESCAPED_END = 0xDC, ESCAPED_ESCAPE = 0xDD };

uint32_t link_get(const uint8_t *bytes, unsigned count) {
    uint32_t value = 0;
    while (count--) {
        value = value << 8 | bytes[count];
    }
    return value;
}

size_t link_receive(serial_link *link, uint8_t byte) {
    bool escaped = link->escaped;
    link->escaped = byte == ESCAPE;
    if (byte == END) {
        size_t size = link->received;
        link->received = 0;
        if (size < LINK_HEADER + LINK_CRC || size > sizeof link->request) {
            return 0;
        }
        size -= LINK_CRC;
        uint32_t crc = popword_crc32(0, link->request, size);
        return crc == link_get(link->request + size, LINK_CRC) ? size : 0;
    }
    if (byte != ESCAPE && link->received <= sizeof link->request) {
        if (escaped) {
            byte = byte == ESCAPED_END ? END : ESCAPE;
        }
        if (link->received < sizeof link->request) {
            link->request[link->received] = byte;
        }
        link->received++;
    }
    return 0;
}

void link_put(serial_link *link, uint32_t value, unsigned bytes) {
    for (; bytes && link->reply_size < sizeof link->reply; bytes--, value >>= 8) {
        link->reply[link->reply_size++] = (uint8_t)value;
    }
}

void link_put_bytes(serial_link *link, const void *bytes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        link_put(link, ((const uint8_t *)bytes)[i], 1);
    }
}

static void write_escaped(uint8_t byte) {
    if (byte == END || byte == ESCAPE) {
        board_write(ESCAPE);
        byte = byte == END ? ESCAPED_END : ESCAPED_ESCAPE;
    }
    board_write(byte);
}

void link_send(const serial_link *link) {
    uint32_t crc = popword_crc32(0, link->reply, link->reply_size);
    board_write(END);
    for (size_t i = 0; i < link->reply_size; i++) {
        write_escaped(link->reply[i]);
    }
    for (unsigned i = 0; i < LINK_CRC; i++, crc >>= 8) {
        write_escaped((uint8_t)crc);
    }
    board_write(END);
}
