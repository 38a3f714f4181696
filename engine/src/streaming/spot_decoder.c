/* Token passing over a grammar's graph, whose arcs are words. Inside a word, a path moves as in a
 * phrase. At a node it may pause. A list is a graph of its own, which an arc calls, so a path in
 * it also remembers that arc. Entering a list has a cost, so that a stray sound fills no slot.
 *
 * Only words with a path in the beam are held, in a pool. The beam narrows as the pool fills. The
 * pool and a budget of arcs to look at bound the memory and the work of a frame. */
#include "spot_grammar.h"

enum { NARROWEST_BEAM = 48, SURE_FILLER = ZERO_GAIN + 32, FILLER_COST = 4 };
enum { A_NAT = 8 };
enum { RIVAL_RANGE = 160 }; /* of evidence; a path that is farther behind casts no doubt */

static popword_path *paths_in(popword_active *active) {
    return (popword_path *)(void *)(active + 1);
}

static uint32_t bytes_of(uint32_t states) {
    return (uint32_t)(sizeof(popword_active) + states * sizeof(popword_path));
}

static popword_active *active_at(const popword_sentences *self, uint32_t offset) {
    return (popword_active *)(void *)(self->pool + offset);
}

void popword_spot_restart_decoder(popword_sentences *self) {
    self->used = self->actives = self->tokens = self->idle_frames = 0;
    self->best = self->peak = self->outdone = 0;
    self->beam = EVIDENCE_STEP * self->head[GRAMMAR_BEAM];
    self->best_link = self->last_link = self->free_link = NONE;
    popword_clear(self->rivals, sizeof self->rivals);
    popword_fill(self->buckets, 0xFF, sizeof self->buckets);
}

/* Scores the groups of states from `first` to before `end`, unless this frame has done so. */
static const uint8_t *gains_of(popword_sentences *self, uint32_t first, uint32_t end) {
    for (uint32_t group = first / GROUP_STATES; GROUP_STATES * group < end; group++) {
        if (!self->scored[group]) {
            self->scored[group] = true;
            popword_spot_score(self->kernels, self->tables[GROUPS], self->frame->embedding,
                               self->frame->outputs, GROUP_STATES * group, GROUP_STATES,
                               self->gains + GROUP_STATES * group);
        }
    }
    return self->gains + first;
}

static uint16_t *bucket_of(popword_sentences *self, uint32_t call, uint32_t arc) {
    for (uint32_t at = arc * 3 + call * 37;; at++) {
        uint16_t *bucket = self->buckets + at % BUCKETS;
        if (*bucket == NONE ||
            (active_at(self, *bucket)->arc == arc && active_at(self, *bucket)->call == call)) {
            return bucket;
        }
    }
}

static void enter_word(popword_sentences *self, const popword_token *token, uint32_t call,
                       uint32_t arc, uint32_t word) {
    uint16_t *bucket = bucket_of(self, call, arc);
    if (*bucket == NONE) {
        uint32_t states = states_of_word(self, word);
        if (self->actives == MOST_ACTIVE ||
            self->used + bytes_of(states) > read_u16(self->head + GRAMMAR_POOL)) {
            return;
        }
        popword_active *active = active_at(self, *bucket = (uint16_t)self->used);
        active->call = (uint16_t)call;
        active->arc = (uint16_t)arc;
        active->states = (uint16_t)states;
        for (popword_path *path = paths_in(active); states--; path++) {
            path->evidence = NO_EVIDENCE;
            path->history = path->start = 0;
        }
        self->used += bytes_of(active->states);
        self->actives++;
    }
    int cost = call == token->call ? 0 : self->head[GRAMMAR_LIST_COST];
    active_at(self, *bucket)->evidence = (int16_t)(token->evidence - cost);
    active_at(self, *bucket)->history = token->history;
}

/* A word cannot begin where it fits worst. Most words fit a little, above all in a pause, and must
 * not take the room of those that fit well. */
static int32_t least_first_gain(const popword_sentences *self) {
    bool pause = popword_spot_pause_at(&self->verifier->history, 0) >= PAUSE_ZERO + A_NAT;
    return pause || 2 * self->used > read_u16(self->head + GRAMMAR_POOL) ? ZERO_GAIN + A_NAT : 1;
}

/* A word's first state is also the state of the word's own number, so few groups are scored. */
static void enter_words(popword_sentences *self, const popword_token *token, uint32_t call,
                        uint32_t node, int32_t least_gain) {
    uint32_t end = field_of(self, NODES, node + 1, NODE_FIRST_ARC);
    for (uint32_t arc = field_of(self, NODES, node, NODE_FIRST_ARC);
         arc < end && --self->budget >= 0; arc++) {
        uint32_t word = field_of(self, ARCS, arc, ARC_LABEL);
        if (word < rows_in(self, WORDS) - 1 &&
            *gains_of(self, word, word + 1) >= max_int(least_gain, least_first_gain(self))) {
            enter_word(self, token, call, arc, word);
        }
    }
}

static void leave_node(popword_sentences *self, const popword_token *token, int32_t least) {
    int32_t least_gain = least - token->evidence + ZERO_GAIN + self->search->rules[RULE_ENTRY_COST];
    enter_words(self, token, token->call, token->node, least_gain);
    uint32_t end = field_of(self, NODES, token->node + 1U, NODE_FIRST_ARC);
    for (uint32_t arc = field_of(self, NODES, token->node, NODE_FIRST_ARC);
         arc < end && token->call == NONE && --self->budget >= 0; arc++) {
        uint32_t call = field_of(self, ARCS, arc, ARC_LABEL) - (rows_in(self, WORDS) - 1);
        if (call < rows_in(self, CALLS)) {
            enter_words(self, token, arc, field_of(self, CALLS, call, CALL_START), least_gain);
        }
    }
}

/* Of a frame between two words: nothing in a pause, a little in a hesitation, and much in speech.
 */
static int gap_cost(popword_sentences *self) {
    uint32_t first = rows_in(self, WORDS) - 1;
    const uint8_t *fillers = gains_of(self, first, first + FILLER_STATES);
    int cost = max_int(PAUSE_ZERO - (int)popword_spot_pause_at(&self->verifier->history, 0), 0) *
                   self->head[GRAMMAR_GAP_COST_Q4] >>
               4;
    return min_int(cost, max_int(SURE_FILLER - max_int(fillers[0], fillers[1]), FILLER_COST));
}

/* Every token starts the words after its node, and then stays for a frame. A sentence may begin
 * with any frame. */
static void leave_nodes(popword_sentences *self, int32_t least) {
    int cost = gap_cost(self);
    self->budget = 4 * POPWORD_SPOT_MOST_FAN_OUT;
    for (unsigned at = 0; at < self->tokens;) {
        popword_token *token = self->token + at;
        token->arc = NONE;
        if (token->evidence >= least) {
            leave_node(self, token, least);
            token->evidence = (int16_t)(token->evidence - cost);
            at++;
        } else {
            popword_copy(token, self->token + --self->tokens, sizeof *token);
        }
    }
    static const popword_token start = {NONE, 0, NONE, 0, 0, NONE, NONE, 0};
    self->budget = 2 * POPWORD_SPOT_MOST_FAN_OUT;
    leave_node(self, &start, least);
}

/* Of two paths that merge only the better goes on, so this is all that stays of the other. */
static void note_merge(popword_sentences *self, uint16_t meaning, int32_t evidence,
                       uint16_t other_meaning, int32_t other_evidence) {
    int32_t margin =
        max_int(self->best, max_int(evidence, other_evidence)) - min_int(evidence, other_evidence);
    uint16_t kept = evidence > other_evidence ? meaning : other_meaning;
    if (meaning == other_meaning || margin >= RIVAL_RANGE || !kept) {
        return;
    }
    popword_rival *rival = self->rivals;
    while (rival != self->rivals + RIVALS && rival->meaning != kept) {
        rival++;
    }
    if (rival == self->rivals + RIVALS) {
        rival = self->rivals + self->next_rival++ % RIVALS;
        rival->meaning = kept;
        rival->margin = RIVAL_RANGE;
    }
    rival->margin = (uint16_t)min_int(rival->margin, margin);
}

/* Each path is about to contend with the one before it. */
static void note_merges(popword_sentences *self, const popword_spot_stretch *stretch) {
    const popword_path *before = &stretch->entering;
    int32_t least = self->best - RIVAL_RANGE;
    for (const popword_path *path = stretch->paths; path != stretch->paths + stretch->count;
         before = path++) {
        if (path->evidence > least && path->history != before->history &&
            before->evidence > least) {
            note_merge(self, meaning_at(self, path->history), path->evidence,
                       meaning_at(self, before->history), before->evidence);
        }
    }
}

static void reach_node(popword_sentences *self, uint32_t call, uint32_t node,
                       const popword_token *ended) {
    popword_token *token = self->token;
    popword_token *worst = token;
    for (; token != self->token + self->tokens; token++) {
        if (token->node == node && token->call == call) {
            break;
        }
        worst = token->evidence < worst->evidence ? token : worst;
    }
    if (token == self->token + MOST_TOKENS) {
        token = worst;
    } else if (token == self->token + self->tokens) {
        self->tokens++;
        token->evidence = NO_EVIDENCE;
    } else {
        note_merge(self, token->meaning, token->evidence, ended->meaning, ended->evidence);
    }
    if (ended->evidence > token->evidence) {
        popword_copy(token, ended, sizeof *token);
        token->call = (uint16_t)call;
        token->node = (uint16_t)node;
    }
}

static void end_word(popword_sentences *self, const popword_active *active,
                     const popword_path *last, int32_t least) {
    popword_token ended;
    if (last->evidence < least) {
        return;
    }
    ended.evidence = last->evidence;
    ended.history = last->history;
    ended.meaning = meaning_at(self, last->history);
    ended.arc = active->arc;
    ended.call = ended.arc_call = active->call;
    ended.frames = (uint16_t)(self->frame->coded + 1 - last->start);
    uint32_t node = ended.node = (uint16_t)field_of(self, ARCS, active->arc, ARC_TARGET);
    if (active->call == NONE || field_of(self, NODES, node, NODE_FIRST_ARC) !=
                                    field_of(self, NODES, node + 1, NODE_FIRST_ARC)) {
        reach_node(self, active->call, node, &ended);
    }
    uint32_t value = field_of(self, NODES, node, NODE_END);
    if (active->call != NONE && value < rows_in(self, VALUES)) {
        uint32_t call = field_of(self, ARCS, active->call, ARC_LABEL) - (rows_in(self, WORDS) - 1);
        uint32_t slot = field_of(self, CALLS, call, CALL_SLOT);
        if (slot != NONE) {
            ended.meaning = hashed(hashed(ended.meaning, slot), value);
        }
        reach_node(self, NONE, field_of(self, ARCS, active->call, ARC_TARGET), &ended);
    }
}

/* Returns the most evidence that the word's paths have after this frame. */
static int32_t follow_word(popword_sentences *self, popword_active *active, int32_t least) {
    popword_path *paths = paths_in(active);
    unsigned first = 0;
    unsigned end = popword_spot_reach(paths, active->states);
    while (active->evidence == NO_EVIDENCE && first < end && paths[first].evidence == NO_EVIDENCE) {
        first++;
    }
    uint32_t word = field_of(self, ARCS, active->arc, ARC_LABEL);
    uint32_t state = field_of(self, WORDS, word, WORD_FIRST_STATE);
    popword_spot_stretch stretch;
    stretch.sounds = NULL;
    stretch.gains = gains_of(self, state + first, state + end);
    stretch.paths = paths + first;
    stretch.first = first;
    stretch.count = end - first;
    stretch.least = least;
    stretch.step_cost = self->head[GRAMMAR_STEP_COST];
    stretch.most_passing = 0; /* or "fifteen" would gain on "fifty" just by having more states */
    stretch.entering.evidence = active->evidence;
    stretch.entering.history = active->history;
    stretch.entering.start = (uint16_t)self->frame->coded;
    active->evidence = NO_EVIDENCE;
    note_merges(self, &stretch);
    int32_t best = popword_spot_follow(self->search, &stretch);
    end_word(self, active, paths + active->states - 1, least);
    return best;
}

/* Words whose paths have all gone are dropped, and the rest move up. */
static int32_t follow_words(popword_sentences *self, int32_t least) {
    int32_t best = NO_EVIDENCE;
    popword_active *leader = NULL;
    uint32_t kept = 0;
    popword_fill(self->buckets, 0xFF, sizeof self->buckets);
    for (uint32_t at = 0, bytes = 0; at < self->used; at += bytes) {
        popword_active *active = active_at(self, at);
        int32_t own = follow_word(self, active, least);
        bytes = bytes_of(active->states);
        if (own == NO_EVIDENCE) {
            self->actives--;
            continue;
        }
        uint16_t *to = (uint16_t *)(void *)active_at(self, kept);
        const uint16_t *from = (const uint16_t *)(void *)active;
        for (uint32_t left = kept == at ? 0 : bytes / 2; left; left--) {
            *to++ = *from++;
            POPWORD_SETTLE(left);
        }
        *bucket_of(self, active_at(self, kept)->call, active_at(self, kept)->arc) = (uint16_t)kept;
        if (own > best) {
            best = own;
            leader = active_at(self, kept);
        }
        kept += bytes;
    }
    self->used = kept;
    self->best_link = NONE;
    if (leader) {
        const popword_path *path = paths_in(leader);
        while (path->evidence != best) {
            path++;
        }
        self->best_link = path->history;
    }
    return best;
}

static void mark(const popword_sentences *self, bool *marked, uint32_t link) {
    for (; link != NONE && !marked[link]; link = self->links[link].before) {
        marked[link] = true;
    }
}

/* Frees the links that no path leads back to. */
static void collect_links(popword_sentences *self) {
    bool marked[HISTORY_LINKS];
    popword_clear(marked, sizeof marked);
    mark(self, marked, self->last_link);
    for (unsigned at = 0; at < self->tokens; at++) {
        mark(self, marked, self->token[at].history);
    }
    for (uint32_t at = 0; at < self->used; at += bytes_of(active_at(self, at)->states)) {
        const popword_path *path = paths_in(active_at(self, at));
        for (unsigned left = active_at(self, at)->states; left; left--, path++) {
            if (path->evidence != NO_EVIDENCE) {
                mark(self, marked, path->history);
            }
        }
    }
    for (unsigned link = 0; link < HISTORY_LINKS; link++) {
        if (!marked[link]) {
            self->links[link].before = self->free_link;
            self->free_link = (uint16_t)link;
        }
    }
}

/* Adds each word that has just ended to its token's history. With no link left, the path is lost.
 */
static void link_words(popword_sentences *self, int32_t least) {
    bool collected = false;
    for (popword_token *token = self->token; token != self->token + self->tokens; token++) {
        if (token->arc != NONE && self->free_link == NONE && !collected) {
            collect_links(self);
            collected = true;
        }
        if (token->arc != NONE && (self->free_link == NONE || token->evidence < least)) {
            token->evidence = NO_EVIDENCE;
            token->arc = NONE;
        } else if (token->arc != NONE) {
            popword_link *link = self->links + self->free_link;
            self->free_link = link->before;
            link->before = token->history;
            link->arc = token->arc;
            link->call = token->arc_call;
            link->end = (uint16_t)self->frame->count;
            link->coded = (uint16_t)self->frame->coded;
            link->meaning = token->meaning;
            link->distance = 0;
            link->evidence = token->evidence;
            link->frames = (uint8_t)min_u32(token->frames, UINT8_MAX);
            token->history = (uint16_t)(link - self->links);
        }
    }
}

static int32_t least_evidence(const popword_sentences *self) {
    return max_int(self->best - self->beam, -EVIDENCE_STEP / 2 * self->head[GRAMMAR_BEAM]);
}

void popword_spot_decode(popword_sentences *self) {
    int32_t least = least_evidence(self);
    popword_clear(self->scored, rows_in(self, GROUPS));
    leave_nodes(self, least);
    bool crowded =
        8 * self->used > 7 * read_u16(self->head + GRAMMAR_POOL) || self->actives == MOST_ACTIVE;
    self->best = max_int(follow_words(self, least), 0);
    for (unsigned at = 0; at < self->tokens; at++) {
        self->best = max_int(self->best, self->token[at].evidence);
    }
    self->beam = crowded ? max_int(self->beam - (self->beam >> 3), NARROWEST_BEAM)
                         : min_int(self->beam + 8, EVIDENCE_STEP * self->head[GRAMMAR_BEAM]);
    link_words(self, least_evidence(self));
    for (unsigned at = 0; at < self->tokens; at++) {
        if (self->token[at].evidence == self->best) {
            self->best_link = self->token[at].history;
        }
    }
}
