"""The papers' own figures, which reports set beside ours."""

# Zhou et al. 2013, table I: word accuracy on ICDAR 2003 test, with the Full lexicon and with 50 random words.
WORD_SPOTTING = {
    "Mishra et al. (published)": {"accuracy_full": 67.30, "accuracy_50": 75.07},
    "inverse rendering (published)": {"accuracy_full": 69.29, "accuracy_50": 76.78},
}

# Newhouse 2009: five-fold cross-validation on 53 photos of his own. Of the last two confusion matrices we have only
# the column of the traces that are no text.
TRACE_CLASSIFIERS = {
    "rule (published)": {"tp": 1138, "fn": 965, "fp": 2113, "tn": 20673, "accuracy": 87.6, "balanced_accuracy": 72.4},
    "linear (published)": {"tp": 1597, "fn": 506, "fp": 8584, "tn": 14202, "accuracy": 63.5, "balanced_accuracy": 69.2},
    "gaussian (published)": {"fp": 5227, "tn": 17559, "accuracy": 76.9, "balanced_accuracy": 76.4},
    "polynomial (published)": {"fp": 4592, "tn": 18193, "accuracy": 79.3, "balanced_accuracy": 76.9},
}
