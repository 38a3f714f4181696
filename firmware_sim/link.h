/* Frames on the serial line: SLIP around a message and its CRC-32. See docs/simulation-and-hil.md.
 */
#ifndef LINK_H
#define LINK_H

#include "popword.h"

enum { LINK_HEADER = 3, LINK_MAX_PAYLOAD = 1280, LINK_CRC = 4, LINK_MAX_REPLY = 1024 };

typedef struct {
    uint8_t request[LINK_HEADER + LINK_MAX_PAYLOAD + LINK_CRC];
    uint8_t reply[LINK_MAX_REPLY];
    size_t received, reply_size;
    bool escaped;
} serial_link;

/* Returns the size of the message in `request` if this byte completed a whole one, else 0. */
size_t link_receive(serial_link *link, uint8_t byte);

/* Both add to `reply`; numbers go least byte first. */
void link_put(serial_link *link, uint32_t value, unsigned bytes);
void link_put_bytes(serial_link *link, const void *bytes, size_t count);

/* Sends `reply`, and keeps it in case the host asks again. */
void link_send(const serial_link *link);

uint32_t link_get(const uint8_t *bytes, unsigned count);

#endif
