"""What stage one knows of a word and one of its candidate forms. Each feature is declared here, once.

Frequencies are Zipf values: log10 of uses per billion words. Costs and lifts are in nats.
"""

from normalizer.forest import Feature, Features, record_of

# Facts of one word, which the dictionary holds.
FACTS: Features = {
    "count": Feature("log(1 + its uses in the stream)"),
    "frequency": Feature("Its frequency in the stream"),
    "titled": Feature("The share of its uses within a sentence that have a capital, or -1"),
    "shouted": Feature("The share of its uses that are all in capitals, or -1"),
    "opening": Feature("The share of its uses that open a sentence, or -1"),
    "tier": Feature("The smallest SCOWL list that has it as a common word"),
    "name_tier": Feature("The smallest that has it as a name"),
    "abbreviation_tier": Feature("The smallest that has it as an abbreviation"),
    "general": Feature("Its frequency in general use"),
    "foreign": Feature("Its frequency in the other language that uses it most"),
    "surplus": Feature("How much commoner it is in the stream than in general use"),
    "seen": Feature("Its uses in labelled posts"),
    "kept": Feature("Those of them that were left as they stood", -1),
    "seen_capitalized": Feature("Its uses with a capital in labelled posts"),
    "kept_capitalized": Feature("Those of them that were left as they stood", -1),
    "chosen": Feature("How often labelled posts give it as a standard form"),
    "listed": Feature("Its lines in labelled lists"),
    "listed_kept": Feature("Those of them that list it as itself", -1),
}
FACTS_RECORD = record_of(FACTS)
FORM_FACTS = ("frequency", "titled", "tier", "name_tier", "general", "surplus", "chosen", "listed_kept")

SHAPE: Features = {
    "length": Feature("Its characters"),
    "pieces": Feature("Its tokens: 2 for a pair that may be one word"),
    "longest_run": Feature("Its longest run of one letter"),
    "digits": Feature("Its digits"),
    "marks": Feature("Its apostrophes and other marks"),
    "accents": Feature("Its letters that have an accent"),
    "last_letter": Feature("Its last character"),
    "vowels": Feature("The share of its letters that are vowels"),
    "surprise": Feature("Its cost a letter, under a letter model of standard words"),
    "name_likeness": Feature("How much less it costs under a letter model of names and foreign words"),
    "stem": Feature("The frequency of the commonest word that it extends by an affix"),
    "affix": Feature("That affix's place in the list of affixes, or -1"),
    "compound": Feature("The frequency of the rarer part, if it is two words run together"),
}

SPELLING: Features = {
    "form_length": Feature("The form's characters"),
    "spaces": Feature("The form's spaces"),
    "apostrophes": Feature("The form's apostrophes"),
    "accents_gained": Feature("How many more of the form's letters have an accent"),
    "is_possessive": Feature("Whether the form is the word with an apostrophe before its last s"),
    "channel": Feature("The noisy channel's cost of writing the word for the form", -1),
    "channel_per_letter": Feature("That over the form's length", -1),
    "channel_per_edit": Feature("That over the edit distance"),
    "alias_cost": Feature("The channel's cost from the nearest labelled variant of the form", -1),
    "distance": Feature("The edit distance"),
    "letter_distance": Feature("The same, with no spaces, marks or accents"),
    "squeezed_distance": Feature("The same, with no repeated letters either"),
    "skeleton_distance": Feature("The same, between the consonants' sounds"),
    "letters_moved": Feature("Whether the two have the same letters, in any order"),
    "prefix": Feature("The share of the word with which the form begins"),
    "suffix": Feature("The share of the word with which the form ends"),
    "written_instead": Feature("The word's character at the first place where the two differ, or 0"),
    "meant_instead": Feature("The form's character there, or 0"),
    "length_gain": Feature("How much longer the form is"),
    "unshared": Feature("The letters of the shorter that follow their common prefix"),
    "abbreviates": Feature("Whether the form holds the word's letters in order"),
    "extends": Feature("Whether the word holds the form's letters in order"),
    "initials": Feature("Whether the word is the form's initials"),
    "same_first": Feature("Whether they begin with the same letter"),
    "same_last": Feature("Whether they end with the same letter"),
    "added_ending": Feature("The word's last letter, if it is the form with an ending added"),
    "lost_ending": Feature("The form's last letter, if it is the word with an ending added"),
    "surprise_gain": Feature("How much less the form costs than the word, under the letter model"),
    "plausibility": Feature("The form's popularity less the channel's cost"),
    "plausibility_lead": Feature("That, less the best rival form's", 1),
    "slip_odds": Feature("Log odds of a slip from the form, against a new word that is spelled so", 1),
    "overall_lead": Feature("The lead by plausibility and both cosines together", 1),
    "rewrite_odds": Feature("The rewriter's log odds of the form, against keeping the word", 1),
    "rewrite_lead": Feature("That, less the best rival form's", 1),
}

FORM: Features = {
    **{f"form_{name}": Feature(f"Of the form, or its rarer end: {FACTS[name].meaning}") for name in FORM_FACTS},
    "popularity": Feature("The form's frequency in the stream or in general use, whichever is greater"),
    "phrase_lift": Feature("How much likelier than chance the form's first and last words are together"),
    "frequency_gain": Feature("How much commoner the form is than the word, in the stream"),
    "general_gain": Feature("The same, in general use"),
    "titled_gain": Feature("How much more often the form has a capital"),
}

LABELS: Features = {
    "labelled": Feature("How often labelled posts give this form for the word", 1),
    "listed_as": Feature("The lines of labelled lists that give it", 1),
    "labelled_share": Feature("The share of all the word's labels that give it", 1),
    "kept_share": Feature("The share of all the word's labels that keep it", -1),
}

USAGE: Features = {
    "skipgram": Feature("The cosine of the two by skip-gram, or -1", 1),
    "skipgram_lead": Feature("That, less the best rival form's", 1),
    "svd": Feature("Their cosine by the SVD, or -1", 1),
    "svd_lead": Feature("That, less the best rival form's", 1),
    "brown": Feature("The share of the word's Brown path that the form's has too, or -1", 1),
    "meaning_rank": Feature("The form's place among the word's nearest standard words", -1),
    "fit": Feature("The form's mean lift in the places where the word was used", 1),
    "worse_fit": Feature("The same, on the side where it is lower", 1),
    "fit_gain": Feature("The form's fit, less the word's own", 1),
    "fit_lead": Feature("The form's fit, less the best rival form's", 1),
    "share": Feature("The most that the pair counts allow of the word's uses to mean the form, or -1", 1),
}

WORD_FEATURES: Features = {**FACTS, **SHAPE, **SPELLING, **FORM, **LABELS, **USAGE}
WORD_RECORD = record_of(WORD_FEATURES)

# The score of a suggestion rests on how two words are used, and is blind to how they are spelled.
USAGE_FEATURES: Features = {
    **{name: WORD_FEATURES[name] for name in ("count", "titled", "shouted", "form_titled", "frequency_gain")},
    **USAGE,
}

# What a shortlist keeps of the evidence, for stage two and for people to read.
_KEPT = (
    *("count", "titled", "shouted", "tier", "name_tier", "abbreviation_tier", "general", "foreign"),
    *("seen", "seen_capitalized", "kept_capitalized", "listed", "listed_kept"),
    *("length", "pieces", "longest_run", "digits", "surprise", "name_likeness", "stem"),
    *("spaces", "apostrophes", "is_possessive", "initials", "channel", "distance", "letter_distance"),
    *("squeezed_distance", "slip_odds", "form_titled", "form_tier", "form_name_tier", "popularity", "frequency_gain"),
    *("accents_gained", "rewrite_odds"),
    *(*LABELS, "skipgram", "svd", "brown", "fit_gain", "share"),
)
SHORTLIST_FEATURES: Features = {
    **{name: WORD_FEATURES[name] for name in _KEPT},
    "log_odds": Feature("Stage one's score: that a use of the word means the form, before its context is read", 1),
    "rivals": Feature("The chance that stage one gives to the word's other forms", -1),
}
SHORTLIST_RECORD = record_of(SHORTLIST_FEATURES)
