/* An enrolled take must match in every part. A take has not been trained against anything, and
 * "turn off" lies no farther from "turn on" than a careless "turn on" does. What tells them apart
 * is that its distance is all in one place. */
#include "../stages.h"

enum { FRAMES = POPWORD_PATTERN_FRAMES, PARTS = 5, PART_FRAMES = FRAMES / 3 };
/* Short words vary much in their first and last sounds, so they are allowed more. */
enum { MOST_UNEVENNESS = 87, PHRASE_DURATION = 105 /* 0.95 s */, MORE_FOR_EACH_STEP_SHORTER = 6 };

bool popword_check_part(popword_engine *engine, unsigned part) {
    const uint8_t *record = engine->nearest_record;
    const uint8_t *rom = engine->rom->image;
    if (part == PARTS || engine->result.nearest == POPWORD_NO_WORD ||
        record[RECORD_HANDICAP] != rom[ROM_ENROL_HANDICAP] || !read_u16(rom + ROM_ZONES_SIZE)) {
        return false;
    }
    uint16_t frames[FRAMES];
    popword_unpack(record + RECORD_BITS, frames);
    for (unsigned frame = 0; frame < FRAMES; frame++) {
        if (frame - part * (PART_FRAMES / 2) >= PART_FRAMES) {
            frames[frame] = engine->zones.bits[frame];
        }
    }
    int third = (int)popword_dtw(engine->zones.bits, frames, rom[ROM_STEP_COST], rom[ROM_SKIP_COST],
                                 POPWORD_NO_DISTANCE);
    popword_result *result = &engine->result;
    int shorter = max_int(PHRASE_DURATION - engine->utterance.pattern.duration, 0);
    int excess = 3 * third - (result->distance - record[RECORD_HANDICAP]) - MOST_UNEVENNESS -
                 MORE_FOR_EACH_STEP_SHORTER * shorter;
    if (excess > 0) {
        result->threshold =
            (uint16_t)min_int(result->threshold, max_int(result->distance - excess, 0));
    }
    return true;
}
