/* Runs the later stages in order, for a frame of format 4: the search, the verifier for one
 * candidate at most, and the decision. The best word is heard once it has no rival left. */
#include "spot_grammar.h"

enum { EVIDENCE_A_STEP = 16 }; /* of distance, in a rank */

unsigned popword_spot_judge(popword_spotter *spotter, const popword_spot_candidate *candidate,
                            popword_result *result) {
    popword_spot_verdict verdict =
        popword_spot_verify(&spotter->verifier, &spotter->kernels, candidate, spotter->frame.coded,
                            spotter->decision.wake_level);
    popword_spot_describe(result, candidate->phrase.word, spotter->frame.count,
                          candidate->waited + (uint32_t)spotter->settings[SPOT_LAG],
                          2U * candidate->frames);
    result->distance = verdict.distance;
    result->threshold = candidate->phrase.threshold;
    return verdict.level;
}

static void note_miss(popword_spotter *spotter, const popword_result *result) {
    popword_copy(&spotter->missed, result, sizeof *result);
    spotter->missed.word = POPWORD_NO_WORD;
    if (spotter->sentences) {
        spotter->sentences->missed = result == &spotter->sentences->result;
    }
}

/* Keeps only what began within the last coded frames. */
static void restart_searches(popword_spotter *spotter, bool wakes_too, unsigned frames) {
    popword_spot_restart_search(&spotter->search, &spotter->frame, wakes_too, frames);
    if (spotter->sentences) {
        spotter->sentences->stale = true;
    }
}

/* Returns whether commands are followed. One may begin while a wake phrase is still awaited. */
static bool follow_calls(popword_spotter *spotter) {
    popword_spot_decision *decision = &spotter->decision;
    if (spotter->matched_bytes != spotter->engine.enrolled_bytes) {
        spotter->matched_bytes = spotter->engine.enrolled_bytes;
        decision->best.word = POPWORD_NO_WORD;
        restart_searches(spotter, true, 0);
        popword_spot_forget_speech(&spotter->verifier.history, 0);
    }
    bool waking = popword_spot_wake_pending(&spotter->search) ||
                  (decision->best.word != POPWORD_NO_WORD && decision->candidate.phrase.wake);
    bool commands = decision->open_frames || waking;
    if (decision->closed || decision->reopened || (decision->tentative && !commands)) {
        restart_searches(spotter, false, 0);
    }
    decision->closed = decision->reopened = false;
    decision->tentative = commands && !decision->open_frames;
    return commands;
}

static void verify_next(popword_spotter *spotter) {
    popword_spot_decision *decision = &spotter->decision;
    popword_spot_candidate candidate;
    popword_result judged;
    if (!popword_spot_take_candidate(&spotter->search, &candidate) ||
        !is_active(&spotter->engine, candidate.phrase.word) ||
        (decision->tentative && !candidate.phrase.wake)) {
        return;
    }
    unsigned level = popword_spot_judge(spotter, &candidate, &judged);
    spotter->distance_sum = (uint16_t)(spotter->distance_sum + judged.distance);
    /* The evidence counts too, so that of "go" and "go left" the one that explains more wins. */
    int32_t rank = candidate.evidence / EVIDENCE_A_STEP - judged.distance;
    if (popword_spot_margin(decision, &spotter->engine, &judged) < 0) {
        note_miss(spotter, &judged);
    } else if (popword_spot_rank(decision, &judged, candidate.phrase.wake, rank)) {
        popword_copy(&decision->candidate, &candidate, sizeof candidate);
        decision->level = (uint8_t)level;
    }
}

/* The next command may have begun while this word was awaited. */
static bool conclude(popword_spotter *spotter, const popword_spot_candidate *candidate,
                     const popword_result *found, bool heard, popword_result *result) {
    unsigned ago = (uint16_t)(spotter->frame.coded - candidate->end);
    popword_copy(result, found, sizeof *result);
    if (heard) {
        popword_spot_forget_speech(&spotter->verifier.history, ago);
    } else {
        note_miss(spotter, found);
    }
    restart_searches(spotter, candidate->phrase.wake, ago);
    spotter->decision.best.word = POPWORD_NO_WORD;
    return heard;
}

static bool may_wait(const popword_spotter *spotter) {
    return spotter->frame.level != LAST_FRAME_LEVEL;
}

static bool has_rival(const popword_spotter *spotter, const popword_spot_candidate *candidate) {
    return may_wait(spotter) &&
           popword_spot_has_rival(&spotter->search, &spotter->frame, candidate);
}

/* A wrong command is worse than none, so one that another word fits almost as well is dropped. */
static bool conclude_phrase(popword_spotter *spotter, popword_result *result) {
    popword_spot_decision *decision = &spotter->decision;
    const popword_spot_candidate *best = &decision->candidate;
    const popword_sentences *sentences = best->phrase.wake ? NULL : spotter->sentences;
    if (has_rival(spotter, best) ||
        (sentences && may_wait(spotter) && may_outgrow(sentences, best->evidence))) {
        return false;
    }
    if (best->phrase.wake) {
        decision->open_frames = decision->opening_frames;
        decision->wake_level = decision->level;
        decision->tentative = false;
    }
    bool leads =
        decision->rank - decision->runner_up_rank >= spotter->search.rules[RULE_LEAST_LEAD];
    bool heard = best->phrase.wake || (leads && !(sentences && outdoes(sentences, best->evidence)));
    return conclude(spotter, best, &decision->best, heard, result);
}

static bool conclude_sentence(popword_spotter *spotter, popword_result *result) {
    popword_sentences *sentences = spotter->sentences;
    if (sentences->result.word == POPWORD_NO_WORD || (may_wait(spotter) && !sentences->ripe) ||
        has_rival(spotter, &sentences->candidate)) {
        return false;
    }
    sentences->judge(sentences);
    bool heard = popword_spot_margin(&spotter->decision, &spotter->engine, &sentences->result) >= 0;
    sentences->heard_words = heard ? sentences->traced_words : 0;
    return conclude(spotter, &sentences->candidate, &sentences->result, heard, result);
}

static void follow_sentences(popword_spotter *spotter) {
    popword_spot_decision *decision = &spotter->decision;
    popword_sentences *sentences = spotter->sentences;
    sentences->step(sentences, decision->open_frames != 0, decision->wake_level);
    spotter->distance_sum =
        (uint16_t)(spotter->distance_sum + sentences->best + (int32_t)sentences->used);
    if (decision->open_frames && sentences->under_way) {
        decision->open_frames =
            (uint16_t)max_u32(decision->open_frames, sentences->head[GRAMMAR_HESITATION]);
    }
    if (sentences->result.word != POPWORD_NO_WORD && !decision->candidate.phrase.wake &&
        sentences->candidate.evidence > decision->candidate.evidence) {
        decision->best.word = POPWORD_NO_WORD;
    }
}

bool popword_spot_match(popword_spotter *spotter, popword_result *result) {
    popword_spot_decision *decision = &spotter->decision;
    popword_spot_frame *frame = &spotter->frame;
    bool commands = follow_calls(spotter);
    popword_spot_tick(decision, &spotter->engine);
    if (frame->code != POPWORD_SPOT_GATED) {
        popword_spot_remember(&spotter->verifier.history, frame);
    }
    spotter->distance_sum =
        (uint16_t)popword_spot_search_frame(&spotter->search, &spotter->kernels, frame, commands);
    verify_next(spotter);
    if (spotter->sentences) {
        follow_sentences(spotter);
    }
    popword_spot_count_down(decision);
    if (decision->best.word != POPWORD_NO_WORD) {
        return conclude_phrase(spotter, result);
    }
    return spotter->sentences && conclude_sentence(spotter, result);
}
