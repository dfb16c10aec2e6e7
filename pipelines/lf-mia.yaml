description: Instantaneous amplitude of the slow IMFs and an SVM (Kumar et al., 2022)
sample_rate: 8000
window: 5.0
hop: 2.5
features:
- lf_mia:
    recipe: spectral
classifier:
  svm:
    c: 1.0
    gamma: 1.0
smoother:
  viterbi:
    switch_cost: 1.0
