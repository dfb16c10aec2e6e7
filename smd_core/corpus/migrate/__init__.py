"""Corpora of formats 1 (0.1.0) and 2 (0.2.0) become format 3 here. No other part knows them.

`records` converts the files. Those formats lack some things that only a later run can supply:
`sources` recognises a recording's file and learns its sound, and `options` gives a first recipe.
"""
