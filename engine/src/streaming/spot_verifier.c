/* The network that judges a candidate. One layer reads each sound's row, and a second reads three
 * neighbouring sounds. The mean and the most of its units over all sounds join the summary, and two
 * more layers turn those into a distance. A phrase's own term is then added.
 *
 * Scaling and overflow: activations are bytes, and a phrase has at most 64 sounds. A term's sum has
 * under 2^14 products, each under 2^14. */
#include "spot_rows.h"

uint32_t popword_spot_verifier_bytes(const uint8_t *network, unsigned summary_inputs) {
    for (unsigned layer = 0; layer < VERIFIER_LAYERS; layer++) {
        if (network[layer] % WEIGHED_UNITS || network[layer] - 1U >= MOST_VERIFIER_UNITS) {
            return 0;
        }
    }
    uint32_t row = network[VERIFIER_ROW_UNITS];
    uint32_t mixed = network[VERIFIER_MIXED_UNITS];
    uint32_t judging = network[VERIFIER_JUDGING_UNITS];
    return VERIFIER_LAYERS + dense_bytes(ROW_INPUTS, row) + dense_bytes(3 * row, mixed) +
           dense_bytes(2 * mixed + summary_inputs, judging) + dense_bytes(judging, 1);
}

uint8_t popword_spot_distance(const uint8_t *network, const popword_spot_kernels *kernels,
                              popword_spot_alignment *alignment, const uint8_t *summary,
                              unsigned inputs, uint8_t *activations) {
    unsigned row_units = network[VERIFIER_ROW_UNITS];
    unsigned units = network[VERIFIER_MIXED_UNITS];
    unsigned judging_units = network[VERIFIER_JUDGING_UNITS];
    const uint8_t *row_layer = network + VERIFIER_LAYERS;
    const uint8_t *mixing_layer = row_layer + dense_bytes(ROW_INPUTS, row_units);
    const uint8_t *judging_layer = mixing_layer + dense_bytes(3 * row_units, units);
    const uint8_t *last_unit = judging_layer + dense_bytes(2 * units + inputs, judging_units);
    uint8_t *neighbours = activations; /* the latest sound's first */
    uint8_t *mixed = neighbours + 3 * row_units;
    uint8_t *means = mixed + units;
    uint8_t *peaks = means + units;
    uint8_t row[MOST_TERM_INPUTS];
    uint16_t sums[MOST_VERIFIER_UNITS];
    popword_clear(neighbours, activation_bytes(network));
    popword_clear(sums, sizeof sums);
    popword_copy(peaks + units, summary, inputs);

    const uint8_t *term = alignment->phrase->term;
    unsigned sounds = alignment->sounds_left;
    int32_t term_sum = 0;
    for (unsigned done = 0; done <= sounds; done++) {
        uint8_t *newest = neighbours + 2 * row_units;
        popword_copy(neighbours, neighbours + row_units, 2 * row_units);
        popword_clear(newest, row_units);
        if (done < sounds) {
            popword_spot_next_row(alignment, term != NULL, row);
            popword_spot_apply(kernels, row_layer, row, ROW_INPUTS, newest, row_units);
            uint32_t read = term ? term_inputs(alignment->outputs) : 0;
            term_sum += popword_spot_dot(term ? term + alignment->sounds_left * read : row, row,
                                         read, POPWORD_ZONE_ZERO);
        }
        if (done) {
            popword_spot_apply(kernels, mixing_layer, neighbours, 3 * row_units, mixed, units);
        }
        for (unsigned unit = 0; unit < units; unit++) {
            sums[unit] = (uint16_t)(sums[unit] + mixed[unit]);
            peaks[unit] = (uint8_t)max_u32(peaks[unit], mixed[unit]);
        }
    }
    uint32_t share_q16 = popword_spot_divide(1 << 16, sounds);
    for (unsigned unit = 0; unit < units; unit++) {
        means[unit] = (uint8_t)((sums[unit] * share_q16 + (1 << 15)) >> 16);
    }
    popword_spot_apply(kernels, judging_layer, means, 2 * units + inputs, row, judging_units);
    int32_t own = term ? weigh_sum(term_sum, alignment->phrase->head + PHRASE_TERM_HEAD) : 0;
    return activate(popword_spot_dot(last_unit, row, judging_units, 0), last_unit + judging_units,
                    own);
}

popword_spot_verdict popword_spot_verify(popword_spot_verifier *self,
                                         const popword_spot_kernels *kernels,
                                         const popword_spot_candidate *candidate, uint32_t coded,
                                         unsigned wake_level) {
    popword_spot_verdict verdict = {POPWORD_SPOT_FAR, 0};
    popword_spot_alignment alignment;
    uint8_t summary[SUMMARY_INPUTS];
    if (popword_spot_align(self, kernels, candidate, coded, &alignment)) {
        popword_spot_summarise(&alignment, candidate->evidence, wake_level, summary);
        popword_spot_measure_edges(&alignment, summary);
        verdict.distance = popword_spot_distance(self->network, kernels, &alignment, summary,
                                                 SUMMARY_INPUTS, self->activations);
        verdict.level = (uint8_t)alignment.level;
    }
    return verdict;
}
