/* A USB serial port of the class CDC ACM, which needs no driver. It has Raspberry Pi's numbers for
 * such a port. All of the protocol runs in the interrupt. */
#include "pico.h"
#include "rp2040.h"

enum { PACKET = 64, QUEUE = 2048, DATA_ENDPOINT = 2 };
enum { CONTROL_IN, CONTROL_OUT, NOTICE_IN, DATA_IN = 2 * DATA_ENDPOINT, DATA_OUT, DIRECTIONS };
enum {
    GET_STATUS = 0,
    CLEAR_FEATURE = 1,
    SET_ADDRESS = 5,
    GET_DESCRIPTOR = 6,
    GET_CONFIGURATION = 8
};
enum { SET_CONFIGURATION = 9, SET_LINE_CODING = 0x20, GET_LINE_CODING, SET_LINE_STATE, SEND_BREAK };

/* clang-format off */
static const uint8_t device[] = {18, 1, 0x10, 1, 2, 0, 0, PACKET, 0x8A, 0x2E, 0x0A, 0, 0, 1, 0, 1, 0, 1};
static const uint8_t configuration[] = {
    9, 2, 67, 0, 2, 1, 0, 0x80, 50,
    9, 4, 0, 0, 1, 2, 2, 0, 0,                  /* the control interface */
    5, 0x24, 0, 0x10, 1,  5, 0x24, 1, 0, 1,  4, 0x24, 2, 2,  5, 0x24, 6, 0, 1,
    7, 5, 0x81, 3, 8, 0, 255,
    9, 4, 1, 0, 2, 10, 0, 0, 0,                 /* the data interface */
    7, 5, DATA_ENDPOINT, 2, PACKET, 0, 0,
    7, 5, 0x80 | DATA_ENDPOINT, 2, PACKET, 0, 0};
/* clang-format on */
static const uint8_t languages[] = {4, 3, 9, 4};
static const uint8_t product[] = {16, 3, 'p', 0, 'o', 0, 'p', 0, 'w', 0, 'o', 0, 'r', 0, 'd', 0};
static const uint8_t line_coding[] = {0x00, 0xC2, 0x01, 0, 0, 0, 8};

static uint8_t queue[QUEUE], toggles[DIRECTIONS], state[2], address;
static const uint8_t *reply;
static uint32_t reply_left;
static bool sending, replying, awaiting_data;
static volatile uint32_t written, sent;
static volatile bool listening, opened;
static volatile int key = -1;

static volatile uint8_t *buffer_of(unsigned direction) {
    return (volatile uint8_t *)&USB_RAM(direction < NOTICE_IN ? 0x100 : 0x100 + PACKET * direction);
}

/* The controller has a slower clock, so the rest of the word must be there before it may act. */
static void hand_over(unsigned direction, uint32_t length) {
    uint32_t control =
        length | (direction & 1 ? 0 : BUFFER_FULL) | toggles[direction] * BUFFER_DATA1;
    toggles[direction] ^= 1;
    USB_BUFFER_CTRL(direction) = control;
    for (unsigned wait = 0; wait < 4; wait++) {
        (void)USB_BUFFER_CTRL(direction);
    }
    USB_BUFFER_CTRL(direction) = control | BUFFER_AVAILABLE;
}

/* No reply is a whole number of packets, so a short one always ends it. */
static void send_reply(void) {
    uint32_t length = reply_left < PACKET ? reply_left : PACKET;
    for (uint32_t at = 0; at < length; at++) {
        buffer_of(CONTROL_IN)[at] = *reply++;
    }
    reply_left -= length;
    hand_over(CONTROL_IN, length);
}

static void answer(const uint8_t *bytes, uint32_t count, uint32_t wanted) {
    reply = bytes;
    reply_left = count < wanted ? count : wanted;
    replying = reply_left != 0;
    send_reply();
}

static void send_text(void) {
    uint32_t length = 0;
    for (; state[0] && !sending && length < PACKET - 1 && sent != written; sent++) {
        buffer_of(DATA_IN)[length++] = queue[sent % QUEUE];
    }
    if (length) {
        sending = true;
        hand_over(DATA_IN, length);
    }
}

/* Erratum RP2040-E15: a bulk packet that is handed over late in a frame can lock up the port of a
 * Raspberry Pi 4. So text waits for a frame's start, and that interrupts only while it does. */
static void await_frame(void) {
    uint32_t causes = USB_INT_BUFF_STATUS | USB_INT_BUS_RESET | USB_INT_SETUP;
    if (!(USB(USB_INTE) & USB_INT_SOF)) {
        (void)USB(USB_SOF_RD); /* forgets the frames that have begun meanwhile */
    }
    USB(USB_INTE) = state[0] && !sending && sent != written ? causes | USB_INT_SOF : causes;
}

static void configure(void) {
    for (unsigned direction = NOTICE_IN; direction < DIRECTIONS; direction++) {
        uint32_t kind = direction < DATA_IN ? ENDPOINT_INTERRUPT : ENDPOINT_BULK;
        USB_ENDPOINT_CTRL(direction) = (direction == NOTICE_IN + 1 ? 0 : ENDPOINT_ENABLE) | kind |
                                       ENDPOINT_NOTIFY | (0x100 + PACKET * direction);
        USB_BUFFER_CTRL(direction) = toggles[direction] = 0;
    }
    sending = false;
    hand_over(DATA_OUT, PACKET);
}

static bool describe(uint32_t which, uint32_t wanted) {
    const uint8_t *found = which == 0x100   ? device
                           : which == 0x200 ? configuration
                           : which == 0x300 ? languages
                           : which == 0x301 ? product
                                            : NULL;
    if (found) {
        answer(found, found == configuration ? sizeof configuration : found[0], wanted);
    }
    return found;
}

/* Returns whether the request is known. */
static bool take_request(unsigned request, uint32_t value, uint32_t index, uint32_t wanted) {
    if (request == GET_DESCRIPTOR) {
        return describe(value, wanted);
    }
    if (request == SET_LINE_CODING) {
        awaiting_data = true;
        hand_over(CONTROL_OUT, PACKET);
    } else if (request == GET_LINE_CODING) {
        answer(line_coding, sizeof line_coding, wanted);
    } else if (request == GET_STATUS || request == GET_CONFIGURATION) {
        static const uint8_t nothing[2];
        answer(request == GET_STATUS ? nothing : state, 2, wanted);
    } else if (request == SET_ADDRESS) {
        address = (uint8_t)value;
    } else if (request == SET_CONFIGURATION) {
        state[0] = (uint8_t)value;
        configure();
    } else if (request == SET_LINE_STATE) {
        opened |= value & 1 && !listening;
        listening = value & 1;
    } else if (request == CLEAR_FEATURE && (index & 15) == DATA_ENDPOINT) {
        unsigned direction = index & 0x80 ? DATA_IN : DATA_OUT;
        USB_BUFFER_CTRL(direction) = toggles[direction] = 0;
        sending &= direction == DATA_OUT;
        if (direction == DATA_OUT) {
            hand_over(DATA_OUT, PACKET);
        }
    } else if (request != CLEAR_FEATURE && request != SEND_BREAK) {
        return false;
    }
    if (!wanted) {
        answer(NULL, 0, 0);
    }
    return true;
}

static void finish_transfers(uint32_t done) {
    if (done >> CONTROL_IN & 1) {
        USB(USB_ADDR_ENDP) = address; /* a new one counts only once it has been acknowledged */
        if (reply_left) {
            send_reply();
        } else if (replying) {
            replying = false;
            hand_over(CONTROL_OUT, 0);
        }
    }
    if (done >> CONTROL_OUT & 1 && awaiting_data) {
        awaiting_data = false;
        answer(NULL, 0, 0);
    }
    if (done >> DATA_OUT & 1) {
        key = USB_BUFFER_CTRL(DATA_OUT) & BUFFER_LENGTH ? buffer_of(DATA_OUT)[0] : key;
        hand_over(DATA_OUT, PACKET);
    }
    sending &= !(done >> DATA_IN & 1);
}

void serve_usb(void) {
    uint32_t causes = USB(USB_INTS);
    if (causes & USB_INT_BUS_RESET) {
        USB(USB_SIE_STATUS) = SIE_BUS_RESET;
        USB(USB_ADDR_ENDP) = address = state[0] = 0;
        listening = false;
    }
    if (causes & USB_INT_BUFF_STATUS) {
        uint32_t done = USB(USB_BUFF_STATUS);
        USB(USB_BUFF_STATUS) = done;
        finish_transfers(done);
    }
    if (causes & USB_INT_SETUP) {
        USB(USB_SIE_STATUS) = SIE_SETUP_REC;
        uint32_t first = USB_RAM(0);
        uint32_t second = USB_RAM(4);
        toggles[CONTROL_IN] = toggles[CONTROL_OUT] = 1;
        awaiting_data = replying = false;
        USB_BUFFER_CTRL(CONTROL_IN) = USB_BUFFER_CTRL(CONTROL_OUT) = reply_left = 0;
        if (!take_request(first >> 8 & 0xFF, first >> 16, second & 0xFFFF, second >> 16)) {
            USB(USB_EP_STALL_ARM) = 3;
            USB_BUFFER_CTRL(CONTROL_IN) = BUFFER_STALL;
            USB_BUFFER_CTRL(CONTROL_OUT) = BUFFER_STALL;
        }
    }
    if (causes & USB_INT_SOF) {
        (void)USB(USB_SOF_RD);
        send_text();
    }
    await_frame();
}

void start_usb(void) {
    restart_peripherals(RESET_USBCTRL);
    for (unsigned at = 0; at < 0x100; at += 4) {
        USB_RAM(at) = 0;
    }
    USB(USB_MUXING) = USB_TO_PHY | USB_SOFTCON;
    USB(USB_PWR) = USB_VBUS_DETECT | USB_VBUS_DETECT_OVERRIDE; /* the Pico has no pin for that */
    USB(USB_MAIN_CTRL) = 1;
    await_frame();
    USB(USB_SIE_CTRL) = SIE_EP0_INT_1BUF | SIE_PULLUP_EN;
    NVIC_ISER = 1 << USBCTRL_IRQ;
}

void usb_write(uint8_t byte) {
    if (listening && written - sent < QUEUE) {
        queue[written % QUEUE] = byte;
        __asm__ volatile("" ::: "memory");
        written++;
    }
}

void usb_flush(void) {
    __asm__ volatile("cpsid i" ::: "memory");
    await_frame();
    __asm__ volatile("cpsie i" ::: "memory");
}

int usb_read(void) {
    int last = key;
    key = last < 0 ? key : -1;
    return last;
}

bool usb_opened(void) {
    bool was = opened;
    opened &= !was;
    return was;
}
