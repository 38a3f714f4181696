/* The host's requests, as docs/simulation-and-hil.md specifies them. */
#include "board.h"
#include "firmware.h"

enum { PROTOCOL_VERSION = 1, REPLY_FLAG = 0x80 };
enum {
    HELLO = 1,
    WRITE_ROM,
    OPEN_ROM,
    AUDIO,
    FLUSH,
    CONFIGURE,
    ENROL,
    FORGET,
    COSTS,
    OPEN_COMMANDS,
    TUNE,
    ENROL_WAKE
};
enum { DONE, NOT_GREETED, BAD_REQUEST, NO_ROM };
enum { MASK_BYTES = 32, ENROLMENT_BYTES = POPWORD_ENROLMENT_BYTES(48, 23) };

static void hello(firmware *self) {
    uint32_t capacity = 0;
    board_rom(&capacity);
    self->greeted = true;
    self->rom_open = false;
    link_put(&self->link, PROTOCOL_VERSION, 1);
    link_put(&self->link, LINK_MAX_PAYLOAD, 2);
    link_put(&self->link, capacity, 4);
    link_put(&self->link, sizeof self->spotter.engine + sizeof self->spotter.rom, 4);
    link_put(&self->link, ENROLMENT_BYTES, 4);
    for (const char *letter = board_name; *letter; letter++) {
        link_put(&self->link, (uint8_t)*letter, 1);
    }
}

static unsigned write_rom(firmware *self, const uint8_t *payload, size_t size) {
    if (size < 4 || size % 4) {
        return BAD_REQUEST;
    }
    uint32_t capacity = 0;
    board_rom(&capacity);
    uint32_t offset = link_get(payload, 4);
    size -= 4;
    if ((offset && offset != self->rom_written) || size > capacity - offset) {
        return BAD_REQUEST;
    }
    self->rom_open = false;
    board_write_rom(offset, payload + 4, size);
    self->rom_written = offset + (uint32_t)size;
    return DONE;
}

static void open_spotter(firmware *self, const uint8_t *image) {
    popword_spotter *spotter = &self->spotter;
    size_t most = sizeof self->memory - POPWORD_SPOT_ENROLMENT_BYTES(0, 0);
    popword_status status =
        popword_spot_open(spotter, image, self->rom_written, self->memory, most);
    self->rom_open = self->spotting = status == POPWORD_OK;
    link_put(&self->link, status, 1);
    if (self->rom_open) {
        size_t used = popword_spot_memory_bytes(spotter);
        popword_spot_attach(spotter, self->memory + used, sizeof self->memory - used);
        link_put(&self->link, (uint32_t)(sizeof *spotter + used), 4);
        link_put(&self->link, spotter->engine.enrolment_capacity + POPWORD_ENROLMENT_BYTES(0, 0),
                 4);
    }
}

static void open_rom(firmware *self) {
    uint32_t capacity = 0;
    const uint8_t *image = board_rom(&capacity);
    popword_status status = popword_rom_open(&self->spotter.rom, image, self->rom_written);
    if (status == POPWORD_ERROR_VERSION) {
        open_spotter(self, image);
        return;
    }
    self->spotting = false;
    self->rom_open = status == POPWORD_OK;
    if (self->rom_open) {
        popword_init(&self->spotter.engine, &self->spotter.rom);
        popword_enrolment_attach(&self->spotter.engine, self->memory, ENROLMENT_BYTES);
    }
    link_put(&self->link, status, 1);
}

static void configure(popword_engine *engine, const uint8_t *payload) {
    popword_set_sensitivity(engine, payload[0]);
    for (unsigned word = 0; word < POPWORD_MAX_WORDS; word++) {
        popword_set_active(engine, word, !(payload[1 + word / 8] >> word % 8 & 1));
    }
}

static void report_costs(firmware *self) {
    uint32_t *counters[] = {&self->costs.listening, &self->costs.longest_listen,
                            &self->costs.longest_step, &self->costs.stack_bytes};
    for (unsigned i = 0; i < sizeof counters / sizeof *counters; i++) {
        link_put(&self->link, *counters[i], 4);
        *counters[i] = 0;
    }
}

static void enrol(firmware *self, const char *name, bool wake) {
    popword_engine *engine = &self->spotter.engine;
    popword_status status = POPWORD_REFUSED_WAKE;
    if (self->spotting) {
        status = (wake ? popword_spot_enrol_wake : popword_spot_enrol)(&self->spotter, name);
    } else if (!wake) {
        status = popword_enrol(engine, name);
    }
    link_put(&self->link, status, 1);
    link_put(&self->link, popword_find_word(engine, name), 1);
}

static unsigned use_engine(firmware *self, unsigned type, const uint8_t *payload, size_t size) {
    if (type == AUDIO && size % 2 == 0) {
        self->unheard = payload;
        self->unheard_count = size / 2;
    } else if (type == FLUSH) {
        (self->spotting ? firmware_flush_spotter : firmware_flush)(self);
    } else if (type == CONFIGURE && size == 1 + MASK_BYTES) {
        configure(&self->spotter.engine, payload);
    } else if ((type == ENROL || type == ENROL_WAKE) && size && !payload[size - 1]) {
        enrol(self, (const char *)payload, type == ENROL_WAKE);
    } else if (type == FORGET && size == 1) {
        popword_enrolment_remove(&self->spotter.engine, payload[0]);
    } else if (type == COSTS) {
        report_costs(self);
    } else if (type == OPEN_COMMANDS && self->spotting) {
        popword_spot_open_commands(&self->spotter);
    } else if (type == TUNE && self->spotting && size == 2) {
        popword_spot_set_sensitivity(&self->spotter, payload[0], payload[1]);
    } else {
        return BAD_REQUEST;
    }
    return DONE;
}

static unsigned dispatch(firmware *self, unsigned type, const uint8_t *payload, size_t size) {
    if (type == HELLO) {
        hello(self);
        return DONE;
    }
    if (!self->greeted) {
        return NOT_GREETED;
    }
    if (type == WRITE_ROM) {
        return write_rom(self, payload, size);
    }
    if (type == OPEN_ROM) {
        open_rom(self);
        return DONE;
    }
    return self->rom_open ? use_engine(self, type, payload, size) : NO_ROM;
}

void firmware_serve(firmware *self, size_t size) {
    serial_link *link = &self->link;
    unsigned type = link->request[0];
    uint16_t sequence = (uint16_t)link_get(link->request + 1, 2);
    if (self->greeted && type != HELLO && sequence != (uint16_t)(self->sequence + 1)) {
        /* The last request again: its reply was lost, and it must not be done twice. */
        self->reply_due = sequence == self->sequence;
        return;
    }
    self->sequence = sequence;
    self->reply_due = true;
    link->reply_size = 0;
    link_put(link, type | REPLY_FLAG, 1);
    link_put(link, sequence, 2);
    link_put(link, DONE, 1);
    link->reply[LINK_HEADER] =
        (uint8_t)dispatch(self, type, link->request + LINK_HEADER, size - LINK_HEADER);
}
