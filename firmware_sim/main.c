#include "board.h"
#include "firmware.h"

int main(void) {
    static firmware self;
    board_init();
    for (;;) {
        firmware_turn(&self);
    }
}
