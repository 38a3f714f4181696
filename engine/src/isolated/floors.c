/* Follows one group of bands: what it sustains, and the noise under it.
 *
 * The lull is the lowest level of the last half second, so it finds any new noise within that
 * time, however far above the old. The floor is the lull as it was between sounds. */
#include "../stages.h"

enum { LULL_STEPS = 24, RAMP_STEPS = 3, LONG_DIP_STEPS = 40 };

void popword_follow_level(popword_group *group, int level, int least, bool between_sounds) {
    /* The higher of two steps lies near a noise's mean, and bridges a lost buffer. */
    int bridged = max_int(max_int(level, group->earlier[0]), least);
    group->sustained = (uint8_t)min_int(level, group->earlier[1]);
    group->earlier[1] = group->earlier[0];
    group->earlier[0] = (uint8_t)level;

    if (group->lull_steps++ < RAMP_STEPS || bridged < group->next_lull) {
        group->next_lull = (uint8_t)bridged;
    }
    if (!group->lull || bridged <= group->lull || group->lull_steps == LULL_STEPS) {
        group->lull = group->next_lull;
        group->lull_steps = 0;
    }

    /* Noise that a gate or a dropout hides for a moment would otherwise come back as a word. */
    int dip = group->floor - OCTAVE_NOTCHES / 2;
    group->dip_steps = (uint8_t)(level < dip ? min_int(group->dip_steps + 1, LONG_DIP_STEPS) : 0);
    if (!between_sounds) {
        return;
    }
    if (group->lull >= group->floor || group->dip_steps == LONG_DIP_STEPS) {
        group->floor = group->lull;
    } else if (group->lull >= dip) {
        group->floor--;
    }
}
