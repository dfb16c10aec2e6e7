description: Minimum energy density and a threshold (Kacprzak and Ziółko, 2013)
sample_rate: 16000
window: 2.5
hop: 0.5
features:
- med
classifier: threshold
smoother:
  viterbi:
    switch_cost: 0.25
