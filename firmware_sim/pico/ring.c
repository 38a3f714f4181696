/* One DMA channel fills two blocks in turn. After each it triggers a second, whose only work is to
 * start the first again, so that no sample waits for the processor. The interrupt converts the
 * block into a ring of samples, which is far smaller than a ring of PDM would be. */
#include "pico.h"
#include "rp2040.h"

enum { FILLING, RESTARTING };
enum { RING_BLOCK_BITS = 1, MOST_BLOCK_BYTES = 4096 };

static uint8_t ring[2 * MOST_BLOCK_BYTES] __attribute__((section(".ring")));
static int16_t samples[RING_BLOCKS][BLOCK_SAMPLES];
static uint32_t block_bytes, drained;
static volatile uint32_t transfers, filled;

void count_block(void) {
    DMA(DMA_INTS0) = 1 << FILLING;
    (void)DMA(DMA_INTS0); /* so that the write has landed before the handler returns */
    convert_block(samples[filled % RING_BLOCKS], ring + filled % 2 * block_bytes);
    filled++;
    __asm__ volatile("sev");
}

void start_ring(const volatile uint32_t *fifo, unsigned request, unsigned size_bits,
                unsigned block_bits) {
    restart_peripherals(RESET_DMA);
    block_bytes = 1UL << block_bits;
    transfers = block_bytes >> size_bits;
    DMA_CHANNEL(RESTARTING, READ_ADDR) = (uint32_t)(uintptr_t)&transfers;
    DMA_CHANNEL(RESTARTING, WRITE_ADDR) =
        (uint32_t)(uintptr_t)&DMA_CHANNEL(FILLING, AL1_TRANS_COUNT_TRIG);
    DMA_CHANNEL(RESTARTING, TRANS_COUNT) = 1;
    DMA_CHANNEL(RESTARTING, AL1_CTRL) = DMA_EN | DMA_SIZE_WORD << DMA_DATA_SIZE_LSB |
                                        RESTARTING << DMA_CHAIN_TO_LSB |
                                        TREQ_PERMANENT << DMA_TREQ_SEL_LSB;

    DMA(DMA_INTE0) = 1 << FILLING;
    NVIC_ICPR = 1 << DMA_IRQ_0;
    NVIC_ISER = 1 << DMA_IRQ_0;
    DMA_CHANNEL(FILLING, READ_ADDR) = (uint32_t)(uintptr_t)fifo;
    DMA_CHANNEL(FILLING, WRITE_ADDR) = (uint32_t)(uintptr_t)ring;
    DMA_CHANNEL(FILLING, TRANS_COUNT) = transfers;
    /* A word holds PDM bits, the earliest highest, so its bytes are turned round. */
    DMA_CHANNEL(FILLING, CTRL_TRIG) =
        DMA_EN | size_bits << DMA_DATA_SIZE_LSB | DMA_INCR_WRITE | DMA_RING_SEL |
        (block_bits + RING_BLOCK_BITS) << DMA_RING_SIZE_LSB | RESTARTING << DMA_CHAIN_TO_LSB |
        request << DMA_TREQ_SEL_LSB | (size_bits == DMA_SIZE_WORD ? DMA_BSWAP : 0);
}

const int16_t *next_block(bool *lost) {
    while (filled == drained) {
        __asm__ volatile("wfe" ::: "memory");
    }
    /* One block is being filled, and the next may be before this one has been read. */
    *lost = filled - drained > RING_BLOCKS - 2;
    if (*lost) {
        drained = filled - 1;
    }
    return samples[drained++ % RING_BLOCKS];
}
