description: A small network and logistic regression, for speech, music, both at once, and noise
sample_rate: 16000
window: 0.1
hop: 0.1
features:
- embedding:
    network: v5-f670aa14
classifier:
  logistic:
    c: 0.1
    balanced: false
smoother:
  viterbi:
    switch_cost: 6.0
    word_cost: 0.05
rehearse: 1000
