#include "kernels.h"

#ifdef POPWORD_HAS_NEON
#include <arm_neon.h>

#define KERNELS popword_spot_kernels_neon
#define TARGET
#define WIDEN(bytes) __builtin_convertvector(bytes, u16x16)
#define ADD(a, b) ((u8x16)vqaddq_u8((uint8x16_t)(a), (uint8x16_t)(b)))
#define LEAST(a, b) ((u8x16)vminq_u8((uint8x16_t)(a), (uint8x16_t)(b)))
#define MOVE_UP(below, bytes) ((u8x16)vextq_u8((uint8x16_t)(below), (uint8x16_t)(bytes), 15))
#define SETTLE_LANES(lanes) (void)(lanes)

#include "spot_lanes.h"
#endif
