description: Mel cepstra of the IMFs' frequencies and an SVM (Kumar et al., 2022)
sample_rate: 8000
window: 5.0
hop: 2.5
features:
- htif_mfcc
selector:
  ilfs:
    keep: 150
classifier:
  svm:
    c: 1.0
    gamma: 1.0
smoother:
  viterbi:
    switch_cost: 1.0
