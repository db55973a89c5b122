"""What stage two knows of one use of a word and one form on its shortlist. Each feature is declared here, once.

A lift is log P(word | context) / P(word), in nats. A gain is the form's lift less that of the word as it stands.
"""

from normalizer.forest import Feature, Features, record_of
from normalizer.words.features import SHORTLIST_FEATURES

WRITING: Features = {
    "case": Feature("Its letter case: lower, title, upper or mixed"),
    "opens": Feature("Whether it opens a sentence"),
    "is_marked": Feature("Whether it has capitals that neither a new sentence nor shouting explains"),
    "last_case": Feature("The letter case of a pair's second token, or -1"),
    "elided": Feature("Whether an apostrophe beside it marks dropped letters, as in goin' and 'cause"),
    "left_touch": Feature("The character just before it, or 0 for white space"),
    "right_touch": Feature("The character just after it, or 0 for white space"),
    "repeats": Feature("Its other uses nearby in the post"),
    "form_nearby": Feature("The form's uses nearby in the post"),
}

NEIGHBOURS: Features = {
    "left_kind": Feature("The kind of the token before it, or -1"),
    "right_kind": Feature("The kind of the token after it, or -1"),
    "capitals_beside": Feature("How many of its two neighbours have a capital within a sentence"),
    "names_beside": Feature("The greater of its neighbours' shares of uses with a capital"),
    "unknown_beside": Feature("How many of its neighbours are outside the vocabulary"),
    "foreign_nearby": Feature("How much likelier the words nearby are in another language", -1),
    "noise_beside": Feature("The sum of its neighbours' chances of being variants", 1),
}

POST: Features = {
    "words": Feature("The post's words"),
    "noise": Feature("The share of its other words that are variants", 1),
    "unknown_share": Feature("The share of its other words that are outside the vocabulary"),
    "titled_share": Feature("The share of its words that have a capital within a sentence"),
    "upper_share": Feature("The share of its words that are all in capitals"),
    "accents": Feature("Its letters that have an accent"),
    "accents_lost": Feature("The sum of its other words' chances of having lost an accent"),
    "formality": Feature("How much commoner its words are in general use than in the stream, on average", -1),
    "is_finished": Feature("Whether it opens with a capital and has a full stop", -1),
    "foreignness": Feature("How much likelier its words are in another language", -1),
}

FIT: Features = {
    "left_lift": Feature("The form's lift after the word before it, by the pair counts", 1),
    "right_lift": Feature("The form's lift before the word after it", 1),
    "lift": Feature("The sum of those two", 1),
    "left_gain": Feature("The gain on the left", 1),
    "right_gain": Feature("The gain on the right", 1),
    "worse_gain": Feature("The lesser of those two", 1),
    "collocation": Feature("The greater of the word's own lifts, on the left and on the right", -1),
    "far_gain": Feature("The gain against the words two places away", 1),
    "gain": Feature("The whole gain by the pair counts", 1),
    "network_lift": Feature("The form's lift by the context network", 1),
    "network_gain": Feature("The gain by the context network", 1),
    "rare_lift": Feature("The lift of words that are too rare for the network, such as names and jargon", -1),
    "inflected_gain": Feature(
        "The form's lift less that of the word with an added s, which shows its ordinary sense", 1
    ),
    "network_knows": Feature("1 if the network knows the form, plus 2 if it knows the word"),
    "topic": Feature("For a rare word: the form's mean cosine with the telling words nearby, by skip-gram, or -1", 1),
    "topic_lead": Feature("That, less the best rival form's", 1),
    "nearest_topic": Feature("The greatest of those cosines, or -1", 1),
    "posterior": Feature("The log of the form's chance before the context, plus the mean of the two gains", 1),
    "lead": Feature("The form's chance and lifts together, less the best rival form's", 1),
}

CONTEXT_FEATURES: Features = {**SHORTLIST_FEATURES, **WRITING, **NEIGHBOURS, **POST, **FIT}
CONTEXT_RECORD = record_of(CONTEXT_FEATURES)
