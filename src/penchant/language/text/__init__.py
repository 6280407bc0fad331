"""From text to tagged words: tokens, each language's lexicon, sentences, and the user's own words."""
