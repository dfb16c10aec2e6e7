"""From samples to chunks, rows, probabilities and spans.

Time is divided into cells of `hop` seconds. Each cell gets one row of features from the window
centred on it. A chunk is a run of cells with the audio around them.
"""
