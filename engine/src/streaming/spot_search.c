/* Finds the places where a phrase may have been said. Its threshold is loose, since the verifier
 * judges each candidate. The best few wait in a table until they have stopped growing. */
#include "spot_stages.h"

static int32_t rank_of(const popword_spot_candidate *candidate) {
    return candidate->phrase.head ? candidate->evidence + (candidate->phrase.wake << 16)
                                  : NO_EVIDENCE;
}

static unsigned frames_since(const popword_spot_frame *frame, uint32_t coded) {
    return (uint16_t)(frame->coded - coded);
}

/* A phrase has one candidate at most. A new one takes the place of the worst. */
static void offer(popword_spot_search *self, const popword_spot_frame *frame,
                  const popword_spot_phrase *phrase, const popword_path *ended) {
    popword_spot_candidate *slot = self->candidates;
    for (unsigned at = 0; at < POPWORD_SPOT_CANDIDATES && slot->phrase.head != phrase->head; at++) {
        popword_spot_candidate *other = self->candidates + at;
        slot = other->phrase.head == phrase->head || rank_of(other) < rank_of(slot) ? other : slot;
    }
    if (ended->evidence + (phrase->wake << 16) > rank_of(slot)) {
        popword_copy(&slot->phrase, phrase, sizeof *phrase);
        slot->evidence = ended->evidence;
        slot->end = (uint16_t)frame->coded;
        slot->frames = (uint16_t)(frames_since(frame, ended->start) + 1);
        slot->waited = 0;
    }
}

static int32_t follow_phrase(popword_spot_search *self, const popword_spot_kernels *kernels,
                             popword_spot_frame *frame, const popword_spot_walk *walk) {
    const popword_spot_phrase *phrase = &walk->phrase;
    unsigned states = phrase->head[PHRASE_STATES];
    const popword_path *last = walk->paths + states - 1;
    int32_t before = last->evidence;
    popword_spot_stretch stretch;
    stretch.gains = self->gains;
    stretch.sounds = phrase->head + PHRASE_LENGTHS;
    stretch.paths = walk->paths;
    stretch.first = 0;
    stretch.count = popword_spot_reach(walk->paths, states);
    stretch.least = -2 * self->rules[RULE_BEAM];
    stretch.entering.evidence = 0;
    stretch.entering.history = 0;
    stretch.entering.start = (uint16_t)frame->coded;
    popword_spot_score(kernels, phrase->layer,
                       phrase->by_direction ? popword_spot_direction(frame) : frame->embedding,
                       self->outputs, 0, stretch.count, self->gains);
    stretch.step_cost = self->settings[SPOT_STEP_COST];
    stretch.most_passing = UINT8_MAX;
    int32_t most = popword_spot_follow(self, &stretch);
    if (last->evidence > before &&
        last->evidence >= (int8_t)self->rules[RULE_LEAST_GAIN] * (int32_t)states) {
        offer(self, frame, phrase, last);
    }
    return most;
}

static void restart_paths(const popword_spot_walk *walk, const popword_spot_frame *frame,
                          unsigned frames) {
    popword_path *path = walk->paths;
    for (unsigned left = walk->phrase.head[PHRASE_STATES]; left; left--, path++) {
        if (!frames || frames_since(frame, path->start) >= frames + OVERLAP_FRAMES) {
            path->evidence = NO_EVIDENCE;
            path->history = path->start = 0;
        }
    }
}

unsigned popword_spot_search_frame(popword_spot_search *self, const popword_spot_kernels *kernels,
                                   popword_spot_frame *frame, bool commands) {
    for (unsigned at = 0; at < POPWORD_SPOT_CANDIDATES; at++) {
        popword_spot_candidate *each = self->candidates + at;
        each->waited = (uint8_t)min_u32(each->waited + 1U, UINT8_MAX);
    }
    if (frame->code == POPWORD_SPOT_GATED) {
        return 0;
    }
    bool opening = commands && !self->commands;
    self->commands = commands;
    int32_t checksum = 0;
    popword_spot_walk walk;
    for (walk.next = NULL; popword_spot_next_phrase(self, &walk);) {
        bool active = is_active(self->words, walk.phrase.word);
        if (!active || (opening && !walk.phrase.wake)) {
            restart_paths(&walk, frame, 0);
        }
        if (active && (commands || walk.phrase.wake)) {
            checksum += follow_phrase(self, kernels, frame, &walk);
        }
    }
    return (unsigned)checksum;
}

bool popword_spot_take_candidate(popword_spot_search *self, popword_spot_candidate *candidate) {
    popword_spot_candidate *best = NULL;
    for (unsigned at = 0; at < POPWORD_SPOT_CANDIDATES; at++) {
        popword_spot_candidate *each = self->candidates + at;
        if (each->phrase.head && (!best || rank_of(each) > rank_of(best)) &&
            each->waited >=
                self->settings[each->phrase.wake ? SPOT_WAKE_WAIT : SPOT_COMMAND_WAIT]) {
            best = each;
        }
    }
    if (best) {
        popword_copy(candidate, best, sizeof *best);
        best->phrase.head = NULL;
    }
    return best != NULL;
}

bool popword_spot_wake_pending(const popword_spot_search *self) {
    bool pending = false;
    for (unsigned at = 0; at < POPWORD_SPOT_CANDIDATES; at++) {
        pending |= self->candidates[at].phrase.head && self->candidates[at].phrase.wake;
    }
    return pending;
}

/* A rival is another word that began before the candidate's middle, and is doing about as well. */
bool popword_spot_has_rival(const popword_spot_search *self, const popword_spot_frame *frame,
                            const popword_spot_candidate *candidate) {
    const popword_spot_phrase *own = &candidate->phrase;
    int32_t least = candidate->evidence - self->rules[RULE_RIVAL_RANGE];
    unsigned middle = frames_since(frame, candidate->end) + candidate->frames / 2U;
    for (unsigned at = 0; at < POPWORD_SPOT_CANDIDATES; at++) {
        const popword_spot_candidate *other = self->candidates + at;
        if (other->phrase.head && other->phrase.word != own->word &&
            other->phrase.wake >= own->wake && other->evidence >= least &&
            frames_since(frame, other->end) + other->frames > middle) {
            return true;
        }
    }
    popword_spot_walk walk;
    for (walk.next = NULL;
         frame->code != POPWORD_SPOT_GATED && popword_spot_next_phrase(self, &walk);) {
        bool competes =
            walk.phrase.word != own->word && (walk.phrase.wake || (self->commands && !own->wake));
        const popword_path *path = walk.paths;
        for (unsigned left = walk.phrase.head[PHRASE_STATES] - 1U; competes && left;
             left--, path++) {
            if (path->evidence >= least && frames_since(frame, path->start) >= middle) {
                return true;
            }
        }
    }
    return false;
}

void popword_spot_restart_search(popword_spot_search *self, const popword_spot_frame *frame,
                                 bool wakes_too, unsigned frames) {
    for (unsigned at = 0; at < POPWORD_SPOT_CANDIDATES; at++) {
        popword_spot_candidate *each = self->candidates + at;
        if ((wakes_too || !each->phrase.wake) &&
            (!frames || frames_since(frame, each->end) + each->frames > frames + OVERLAP_FRAMES)) {
            each->phrase.head = NULL;
        }
    }
    popword_spot_walk walk;
    for (walk.next = NULL; popword_spot_next_phrase(self, &walk);) {
        if (wakes_too || !walk.phrase.wake) {
            restart_paths(&walk, frame, frames);
        }
    }
}
