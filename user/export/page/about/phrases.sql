SELECT state, phrase FROM state_phrase
