/* Enrolment under format 2, where a take becomes a template of 30 frames. */
#include "spot_format2.h"

enum { LEAST_SPAN = 24, SURE_Q4 = 15 };

void popword_spot_keep_bits(popword_spotter *spotter) {
    popword_engine *engine = &spotter->engine;
    uint32_t margin = spotter->rom.image[ROM_MARGIN_FRAMES];
    uint32_t length = engine->utterance.end - engine->utterance.start;
    uint32_t span = max_u32((length - min_u32(length, 2 * margin)) / 2 + 2, LEAST_SPAN);
    uint32_t since = (2 * (spotter->frame.count + 1) - engine->utterance.end + margin) / 2;
    since -= min_u32(since, spotter->settings[SPOT_LAG] + 1U);
    if (since + span >= RECENT_FRAMES) {
        return;
    }
    for (unsigned frame = 0; frame < POPWORD_PATTERN_FRAMES; frame++) {
        uint32_t back = (POPWORD_PATTERN_FRAMES - 1 - frame) * span * 2185 >> 16; /* over 30 */
        engine->zones.bits[frame] = (uint16_t)read_u16(
            recent_code(&spotter->templates, spotter->frame.coded - 1 - since - back));
    }
    spotter->take.pace = 0;
    while (span * (15U - spotter->take.pace) >= 16 * POPWORD_PATTERN_FRAMES) {
        spotter->take.pace++;
    }
    popword_spot_publish_take(spotter, &spotter->decision.best);
}

/* Whether the ROM's trained templates would surely take the take for another word than `word`. */
static bool clashes(const popword_spotter *spotter, unsigned word) {
    int32_t best = 0;
    bool other = false;
    for (unsigned i = 0; i < spotter->rom.template_count; i++) {
        const uint8_t *record = spotter->rom.templates + i * RECORD_BYTES;
        int32_t sure = (int32_t)read_u16(record + RECORD_THRESHOLD) * SURE_Q4 >> 4;
        uint8_t paths[POPWORD_SPOT_PATH_BYTES];
        popword_spot_forget(paths);
        for (unsigned frame = 0; frame < POPWORD_PATTERN_FRAMES && !record[RECORD_HANDICAP];
             frame++) {
            int32_t margin =
                sure - (int32_t)popword_spot_advance(paths, record + RECORD_BITS,
                                                     spotter->engine.zones.bits[frame],
                                                     spotter->settings[SPOT_STEP_COST]);
            if (margin > best) {
                best = margin;
                other = record[RECORD_WORD] != word;
            }
        }
    }
    return other;
}

popword_status popword_spot_enrol_template(popword_spotter *spotter, const char *name) {
    popword_engine *engine = &spotter->engine;
    if (clashes(spotter, popword_find_word(engine, name))) {
        return POPWORD_REFUSED_CLASH;
    }
    uint8_t *record = engine->enrolment + ENROLMENT_RECORDS + engine->enrolled_bytes;
    engine->utterance.level = spotter->take.level;
    popword_status status = popword_enrol(engine, name);
    engine->utterance.level = 0;
    if (status == POPWORD_OK) {
        record[RECORD_BYTES - 1] |= (uint8_t)(spotter->take.pace << 4);
    }
    return status;
}
