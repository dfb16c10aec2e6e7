description: Mel cepstra of the IMFs' amplitudes and an SVM (Kumar et al., 2022)
sample_rate: 8000
window: 5.0
hop: 2.5
features:
- htia_mfcc
selector:
  ilfs:
    keep: 150
classifier:
  svm:
    c: 10.0
    gamma: 0.3
smoother:
  viterbi:
    switch_cost: 0.25
