#include "kernels.h"

#ifdef POPWORD_HAS_NEON
#include <arm_neon.h>

#define KERNEL popword_batch_dtw_neon
#define TARGET
#define LANES 8
typedef uint16x8_t lanes;

#define load vld1q_u16
#define store vst1q_u16
#define splat(value) vdupq_n_u16((uint16_t)(value))
#define add vaddq_u16
#define least vminq_u16
#define differing_bits(a, b) vpaddlq_u8(vcntq_u8(vreinterpretq_u8_u16(veorq_u16(a, b))))

#include "dtw_lanes.h"
#endif
