#include "kernels.h"

#ifdef __wasm_simd128__
#define KERNELS popword_spot_kernels_wasm
#define TARGET
#define WIDEN(bytes) __builtin_convertvector(bytes, u16x16)
#define ADD(a, b) __builtin_elementwise_add_sat(a, b)
#define LEAST(a, b) __builtin_elementwise_min(a, b)
#define MOVE_UP(below, bytes)                                                                      \
    __builtin_shufflevector(below, bytes, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28,  \
                            29, 30)
#define SETTLE_LANES(lanes) (void)(lanes)

#include "spot_lanes.h"
#endif
